"""Tables and prose for a paper. They need only the booktabs package."""

import re
import unicodedata

from twenty48.reports.tables import Table
from twenty48.reports.text import plain

_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        '"': "''",
        "`": r"\`{}",
    },
    **{"–": "--", "×": r"$\times$", "±": r"$\pm$"},
}


def latex(text: str) -> str:
    """Text that LaTeX sets as it is."""
    escaped = "".join(_SIGNS.get(sign) or _settable(sign) for sign in plain(text).replace("--", "-\u200c-"))
    return re.sub(r"(?<![\w=-])-(?=\d)", "$-$", escaped)


def _settable(sign: str) -> str:
    """pdfLaTeX stops at most characters beyond Latin-1."""
    if sign == "\u200c":  # keeps two hyphens from becoming a dash
        return "{}"
    if sign.isascii() or (sign.isalpha() and "\xc0" <= sign <= "\xff" and sign not in "ÐðÞþ"):
        return sign
    if match := re.fullmatch(r"GREEK SMALL LETTER (?!OMICRON)(\w+)", unicodedata.name(sign, "")):
        return f"$\\{match[1].lower().replace('lamda', 'lambda')}$"
    return f"{{[U+{ord(sign):04X}]}}"


def latex_table(table: Table, name: str) -> str:
    columns = range(len(table.header) - table.details)
    header, *rows = (
        " & ".join(latex(row[i]) for i in columns) + r" \\" for row in [table.header, *table.rows]
    )
    lines = [
        *(r"\begin{table}", r"\centering\small", rf"\caption{{{latex(f'{table.title}. {table.caption}')}}}"),
        rf"\label{{tab:{name}}}",
        rf"\begin{{tabular}}{{{''.join('r' if i in table.numeric else 'l' for i in columns)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", r"\end{table}"),
    ]
    return "\n".join(lines) + "\n"

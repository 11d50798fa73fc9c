"""Tables and prose for a paper. They need the booktabs and graphicx packages."""

import math
import re
import unicodedata

from twenty48.reports.tables import Table
from twenty48.reports.text import plain

_COLUMN_LETTERS, _CELL_LETTERS, _PAGE_LINES = 55, 40, 40
_DETAILS = ("Seed: value", "Against")  # the columns that a paper can do without
_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': "''", "`": r"\`{}"},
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


def latex_table(table: Table, name: str, title: str) -> str:
    """Across both columns of a page if it is wide, and in several floats if it is long."""
    columns = [i for i, name in enumerate(table.header) if name not in _DETAILS]
    letters = [max(len(row[i]) for row in [table.header, *table.rows]) for i in columns]
    sides = "".join(
        "r" if i in table.numeric else "l" if letters[i] <= _CELL_LETTERS else "p{18em}" for i in columns
    )
    kind = "table*" if sum(letters) + 2 * len(letters) > _COLUMN_LETTERS else "table"
    header, *rows = (
        " & ".join(latex(row[i]) for i in columns) + r" \\" for row in [table.header, *table.rows]
    )
    per_float, lines = max(1, _PAGE_LINES // math.ceil(max(letters) / _CELL_LETTERS)), []
    for start in range(0, len(rows), per_float):
        caption = rf"\caption{{{latex(f'{title}. {table.caption}')}}}\label{{tab:{name}}}"
        if start:
            caption = rf"\caption{{{latex(title)}, continued.}}"
        lines += [
            rf"\begin{{{kind}}}",
            r"\centering\small",
            caption,
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{sides}}}",
            *(r"\toprule", header, r"\midrule", *rows[start : start + per_float], r"\bottomrule"),
            r"\end{tabular}}",
            rf"\end{{{kind}}}",
        ]
    return "\n".join(lines) + "\n"

"""Each arm over all its seeds, as a Markdown table: `python experiments/reproduce/pooled.py`."""

from pathlib import Path

import pandas as pd
from scipy import stats

COLUMNS = {"train_score": ",.0f", "score_mean": ",.0f", "value_loss": ",.4g", "explained_variance": ".2f"}

runs = pd.concat(pd.read_csv(Path(__file__).with_name(name)) for name in ("results.csv", "added.csv"))
for arm, own in runs[runs["exp"].str.fullmatch("run[A-E]")].groupby("exp"):
    cells = [format(own[name].mean(), form) for name, form in COLUMNS.items()]
    for column, name in enumerate(("train_score", "score_mean")):
        cells[column] += f" ± {stats.t.ppf(0.975, len(own) - 1) * own[name].sem():,.0f}"
    print(f"| {arm} | {len(own)} | {' | '.join(cells)} |")

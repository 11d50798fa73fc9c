"""Draws strength.png from agents.csv: `python experiments/strength/figure.py`."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

STYLES = {"ours": {"color": "#0072B2"}, "published": {"color": "#D55E00", "markerfacecolor": "white"}}

agents = pd.read_csv(Path(__file__).with_name("agents.csv"))
agents["microseconds"] = 1e6 / agents["moves_a_second"]
figure = Figure((8, 5), layout="constrained")
axes = figure.subplots()
for source, own in agents.dropna(subset="microseconds").groupby("source"):
    errors = [own["score"] - own["low"], own["high"] - own["score"]]
    axes.errorbar(own["microseconds"], own["score"], errors, fmt="o", label=source, **STYLES[source])
for agent in agents.itertuples():
    text = {"textcoords": "offset points", "fontsize": 8, "color": STYLES[agent.source]["color"]}
    if pd.isna(agent.microseconds):
        axes.axhline(agent.score, linestyle=":", linewidth=1, color=text["color"])
        axes.annotate(agent.name, (1, agent.score), (-4, 3), ("axes fraction", "data"), ha="right", **text)
    else:
        x, y, align = {"right": (7, -3, "left"), "left": (-7, -3, "right"), "above": (0, 7, "center")}[
            agent.label_at
        ]
        axes.annotate(agent.name, (agent.microseconds, agent.score), (x, y), ha=align, **text)
axes.set(xscale="log", xlabel="Microseconds a move", ylabel="Mean score", xlim=(2, 2e5), ylim=(0, 760_000))
axes.yaxis.set_major_formatter(lambda score, _: f"{score / 1000:.0f}k" if score else "0")
axes.spines[["top", "right"]].set_visible(False)
axes.legend(loc="lower left", frameon=False)
figure.savefig(Path(__file__).with_name("strength.png"), dpi=120)

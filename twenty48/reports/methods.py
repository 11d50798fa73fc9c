"""A methods paragraph, written from the runs."""

from twenty48.reports.comparison import Comparison
from twenty48.reports.text import counted, listed, plain
from twenty48.reports.verdict import verdict


def methods(comparison: Comparison) -> str:
    if not comparison.values:
        return ""
    runs = [run for arm in comparison.scored for run in arm.finished]
    starts = [start for run in runs for start in run.info.starts]
    versions = {
        name: listed(sorted({start.versions[name] for start in starts if name in start.versions}))
        for name in ("twenty48", "torch", "stable-baselines3")
    }
    software = ", ".join(f"{name} {version}" for name, version in versions.items() if version) or "twenty48"
    devices = {start.hardware.get("device", "cpu") for start in starts} - {"cpu"}
    machines = listed(sorted(map(str, {start.hardware.get("cpu", "a CPU") for start in starts} | devices)))
    fewest, *_, most = sorted([len(values) for values in comparison.values.values()] * 2)
    seeds = counted(most, "seed") if fewest == most else f"{fewest} to {most} seeds"
    seconds = sum(run.result.train_seconds for run in runs)
    time = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
    said = verdict(comparison)
    sentences = [
        f"We trained {counted(len(comparison.scored), 'configuration')} on {seeds} each with {software}, "
        f"on {machines}: {counted(len(runs), 'run')} and {time} of training in all.",
        said.basis.replace("This is", "Each run gives one number,", 1),
        "Evaluation used the final model, on game seeds that training never sees."
        * comparison.metric.in_games,
        *_tests(comparison),
        *said.warnings,
    ]
    return plain(" ".join(sentences))


def _tests(comparison: Comparison) -> list[str]:
    sentences, (plan, margin) = [], (comparison.analysis.plan, comparison.analysis.margin)
    if comparison.grid.is_crossed:
        sentences.append(
            "The configurations form a grid over "
            f"{listed(list(comparison.grid.levels))}. Main effects and two-way "
            "interactions are contrasts of the cells' means, with "
            "Welch-Satterthwaite intervals that hold together "
            f"at 95% by Bonferroni's correction over {counted(len(comparison.effects), 'term')}."
        )
    if comparison.judges_arms and comparison.baseline and comparison.differences:
        count = len(comparison.differences)
        if count == 1:
            how = "Welch's 95% interval"
        elif comparison.rule.by_intervals:
            how = f"{count} Welch intervals that hold together at 95%, by Bonferroni's correction"
        else:
            how = (
                f"Welch's two-sided test at 0.05, with Holm's correction over {count} comparisons; "
                "the 95% intervals are uncorrected"
            )
        sentences.append(f"Configurations were compared with {comparison.baseline.label} by {how}.")
    if plan:
        sentences.append(
            "Seeds were added until a verdict, under a group-sequential "
            "plan fixed beforehand, with looks at "
            f"{', '.join(map(str, plan.looks))} seeds and Lan-DeMets "
            "spending of three quarters of the level, in proportion to the seeds."
        )
    if margin:
        reference = "the grid's mean" if comparison.grid.is_crossed else "the baseline's value"
        sentences.append(
            f"A difference is equivalent if its whole interval lies within {100 * margin:g}% of {reference}."
        )
    return sentences

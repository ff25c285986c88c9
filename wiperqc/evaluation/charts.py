"""An evaluation's charts, as matplotlib figures."""

import math

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from wiperqc.evaluation.metrics import METRICS
from wiperqc.evaluation.study import CHOSEN, FLAG_EVERYTHING, Evaluation, Run, row_name

GOOD_COLOR, FAULT_COLOR, _FAINT = "#0067a3", "#d55e00", "#9aa5b1"
_WIDTH, _PANELS_IN_ROW = 10.5, 5
_FURTHEST = 100  # Deviations. Nearly equal scores would otherwise squeeze all other boxes to nothing.
_RATES = np.linspace(0, 1, 201)


def roc_chart(evaluation: Evaluation) -> Figure:
    """A panel a method: its mean curve, the range over the seeds, and a dot where its threshold lies."""
    curves = _runs_by_name(evaluation)
    columns = min(len(curves), _PANELS_IN_ROW)
    rows, side = math.ceil(len(curves) / columns), min(_WIDTH / columns, 3.2)
    figure = Figure((side * columns + 0.4, side * rows + 0.6), layout="constrained")
    reference = _detection_rates(next(iter(curves.values()))).mean(axis=0)
    for place, (name, runs) in enumerate(curves.items(), 1):
        axes, rates = figure.add_subplot(rows, columns, place), _detection_rates(runs)
        axes.fill_between(_RATES, rates.min(axis=0), rates.max(axis=0), color=GOOD_COLOR, alpha=0.13, linewidth=0)
        axes.plot(_RATES, reference, color=_FAINT, linestyle="--", linewidth=1)
        axes.plot(_RATES, rates.mean(axis=0), color=GOOD_COLOR)
        point = np.mean([[run.metrics["false_alarm_rate"], run.metrics["detection_rate"]] for run in runs], axis=0)
        axes.plot(*point, "o", color=FAULT_COLOR, clip_on=False, zorder=3)
        axes.set(xlim=(0, 1), ylim=(0, 1.02), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
        axes.set_title(name, fontsize=10, parse_math=False)
    figure.supxlabel("False-alarm rate", fontsize=10)
    figure.supylabel("Detection rate", fontsize=10)
    return figure


def spread_chart(evaluation: Evaluation) -> Figure:
    """The test scores of all seeds, each measured from its own threshold."""
    groups = _runs_by_name(evaluation)
    figure = Figure((_WIDTH, 0.42 * len(groups) + 1.2), layout="constrained")
    axes, places = figure.add_subplot(), np.arange(len(groups))
    for faulty, color, shift in ((False, GOOD_COLOR, -0.18), (True, FAULT_COLOR, 0.18)):
        axes.boxplot(
            [np.concatenate([_from_threshold(run)[run.faulty == faulty] for run in runs]) for runs in groups.values()],
            positions=places + shift,
            orientation="horizontal",
            widths=0.28,
            whis=(5, 95),
            showfliers=False,
            patch_artist=True,
            boxprops={"facecolor": color, "linewidth": 0},
            medianprops={"color": "white"},
            label="Faulty (lower)" if faulty else "Good (upper)",
        )
    axes.axvline(0, color="black", linewidth=1)
    axes.set_xscale("symlog", linthresh=3, linscale=2)
    span, ticks = axes.get_xlim(), np.array([1, 2, 3, 10, 30, _FURTHEST])
    axes.set(xticks=np.r_[-ticks, 0, ticks], xlim=span)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(places, list(groups), parse_math=False)
    axes.set(ylim=(len(groups) - 0.5, -0.5), xlabel="Score past the threshold, in deviations of the good rows")
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure


def sweep_chart(evaluation: Evaluation) -> Figure:
    """F1, false alarms and AUC at each swept value. A method that the sweep leaves be is a dashed line."""
    assert evaluation.plan.sweep
    values = list(map(str, evaluation.plan.sweep.values))
    summary = evaluation.summary()
    summary = summary[(summary.value != CHOSEN) & (summary.method != FLAG_EVERYTHING)]
    figure = Figure((_WIDTH, 3.6), layout="constrained")
    for axes, metric in zip(figure.subplots(1, 3), ("f1", "false_alarm_rate", "auc"), strict=True):
        for number, (method, rows) in enumerate(summary.groupby("method", sort=False)):
            style = {"color": f"C{number}", "label": method}
            if any(rows.value):
                axes.plot(list(map(values.index, rows.value)), rows[metric], marker="os"[number // 10 % 2], **style)
            else:
                axes.axhline(rows[metric].item(), linestyle="--", **style)
        axes.set_xticks(range(len(values)), values, parse_math=False)
        axes.set(title=METRICS[metric], xlabel=evaluation.plan.sweep.name)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", frameon=False, fontsize=9)
    return figure


def _runs_by_name(evaluation: Evaluation) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in evaluation.runs:
        if run.method != FLAG_EVERYTHING:
            groups.setdefault(row_name(run.method, run.value), []).append(run)
    return groups


def _detection_rates(runs: list[Run]) -> np.ndarray:
    """(runs, false-alarm rates)."""
    return np.array([np.interp(_RATES, *roc_curve(run.faulty, run.scores)[:2]) for run in runs])


def _from_threshold(run: Run) -> np.ndarray:
    deviation = run.scores[~run.faulty].std() or run.scores.std() or 1.0
    return np.clip((run.scores - run.threshold) / deviation, -_FURTHEST, _FURTHEST)

"""An evaluation as sentences and tables of text, for the terminal, the page and the docs alike."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from wiperqc.detectors import DEFAULT_METHOD, PAPER_METHOD
from wiperqc.evaluation.metrics import METRICS
from wiperqc.evaluation.protocols import SemiSupervised
from wiperqc.evaluation.pyod_methods import PYOD_PREFIX
from wiperqc.evaluation.study import CHOSEN, FLAG_EVERYTHING, TESTED, Evaluation, best_on_validation, row_name

_FEW_TEST_ROWS = 20
_MAIN_METRICS = 5


def metric_table(summary: pd.DataFrame, names: Sequence[str] = tuple(METRICS)) -> pd.DataFrame:
    """Each mean with its standard deviation over the seeds."""
    columns = {METRICS[name]: map(with_spread, summary[name], summary[f"{name}_sd"], strict=True) for name in names}
    return _named(pd.DataFrame(columns), summary)


def with_spread(mean: float, deviation: float) -> str:
    """A mean as text, with its standard deviation if it has one."""
    return f"{mean:.3f}" if np.isnan(deviation) else f"{mean:.3f} ± {deviation:.3f}"


def p_value_table(summary: pd.DataFrame) -> pd.DataFrame:
    """Only the rows that have a test."""
    tests = {"t": "t", "wilcoxon": "Wilcoxon"}
    titles = {f"{name}_p_{test}": f"{METRICS[name]}, {title}" for name in TESTED for test, title in tests.items()}
    p_values = _named(summary[list(titles)].rename(columns=titles), summary).dropna(how="all")
    return p_values.map(lambda p: "-" if np.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}")


def titled_tables(evaluation: Evaluation) -> dict[str, pd.DataFrame]:
    """All figures, in tables narrow enough for a terminal."""
    summary, names = evaluation.summary(), list(METRICS)
    tables = {
        "Mean and standard deviation over the seeds": metric_table(summary, names[:_MAIN_METRICS]),
        "Further measures": metric_table(summary, names[_MAIN_METRICS:]),
        f"One-sided paired p-values that {evaluation.plan.methods[0]} does better": p_value_table(summary),
    }
    return {title: table for title, table in tables.items() if len(table)}


def markdown(table: pd.DataFrame) -> str:
    """The table with its index, as a Markdown table."""
    cells = table.reset_index()
    rows = [cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def description(evaluation: Evaluation) -> list[str]:
    """What was run, and what the validation parts say."""
    plan, runs = evaluation.plan, evaluation.by_seed()

    def count(name: str) -> str:
        low, high = runs[name].min(), runs[name].max()
        return f"{low}" if low == high else f"{low} to {high}"

    seeds, test = f"{evaluation.origin}, {len(plan.seeds)} seed(s):", f"{count('test_rows')} rows"
    if isinstance(plan.protocol, SemiSupervised):
        sentences = [
            f"{seeds} {count('labeled_rows')} labelled normal, {count('unlabeled_rows')} unlabeled "
            f"({count('unlabeled_faults')} known to be faulty), {count('validation_rows')} for validation, and a test "
            f"on {test} ({count('test_faults')} faulty)."
        ]
    else:
        sentences = [
            f"{seeds} each method fits all rows unlabeled, and is tested on {test} ({count('test_faults')} faulty)."
        ]
    if evaluation.groups:
        sentences.append(f"Groups: {', '.join(evaluation.groups)}.")
    aim = f"{100 * plan.false_alarm_rate:g}% false alarms"
    if plan.as_trained:
        own = [method for method in plan.methods if method == PAPER_METHOD or method.startswith(PYOD_PREFIX)]
        exceptions = f", but for {', '.join(own)}, whose threshold comes from the training scores" if own else ""
        sentences.append(f"Each method aims at {aim}, as it does when trained{exceptions}.")
    elif DEFAULT_METHOD in plan.methods:
        sentences.append(
            f"{DEFAULT_METHOD} aims at {aim}; any other method has its own paper's threshold, so compare F1 only "
            "beside the false alarms."
        )
    if plan.hyperparameters:
        sentences.append(f"Set: {', '.join(f'{name}={value}' for name, value in plan.hyperparameters.items())}.")
    if plan.sweep:
        sentences.append(f"In brackets: {plan.sweep.name}.")
    for method, picks in runs[runs.value == CHOSEN].groupby("method", sort=False).chosen_value:
        sentences.append(f"{row_name(method, CHOSEN)} takes the best value on each validation part: {_tally(picks)}.")
    if len(plan.methods) > 1 and not plan.sweep and (winners := best_on_validation(evaluation.runs)):
        sentences.append(f"Best balanced accuracy on the validation part: {_tally([run.method for run in winners])}.")
    return sentences


def cautions(evaluation: Evaluation) -> list[str]:
    """Sentences on what was left out, what failed, and what the figures are too few to show."""
    sentences = [f"Left out {file}: {cause}." for file, cause in evaluation.left_out.items()]
    sentences += [f"No result for {method}: {cause}." for method, cause in evaluation.failures.items()]
    runs = [run for run in evaluation.runs if run.method == FLAG_EVERYTHING]
    if (fewest := min(min(run.faulty.sum(), (~run.faulty).sum()) for run in runs)) < _FEW_TEST_ROWS:
        sentences.append(
            f"A test has as few as {fewest} good or faulty row(s), each of which moves a rate by {1 / fewest:.0%}; "
            "trust only large differences."
        )
    return sentences + _short_of_faults(evaluation)


def _short_of_faults(evaluation: Evaluation) -> list[str]:
    sentences, runs = [], evaluation.by_seed()
    protocols = {each.value: each.protocol for each in evaluation.plan.candidates()}
    for value, pools in runs[runs.method == FLAG_EVERYTHING].groupby("value", sort=False):
        protocol = protocols.get(value, evaluation.plan.protocol)
        faults, rows = pools.unlabeled_faults.mean(), (pools.unlabeled_faults + pools.unlabeled_good).mean()
        if isinstance(protocol, SemiSupervised) and faults < protocol.contamination * rows - 1:
            sentences.append(
                f"Too few faults are left for a contamination of {protocol.contamination:.0%}; "
                f"it is {faults / rows:.0%}."
            )
    return sentences


def _named(table: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(pd.Index(map(row_name, summary.method, summary.value, strict=True), name="Method"))


def _tally(names: Sequence[str]) -> str:
    return ", ".join(f"{name} in {count} seed(s)" for name, count in Counter(names).most_common())

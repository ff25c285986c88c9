"""A model's own page: what it learned from, how training went, and what to listen to next."""

import numpy as np

from wiperqc.labels import UNLABELED
from wiperqc.model.contents import Model
from wiperqc.report.axes import axis_around, linear_axis, points
from wiperqc.report.labelling import label_sheet, questions
from wiperqc.report.level_charts import Trace
from wiperqc.report.pages import render
from wiperqc.report.score_chart import score_chart
from wiperqc.training.findings import findings

_LOSS_NAMES = "Enclosure", "Graph", "Centre pull"


def model_page(model: Model) -> str:
    """The model's report, as one self-contained page."""
    references, summary = model.references, model.summary
    rows = {
        "Labelled normal": model.calibration.normal_scores,
        "Unlabeled, looking good": references.scores[references.good & (np.array(references.labels) == UNLABELED)],
        "Suspects": np.array([suspect.score for suspect in summary.suspects]),
        "Labelled faulty": summary.fault_scores,
    }
    has_losses = len(summary.losses) > 1
    return render(
        "model.html",
        model=model,
        findings=findings(model),
        scores=score_chart(model, rows),
        losses=dict(zip(_LOSS_NAMES, map(_curve, summary.losses.T), strict=True)) if has_losses else {},
        questions=questions(model),
        sheet=label_sheet(model) if model.acoustics else None,
    )


def _curve(losses: np.ndarray) -> Trace:
    x, y = linear_axis(0, len(losses), ticks=3), axis_around(losses, ticks=3, upward=True)
    return Trace(x, y, points(x, y, np.arange(1, len(losses) + 1), losses))

"""The page of one inspection."""

from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from wiperqc.explain import reasons
from wiperqc.explain.differences import difference_words
from wiperqc.explain.reversal_levels import END_NAMES
from wiperqc.inspection.recording import DetailedInspection
from wiperqc.model.contents import Model
from wiperqc.report.latent_map import latent_map
from wiperqc.report.level_charts import fast_level_trace, passed_limits, score_timeline, spectra
from wiperqc.report.listening import EXCESS_SCALE, prepare_listening
from wiperqc.report.pages import render
from wiperqc.report.score_chart import score_chart

_COMPARED = 8


def recording_page(
    model: Model,
    detailed: DetailedInspection,
    *,
    audio_folder: Path | None = None,
    overview: str | None = None,
    facts: Mapping[str, str] = {},
    at_station: bool = False,
) -> str:
    """One inspection's self-contained page.

    `audio_folder` is where the training recordings are now, and `overview` the address of the page to go back to.
    `facts` are further things to say of it, by their titles. A page `at_station` names no option of `inspect`.
    """
    result, analysis = detailed.inspection, detailed.analysis
    parts: dict[str, Any] = {}
    if result.score is not None:
        parts["scores"] = score_chart(model, {"good": model.calibration.good_scores}, [result.score])
    if analysis:
        section = model.sections[detailed.section]
        parts |= {
            "listening": prepare_listening(section, result, analysis, audio_folder),
            "trace": fast_level_trace(section, result, analysis),
            "spectra": spectra(section, result, analysis),
            "timeline": score_timeline(result),
            "limits": passed_limits(result),
            "differences": [
                difference_words(analysis.references, each.reference, analysis.worst.description.bands, result.cause)
                for each in result.neighbors[:_COMPARED]
            ],
            "latent": latent_map(section, result, analysis),
        }
    return render(
        "recording.html",
        model=model,
        result=result,
        name=PurePath(result.file).name if model.acoustics else result.file,
        overview=overview,
        facts=facts,
        audio_advice="" if at_station else "Name the folder that has it with --audio-folder.",
        words=reasons,
        end_names=END_NAMES,
        excess_scale=EXCESS_SCALE,
        **parts,
    )

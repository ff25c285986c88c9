"""The report of an `inspect` run: one recording's page, or an overview with a folder of pages beside it."""

import hashlib
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from urllib.parse import quote

import numpy as np

from wiperqc.errors import WiperQCError
from wiperqc.files import writing
from wiperqc.inspection.batch import Job, run_jobs
from wiperqc.inspection.lot import lot_capabilities, lot_yield
from wiperqc.inspection.recording import DetailedInspection
from wiperqc.inspection.result import FAIL, INVALID, PASS, REVIEW, Inspection
from wiperqc.model.contents import Model
from wiperqc.parallel import Workers
from wiperqc.report.destination import check_destination, is_page, write_page
from wiperqc.report.overlays import histogram
from wiperqc.report.pages import render
from wiperqc.report.recording import recording_page
from wiperqc.report.score_chart import score_chart

WORST_FIRST = FAIL, REVIEW, INVALID, PASS
_MOST_HISTOGRAMS = 9
_DETAIL_NAME = re.compile(r"[\w-]*-[0-9a-f]{12}\.html")


@dataclass(frozen=True)
class Report:
    """Its methods pass results on as they come, and the report is whole once they have all been taken.

    `audio_folder` is where the training recordings are now.
    """

    path: Path
    audio_folder: Path | None = None

    def __post_init__(self) -> None:
        check_destination(self.path)
        if self.audio_folder and not self.audio_folder.is_dir():
            raise WiperQCError(f"{self.audio_folder}: no such folder; name the one that has the training recordings")

    def of_recordings(
        self, model: Model, sources: Sequence[Path], jobs: Sequence[Job], workers: Workers
    ) -> Iterator[Inspection]:
        """A folder gets an overview however few it holds, so that scripts can count on it."""
        single = len(sources) == 1 and sources[0].is_file()
        pages = run_jobs(
            model, jobs, workers, partial(_with_page, None if single else self.path.name, self.audio_folder)
        )
        return self._write_single(pages) if single else self._write_overview(model, pages)

    def of_rows(self, model: Model, results: Iterable[Inspection]) -> Iterator[Inspection]:
        """Write the overview of the results for a table's rows."""
        return self._write_overview(
            model, (_with_page(self.path.name, None, model, DetailedInspection(each)) for each in results)
        )

    @property
    def _details(self) -> Path:
        return self.path.with_name(f"{self.path.stem}_details")

    def _write_single(self, pages: Iterable[tuple[Inspection, str]]) -> Iterator[Inspection]:
        for result, page in pages:
            yield result
            write_page(self.path, page)
        self._remove_details(keep=set())

    def _write_overview(self, model: Model, pages: Iterable[tuple[Inspection, str]]) -> Iterator[Inspection]:
        rows: list[tuple[Inspection, str]] = []
        for result, page in pages:
            yield result
            if name := page and _detail_name(result):
                write_page(self._details / name, page)
            rows.append((result.brief(), name))
        write_page(self.path, _overview_page(model, rows, self._details.name))
        self._remove_details(keep={name for _, name in rows})

    def _remove_details(self, keep: set[str]) -> None:
        """Remove the pages of the report that this one replaces, which could be taken for current ones."""
        for path in self._details.glob("*.html"):
            if path.name not in keep and _DETAIL_NAME.fullmatch(path.name) and is_page(path):
                with writing(path):
                    path.unlink()


def _with_page(
    overview: str | None, audio_folder: Path | None, model: Model, detailed: DetailedInspection
) -> tuple[Inspection, str]:
    """The result with its page. Under an `overview` of that name, a part that passes gets an empty text instead."""
    if overview and detailed.inspection.verdict == PASS:
        return detailed.inspection, ""
    link = overview and quote(f"../{overview}", errors="surrogateescape")
    return detailed.inspection, recording_page(model, detailed, audio_folder=audio_folder, overview=link)


def _detail_name(result: Inspection) -> str:
    """A page's file name. It follows from what was judged, so an overview never links to another run's page."""
    digest = hashlib.sha256(ascii((result.file, result.sha256, result.model, result.score)).encode()).hexdigest()
    stem = re.sub(r"[^\w-]+", "-", Path(result.file).stem).strip("-")
    return f"{stem[:40]}-{digest[:12]}.html"


def _overview_page(model: Model, rows: list[tuple[Inspection, str]], folder: str) -> str:
    rows = sorted(rows, key=lambda row: (WORST_FIRST.index(row[0].verdict), -(row[0].score or 0)))
    scores = np.array([result.score for result, _ in rows if result.score is not None])
    counts = Counter(result.verdict for result, _ in rows)
    folders = zip(*(result.file.split(os.sep)[:-1] for result, _ in rows), strict=False)  # noqa: PTH206  As written.
    common = takewhile(lambda names: len(set(names)) == 1, folders)
    results = [result for result, _ in rows]
    capabilities = sorted(lot_capabilities(results), key=lambda each: math.inf if each.cpk is None else each.cpk)
    return render(
        "overview.html",
        share=lot_yield(results),
        capabilities=capabilities,
        histograms=[histogram(each) for each in capabilities[:_MOST_HISTOGRAMS]],
        model=model,
        rows=[(result, name and quote(f"{folder}/{name}", errors="surrogateescape")) for result, name in rows],
        common_folder="".join(names[0] + os.sep for names in common),
        counts={verdict: counts[verdict] for verdict in WORST_FIRST},
        unit=next((result.level_unit for result, _ in rows if result.level_unit and not model.others), None),
        scores=score_chart(model, {"Good parts in training": model.calibration.good_scores, "This run": scores}),
    )

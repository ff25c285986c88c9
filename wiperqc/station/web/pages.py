"""The pages of the line, its results and its models. They only read; their scripts send every change to the API."""

from datetime import date
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response

from wiperqc.inspection.result import FAIL, INVALID, PASS, REVIEW
from wiperqc.station.line.alarms import latest_alarms, recent_shifts, ringing
from wiperqc.station.line.drift import FEWEST_RECENT, FEWEST_REFERENCES, usual_traits
from wiperqc.station.line.master import latest_checks
from wiperqc.station.line.screen import screen_of
from wiperqc.station.store import models
from wiperqc.station.store.results import TAGS, latest_arrivals, latest_of_line
from wiperqc.station.store.search import search_results
from wiperqc.station.store.yields import BY, latest_days, totals_by
from wiperqc.station.web.api import PAGE_LENGTH
from wiperqc.station.web.chart import control_chart, score_chart
from wiperqc.station.web.export import summary_of
from wiperqc.station.web.inputs import LONGEST_NAME, PagedFilters, YieldFilters
from wiperqc.station.web.layout import page, station_page
from wiperqc.station.web.reference import operations
from wiperqc.station.web.service import Running
from wiperqc.training.findings import findings

_CHARTED, _DAYS, _HISTORY, _LATEST = 300, 14, 10, 5
_VERDICTS = (PASS, REVIEW, FAIL, INVALID)
router = APIRouter(include_in_schema=False)


@router.get("/")
def line(service: Running) -> Response:
    """The line: its latest parts, yield, scores, drift and master parts."""
    station = service.station
    with service.store.reading() as db:
        model = models.stored_model(service.store, models.live_id(db))
        latest = latest_of_line(db, model.id, _CHARTED)
        groups = sorted({result.part_group for result in latest if result.score is not None})
        checks = {serial: latest_checks(db, serial) for serial in station.masters}
        return station_page(
            "line",
            service,
            db,
            model=model,
            value_names=[name for name in model.sheet_columns if name not in station.conditions.values],
            usual_group=station.conditions.group,
            tags={tag: station.tags.get(tag, "") for tag in TAGS},
            longest_name=LONGEST_NAME,
            verdicts=_VERDICTS,
            days=totals_by(db, latest_days(db, _DAYS), "day")[0],
            chart=score_chart(model, latest),
            latest=[summary_of(db, result) for result in latest_arrivals(db, _LATEST)],
            shifts={group: recent_shifts(db, model, group) for group in groups},
            unwatched=[group for group in groups if not usual_traits(model, group)],
            fewest={"recent": FEWEST_RECENT, "references": FEWEST_REFERENCES},
            history=latest_alarms(db, _HISTORY),
            checks=checks,
            control_chart=control_chart,
            today=date.today().isoformat(),
        )


@router.get("/operator")
def operator(rig: str = "") -> Response:
    """The screen to sort parts by. It starts without a verdict, which only its script can bring and take away."""
    return page("operator", rig=rig, longest_name=LONGEST_NAME)


@router.get("/operator/screen")
def screen(service: Running, rig: str = "") -> Response:
    """What the screen shows now, as a piece of a page."""
    busy = [*service.station.activity.uploads, *(service.watcher.waiting if service.watcher else [])]
    with service.store.reading() as db:
        shown = screen_of(db, service.station, service.watcher, busy, rig)
        return page("screen", screen=shown, alarms=ringing(db, models.live_id(db)))


@router.get("/search")
def search(service: Running, filters: Annotated[PagedFilters, Query()]) -> Response:
    """The results that match the filters."""
    with service.store.reading() as db:
        found = search_results(db, filters.search, PAGE_LENGTH + 1, filters.before)
        return station_page(
            "search",
            service,
            db,
            filters=filters,
            groups=models.stored_model(service.store, models.live_id(db)).groups,
            query=urlencode(filters.model_dump(exclude={"before"}, exclude_none=True)),
            verdicts=_VERDICTS,
            rows=[summary_of(db, result) for result in found[:PAGE_LENGTH]],
            has_more=len(found) > PAGE_LENGTH,
        )


@router.get("/yield")
def yield_page(service: Running, filters: Annotated[YieldFilters, Query()]) -> Response:
    """Yield by day, lot, operator, rig or group, and the causes of rejects. By default, those of the latest days."""
    with service.store.reading() as db:
        if not (filters.since or filters.until or filters.lot):
            filters = filters.model_copy(update={"since": latest_days(db, _DAYS).since})
        rows, overall = totals_by(db, filters.search, filters.by)
        chosen = filters.model_dump(exclude={"by"}, exclude_none=True)
        return station_page(
            "yield",
            service,
            db,
            filters=filters,
            groups=models.stored_model(service.store, models.live_id(db)).groups,
            ways=BY,
            verdicts=_VERDICTS,
            rows=rows,
            overall=overall,
            link=lambda **more: f"/search?{urlencode(chosen | more)}",
        )


@router.get("/model")
def model_page(service: Running) -> Response:
    """The live model, the candidate, and the way back."""
    is_retraining = service.background.is_retraining
    with service.store.reading() as db:
        live, waiting = models.stored_model(service.store, models.live_id(db)), models.candidate(db)
        return station_page(
            "model",
            service,
            db,
            live=live,
            candidate=waiting,
            candidate_model=waiting and models.stored_model(service.store, waiting.id),
            findings=findings,
            is_retraining=is_retraining,
            problem=service.background.problem,
            rollback=models.rollback_target(db),
            history=models.switches(db, _HISTORY),
        )


@router.get("/docs")
def docs(service: Running, request: Request) -> Response:
    """The API's reference."""
    with service.store.reading() as db:
        context = {"operations": operations(request.app.openapi()), "rules": service.rules, "address": request.base_url}
        return station_page("docs", service, db, **context)

"""The pages for people. They only read; their script sends every change to the API."""

from collections import Counter
from datetime import datetime
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from wiperqc.inspection.recording import inspect_file
from wiperqc.inspection.result import FAIL, INVALID, PASS, REVIEW
from wiperqc.labels import UNLABELED
from wiperqc.report.pages import content_policy, render
from wiperqc.station.errors import Conflict
from wiperqc.station.line.alarms import latest_alarms, recent_shifts, ringing
from wiperqc.station.line.drift import FEWEST_RECENT, FEWEST_REFERENCES, usual_traits
from wiperqc.station.store import models, review
from wiperqc.station.store.database import Database
from wiperqc.station.store.results import daily_counts, get_result, latest_of_line, search_results
from wiperqc.station.web.api import PAGE_LENGTH
from wiperqc.station.web.chart import score_chart
from wiperqc.station.web.export import summary_of
from wiperqc.station.web.guard import TOKEN_COOKIE
from wiperqc.station.web.inputs import LONGEST_KIND, LONGEST_NAME, LONGEST_NOTE, PagedFilters
from wiperqc.station.web.reference import operations
from wiperqc.station.web.service import Running, Service
from wiperqc.training.findings import findings
lazy from wiperqc.report.recording import recording_page

_CHARTED, _DAYS, _QUEUE_SHOWN, _HISTORY, _LATEST = 300, 14, 20, 10, 5
_VERDICTS = (PASS, REVIEW, FAIL, INVALID)
_LANES = {review.DOUBTFUL_LANE: "doubtful", review.POOL_LANE: "pool", review.FAILED_LANE: "failed"}
router = APIRouter(include_in_schema=False)


def page(name: str, status: int = 200, **context: Any) -> Response:
    """The station's template of this name, as a response."""
    return HTMLResponse(render(f"station/templates/{name}.html", page=name, local=_local, **context), status)


@router.get("/")
def line(service: Running) -> Response:
    """The line: its latest parts, yield, scores and drift."""
    with service.store.reading() as db:
        model = models.stored_model(service.store, models.live_id(db))
        latest = latest_of_line(db, model.id, _CHARTED)
        groups = sorted({result.part_group for result in latest if result.score is not None})
        return _station_page(
            "line",
            service,
            db,
            model=model,
            value_names=[name for name in model.sheet_columns if name not in service.station.conditions.values],
            usual_group=service.station.conditions.group,
            longest_name=LONGEST_NAME,
            verdicts=_VERDICTS,
            days={day: (counts, _yield(counts)) for day, counts in daily_counts(db, _DAYS).items()},
            chart=score_chart(model, latest),
            latest=[summary_of(db, result) for result in latest[: -_LATEST - 1 : -1]],
            shifts={group: recent_shifts(db, model, group) for group in groups},
            unwatched=[group for group in groups if not usual_traits(model, group)],
            fewest={"recent": FEWEST_RECENT, "references": FEWEST_REFERENCES},
            history=latest_alarms(db, _HISTORY),
        )


@router.get("/review")
@router.get("/review/{id}")
def review_page(service: Running, id: int | None = None) -> Response:
    """The queue, with one result to decide on. By default that is its first."""
    with service.store.reading() as db:
        queue = review.queue(db, _QUEUE_SHOWN)
        shown = get_result(db, id) if id is not None else next(iter(queue), None)
        model = models.stored_model(service.store, models.live_id(db))
        return _station_page(
            "review",
            service,
            db,
            queue=queue,
            shown=shown,
            history=review.decisions_on(db, shown.id) if shown else [],
            lanes=_LANES,
            kinds=review.USUAL_KINDS,
            own_kinds=sorted({*review.recent_kinds(db), *model.references.faults} - {"", *review.USUAL_KINDS}),
            longest_kind=LONGEST_KIND,
            longest_note=LONGEST_NOTE,
            has_pool=UNLABELED in model.references.labels,
        )


@router.get("/results/{id}/report")
def report(service: Running, id: int) -> Response:
    """Made anew from the stored audio, by the model that judged it."""

    with service.store.reading() as db:
        result = get_result(db, id)
    model, audio = models.stored_model(service.store, result.model), service.store.stored_audio(id, result.suffix)
    detailed = inspect_file(model, audio, result.conditions, result.file)
    if detailed.inspection.sha256 != result.sha256:
        raise Conflict(f"{audio}: has changed since it was judged; restore it from a backup")
    policy = content_policy("player.js") + "; frame-ancestors 'self'"
    return HTMLResponse(recording_page(model, detailed), headers={"Content-Security-Policy": policy})


@router.get("/search")
def search(service: Running, filters: Annotated[PagedFilters, Query()]) -> Response:
    """The results that match the filters."""
    with service.store.reading() as db:
        found = search_results(db, filters.search, PAGE_LENGTH + 1, filters.before)
        return _station_page(
            "search",
            service,
            db,
            filters=filters,
            query=urlencode(filters.model_dump(exclude={"before"}, exclude_none=True)),
            verdicts=_VERDICTS,
            rows=[summary_of(db, result) for result in found[:PAGE_LENGTH]],
            has_more=len(found) > PAGE_LENGTH,
        )


@router.get("/model")
def model_page(service: Running) -> Response:
    """The live model, the candidate, and the way back."""
    is_retraining = service.background.is_retraining
    with service.store.reading() as db:
        live, waiting = models.stored_model(service.store, models.live_id(db)), models.candidate(db)
        return _station_page(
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
        return _station_page("docs", service, db, **context)


@router.get("/login")
def login_page(service: Running) -> Response:
    """Ask for the token, if the station has one."""
    return page("login", is_wrong=False) if service.rules.token else RedirectResponse("/", 303)


@router.post("/login")
def log_in(service: Running, request: Request, token: Annotated[str, Form()] = "") -> Response:
    """Give the browser a session for the right token."""
    if not service.rules.is_token(token.strip()):
        return page("login", 401, is_wrong=True)
    response = RedirectResponse("/", 303)
    response.set_cookie(TOKEN_COOKIE, service.rules.session, httponly=True, secure=request.url.scheme == "https")
    return response


def _station_page(name: str, service: Service, db: Database, **context: Any) -> Response:
    """With what every page shows: the queue's length, and whatever needs attention."""
    alarms = ringing(db, models.live_id(db))
    return page(name, tallies=review.tallies(db), alarms=alarms, problems=service.watch_problems, **context)


def _yield(counts: Counter[str]) -> float | None:
    """An invalid recording says nothing about its part, so it does not count."""
    judged = counts.total() - counts[INVALID]
    return counts[PASS] / judged if judged else None


def _local(timestamp: str, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    return datetime.fromisoformat(timestamp).astimezone().strftime(pattern)

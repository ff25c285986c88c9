"""The expert's pages: the queue with one result to decide on, and that result's report."""

from itertools import takewhile
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse, Response

from wiperqc.inspection.recording import inspect_file
from wiperqc.labels import UNLABELED
from wiperqc.report.pages import content_policy
from wiperqc.station.errors import Conflict
from wiperqc.station.store import models, review
from wiperqc.station.store.database import Database
from wiperqc.station.store.results import LARGEST_ID, TAGS, Result, get_result
from wiperqc.station.web.desks import AtDesk
from wiperqc.station.web.guard import cookie_name
from wiperqc.station.web.inputs import LONGEST_KIND, LONGEST_NAME, LONGEST_NOTE
from wiperqc.station.web.layout import local_time, station_page
from wiperqc.station.web.service import Running
lazy from wiperqc.report.recording import recording_page

_QUEUE_SHOWN, _SHOWN_BEFORE = 20, 5
_LANES = {review.DOUBTFUL_LANE: "doubtful", review.POOL_LANE: "pool", review.FAILED_LANE: "failed"}
router = APIRouter(include_in_schema=False)


@router.get("/review")
@router.get("/review/{id}")
def review_page(
    service: Running,
    request: Request,
    desk: AtDesk,
    id: int | None = None,
    start: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
) -> Response:
    """The result `id`, or else the first in the queue, from `start` on, that no other expert has open."""
    desk = desk.known()
    with service.claims.lock, service.store.reading() as db:
        taken, wanted = service.claims.of_others(desk), id if id is not None else start
        queue = _queue_through(db, get_result(db, wanted) if wanted is not None else None, _QUEUE_SHOWN + len(taken))
        free = [result for result in queue if result.id not in taken]
        if id is None:
            skipped = [*takewhile(lambda result: result.id != start, queue)]
            shown = next((result for result in (*queue[len(skipped) :], *skipped) if result.id not in taken), None)
        else:
            shown = get_result(db, id)
        service.claims.claim(desk, shown.id if shown else None)
        numbers = [result.id for result in queue]
        place = numbers.index(shown.id) if shown and shown.id in numbers else None
        before = [] if place is None else [each for each in queue[:place] if each.id not in taken]
        first = 0 if place is None or place < _QUEUE_SHOWN - _SHOWN_BEFORE else place - _SHOWN_BEFORE
        model = models.stored_model(service.store, models.live_id(db))
        response = station_page(
            "review",
            service,
            db,
            queue=queue[first : first + _QUEUE_SHOWN],
            shown=shown,
            is_queued=place is not None,
            previous=before[-1] if before else None,
            following=next((each for each in free[len(before) :] if not shown or each.id != shown.id), None),
            taken=taken,
            desk=desk,
            name_cookie=cookie_name(request, "expert"),
            history=review.decisions_on(db, shown.id) if shown else [],
            standing=review.standing_decision(db, shown.id) if shown else None,
            lanes=_LANES,
            kinds=review.USUAL_KINDS,
            own_kinds=sorted({*review.recent_kinds(db), *model.references.faults} - {"", *review.USUAL_KINDS}),
            longest={"kind": LONGEST_KIND, "note": LONGEST_NOTE, "name": LONGEST_NAME},
            has_pool=UNLABELED in model.references.labels,
        )
    return desk.remember(request, response)


@router.post("/review/{id}/claim")
def renew_claim(service: Running, desk: AtDesk, id: int) -> dict[str, int]:
    """An open page says that its expert is still there."""
    with service.claims.lock:
        service.claims.claim(desk, id if desk.id else None)
    return {"result": id}


@router.get("/results/{id}/report")
def report(service: Running, id: int) -> Response:
    """Made anew from the stored audio, by the model that judged it."""
    with service.store.reading() as db:
        result = get_result(db, id)
    model, audio = models.stored_model(service.store, result.model), service.store.stored_audio(id, result.suffix)
    detailed = inspect_file(model, audio, result.conditions, result.file)
    if detailed.inspection.sha256 != result.sha256:
        raise Conflict(f"{audio}: has changed since it was judged; restore it from a backup")
    facts = {"Serial number": result.serial, "Recorded": local_time(result.time, "%Y-%m-%d %H:%M:%S %Z")}
    facts |= {tag.capitalize(): getattr(result, tag) for tag in TAGS} | {"Result": str(result.id)}
    if detailed.inspection.verdict != result.verdict:
        facts["Verdict at the time, by an earlier wiperqc"] = result.verdict
    page = recording_page(model, detailed, facts={name: text for name, text in facts.items() if text}, at_station=True)
    return HTMLResponse(
        page, headers={"Content-Security-Policy": content_policy("player.js") + "; frame-ancestors 'self'"}
    )


def _queue_through(db: Database, result: Result | None, beyond: int) -> list[Result]:
    """The queue's head, with so many places `beyond` this result if that is waiting."""
    is_waiting, length = result and result.decision is None and (result.audit or result.lane is not None), 2 * beyond
    while True:
        queue = review.queue(db, length)
        if not (result and is_waiting) or len(queue) < length or any(each.id == result.id for each in queue[:-beyond]):
            return queue
        length *= 4

"""The routes for programs. Their docstrings are the OpenAPI document's text."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, File, Form, HTTPException, Query, Request, UploadFile
from fastapi.responses import FileResponse, JSONResponse, Response, StreamingResponse

from wiperqc.errors import WiperQCError
from wiperqc.inspection.result import Inspection
from wiperqc.station.line.alarms import Alarm, acknowledge, latest_alarms, ringing
from wiperqc.station.line.conditions import stated_conditions
from wiperqc.station.store import models, review
from wiperqc.station.store.results import TAGS, UPLOAD, Arrival, get_result, result_object
from wiperqc.station.store.search import search_results
from wiperqc.station.store.yields import totals_by
from wiperqc.station.web.desks import AtDesk
from wiperqc.station.web.export import csv_blocks, summary_of, workbook_bytes
from wiperqc.station.web.inputs import LONGEST_NAME, Filters, NewDecision, PagedFilters, Scan, YieldFilters
from wiperqc.station.web.service import Running
from wiperqc.version import __version__

PAGE_LENGTH = 50
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
router = APIRouter()
ExpectedModel = Annotated[str | None, Query(description="Refuse unless this is the model meant.")]


@dataclass(frozen=True, kw_only=True)
class StoredResult(Inspection):
    """The object of `wiperqc inspect --json`, with what the station adds."""

    id: int
    time: str
    serial: str | None
    audit: bool
    lot: str | None
    operator: str | None
    rig: str | None


@router.post("/inspect", response_model=StoredResult)
async def inspect(
    service: Running,
    request: Request,
    file: Annotated[UploadFile, File(description="The recording.")],
    serial: Annotated[str | None, Form(max_length=LONGEST_NAME, description="The part's serial number.")] = None,
    group: Annotated[str | None, Form(max_length=LONGEST_NAME, description="For a model with groups.")] = None,
    value: Annotated[list[str] | None, Form(description="`NAME=NUMBER`, for each column of `train --with`.")] = None,
    lot: Annotated[str, Form(max_length=LONGEST_NAME, description="The part's lot.")] = "",
    operator: Annotated[str, Form(max_length=LONGEST_NAME, description="Who tests it.")] = "",
    rig: Annotated[str, Form(max_length=LONGEST_NAME, description="The rig that it is on.")] = "",
) -> Response:
    """Judge a recording. The answer comes once the result and the audio are on disk.

    It is the object of `wiperqc inspect --json` with `id`, `time`, `serial`, `audit`, `lot`, `operator` and `rig`.
    An unusable recording gets the verdict `invalid`, which is a result and not an error.
    """
    if len((await request.form()).getlist("file")) > 1:
        raise WiperQCError("a request has one recording, with its own serial number; send each file by itself")
    tags = {name: text.strip() for name, text in zip(TAGS, (lot, operator, rig), strict=True) if text.strip()}
    conditions = stated_conditions(service.station.conditions, group, value or [])
    arrival = Arrival(
        file.filename or "upload", (serial or "").strip() or None, conditions, UPLOAD, tags, request.state.arrived
    )
    return JSONResponse(await to_thread.run_sync(service.station.inspect, file.file, arrival, limiter=service.judges))


@router.post("/scan")
def scan(service: Running, scanned: Scan) -> dict[str, str]:
    """Give a serial number to the next recording that states none, as the operator's barcode scanner does."""
    service.station.activity.scan(scanned.serial, scanned.rig)
    return {"serial": scanned.serial}


@router.get("/health")
def health(service: Running) -> dict[str, Any]:
    """The live model, the length of the queue, ringing alarms, and watched files that cannot be judged.

    It is an error if that model cannot be loaded, or the watcher hangs.
    """
    with service.store.reading() as db:
        model = models.stored_model(service.store, models.live_id(db)).id
        if service.watcher and service.watcher.is_stalled:
            raise HTTPException(503, "the watched folder does not answer; check its share, or restart the station")
        return {
            "status": "ok",
            "version": __version__,
            "model": model,
            "waiting": review.tallies(db)["waiting"],
            "alarms": [alarm.message for alarm in ringing(db, model)],
            "problems": service.watch_problems,
        }


@router.get("/results")
def results(service: Running, filters: Annotated[PagedFilters, Query()]) -> list[dict[str, Any]]:
    """Search the results, 50 at a time: newest first, or with `*` by falling serial number."""
    with service.store.reading() as db:
        return [summary_of(db, each) for each in search_results(db, filters.search, PAGE_LENGTH, filters.before)]


@router.get("/results.csv", response_class=StreamingResponse)
def export(service: Running, filters: Annotated[Filters, Query()]) -> Response:
    """All matching results of the line as CSV, with their decisions."""
    headers = {"Content-Disposition": 'attachment; filename="results.csv"'}
    return StreamingResponse(csv_blocks(service.store, filters.search), media_type="text/csv", headers=headers)


@router.get("/results.xlsx", response_class=Response)
def export_workbook(service: Running, filters: Annotated[Filters, Query()]) -> Response:
    """The same as a workbook, with yield and Cpk, for up to 20,000 results."""
    headers = {"Content-Disposition": 'attachment; filename="results.xlsx"'}
    return Response(workbook_bytes(service.store, filters.search), media_type=_WORKBOOK, headers=headers)


@router.get("/totals")
def totals(service: Running, filters: Annotated[YieldFilters, Query()]) -> dict[str, dict[str, Any]]:
    """First-pass and final yield by part, the verdicts on recordings, and the causes of rejects."""
    with service.store.reading() as db:
        found = totals_by(db, filters.search, filters.by)[0]
    return {
        key: vars(each) | {"first_pass_yield": each.first_pass_yield, "final_yield": each.final_yield}
        for key, each in found.items()
    }


@router.get("/alarms")
def alarms(service: Running) -> list[Alarm]:
    """The latest 50 alarms, newest first. `GET /results?alarm=ID` has the results that one concerns."""
    with service.store.reading() as db:
        return latest_alarms(db, PAGE_LENGTH)


@router.post("/alarms/{id}/acknowledge")
def acknowledge_alarm(service: Running, desk: AtDesk, id: int) -> dict[str, str]:
    """Silence an alarm. It stays among the alarms until the line is as in training again."""
    with service.store.writing() as db:
        acknowledge(db, id, desk.expert or "someone")
    return {"detail": "The alarm is acknowledged."}


@router.get("/results/{id}", response_model=StoredResult)
def result(service: Running, id: int) -> Response:
    """The answer of `POST /inspect` again."""
    with service.store.reading() as db:
        return JSONResponse(result_object(db, id))


@router.get("/results/{id}/audio", response_class=FileResponse)
def audio(service: Running, id: int) -> Response:
    """The recording, byte for byte as it arrived."""
    with service.store.reading() as db:
        path = service.store.stored_audio(id, get_result(db, id).suffix)
    return FileResponse(path, filename=path.name)


@router.get("/results/{id}/decisions")
def decisions(service: Running, id: int) -> list[review.Decision]:
    """Every decision on a result, oldest first."""
    with service.store.reading() as db:
        return review.decisions_on(db, get_result(db, id).id)


@router.post("/results/{id}/decisions")
def decide(service: Running, desk: AtDesk, id: int, decision: NewDecision) -> review.Decision:
    """Give or take back the expert's answer, as JSON. The response comes once it is on disk."""
    with service.store.writing() as db:
        expert = (decision.expert or "").strip() or desk.expert
        return review.decide(db, id, decision.answer, decision.kind, decision.note, expert, decision.seen)


@router.get("/queue")
def queue(service: Running) -> list[dict[str, Any]]:
    """The 50 results that most need an expert, in order."""
    with service.store.reading() as db:
        return [summary_of(db, each) for each in review.queue(db, PAGE_LENGTH)]


@router.post("/queue/pool")
def queue_pool(
    service: Running, count: Annotated[int, Query(ge=1, le=200, description="How many; 20 by default.")] = 20
) -> dict[str, str]:
    """Queue more of the live model's unlabelled training recordings, the likeliest faults first."""
    return {"detail": service.station.queue_pool(count)}


@router.get("/models")
def model_state(service: Running) -> dict[str, Any]:
    """The live model, whether retraining runs or why it failed, and the candidate with its comparison."""
    # Read first, so that a retraining which ends meanwhile is not reported as ended without a candidate.
    state = {"retraining": service.background.is_retraining, "problem": service.background.problem}
    with service.store.reading() as db:
        waiting = models.candidate(db)
        return {"live": models.live_id(db), "candidate": waiting and asdict(waiting), **state}


@router.get("/models/live.wiperqc", response_class=FileResponse)
def live_model_file(service: Running) -> Response:
    """The live model's file, for `wiperqc inspect --model`."""
    with service.store.reading() as db:
        model = models.live_id(db)
    return FileResponse(service.store.model_path(model), filename=f"model-{model[:12]}.wiperqc")


@router.post("/models/retrain", status_code=202)
def retrain(service: Running) -> dict[str, str]:
    """Start to train a candidate on the decisions. `GET /models` tells when it is done."""
    service.background.retrain()
    return {"detail": "Retraining has started."}


@router.post("/models/accept")
def accept(service: Running, model: ExpectedModel = None) -> dict[str, str]:
    """Make the candidate live. Requests under way end with the model that they began with."""
    return {"live": models.accept(service.store, model)}


@router.post("/models/discard")
def discard(service: Running, model: ExpectedModel = None) -> dict[str, str]:
    """Drop the candidate."""
    models.discard(service.store, model)
    return {"detail": "The candidate is discarded."}


@router.post("/models/roll-back")
def roll_back(service: Running, model: ExpectedModel = None) -> dict[str, str]:
    """Return to the model before the live one."""
    return {"live": models.roll_back(service.store, model)}

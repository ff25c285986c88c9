"""The routes for programs. Their docstrings are the OpenAPI document's text."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, File, Form, Query, UploadFile
from fastapi.responses import FileResponse, JSONResponse, Response, StreamingResponse

from wiperqc.inspection.result import Inspection
from wiperqc.station.line.alarms import ringing
from wiperqc.station.line.conditions import stated_conditions
from wiperqc.station.store import models, review
from wiperqc.station.store.results import Arrival, get_result, result_object, search_results
from wiperqc.station.web.export import csv_blocks, summary_of
from wiperqc.station.web.inputs import LONGEST_NAME, Filters, NewDecision, PagedFilters
from wiperqc.station.web.service import Running
from wiperqc.version import __version__

PAGE_LENGTH = 50
router = APIRouter()
ExpectedModel = Annotated[str | None, Query(description="Refuse unless this is the model meant.")]


@dataclass(frozen=True, kw_only=True)
class StoredResult(Inspection):
    """The object of `wiperqc inspect --json`, with what the station adds."""

    id: int
    time: str
    serial: str | None
    audit: bool


@router.post("/inspect", response_model=StoredResult)
async def inspect(
    service: Running,
    file: Annotated[UploadFile, File(description="The recording.")],
    serial: Annotated[str | None, Form(max_length=LONGEST_NAME, description="The part's serial number.")] = None,
    group: Annotated[str | None, Form(max_length=LONGEST_NAME, description="For a model with groups.")] = None,
    value: Annotated[list[str] | None, Form(description="`NAME=NUMBER`, for each column of `train --with`.")] = None,
) -> Response:
    """Judge a recording. The answer comes once the result and the audio are on disk.

    It is the object of `wiperqc inspect --json` with `id`, `time`, `serial` and `audit`. An unusable recording gets
    the verdict `invalid`, which is a result and not an error.
    """
    conditions = stated_conditions(service.station.conditions, group, value or [])
    arrival = Arrival(file.filename or "upload", (serial or "").strip() or None, conditions)
    return JSONResponse(await to_thread.run_sync(service.station.inspect, file.file, arrival, limiter=service.judges))


@router.get("/health")
def health(service: Running) -> dict[str, Any]:
    """The live model, the length of the queue, ringing alarms, and watched files that cannot be judged."""
    with service.store.reading() as db:
        model = models.live_id(db)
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
    """All matching results as CSV, with their decisions."""
    headers = {"Content-Disposition": 'attachment; filename="results.csv"'}
    return StreamingResponse(csv_blocks(service.store, filters.search), media_type="text/csv", headers=headers)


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
def decide(service: Running, id: int, decision: NewDecision) -> review.Decision:
    """Give or withdraw the expert's answer, as JSON. The response comes once it is on disk."""
    with service.store.writing() as db:
        return review.decide(db, id, decision.answer, decision.kind, decision.note)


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

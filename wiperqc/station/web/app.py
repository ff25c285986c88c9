"""Put the routes behind the guard, and turn errors into answers."""

import mimetypes
from collections.abc import Mapping
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from wiperqc.errors import WiperQCError
from wiperqc.station.errors import Conflict, NotFound, StoreError
from wiperqc.station.line.intake import log
from wiperqc.station.web import access, api, pages, review_pages
from wiperqc.station.web.guard import Guard, wants_page
from wiperqc.station.web.layout import FRAMED_POLICY, page
from wiperqc.station.web.service import Service
from wiperqc.station.web.uploads import UploadTracker
from wiperqc.version import __version__

_STATUSES = {NotFound: 404, Conflict: 409, StoreError: 507}
_ERROR = {
    "description": "Nothing was stored. `detail` has the cause and the fix.",
    "content": {"application/json": {"schema": {"type": "object", "properties": {"detail": {"type": "string"}}}}},
}


def create_app(service: Service) -> FastAPI:
    """The ASGI application of a running station."""
    app = FastAPI(title="wiperqc station", version=__version__, docs_url=None, redoc_url=None)
    app.state.service = service
    app.include_router(api.router, responses={"default": _ERROR})
    for router in pages.router, review_pages.router, access.router:
        app.include_router(router)
    # On Windows, other programs leave wrong types in the registry, and a browser runs no script that is called text.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=Path(__file__).parents[1] / "static"))
    app.add_middleware(Guard, rules=service.rules)
    app.add_middleware(UploadTracker, activity=service.station.activity)
    app.exception_handler(WiperQCError)(_own_error)
    app.exception_handler(RequestValidationError)(_bad_input)
    app.exception_handler(HTTPException)(_http_error)
    return app


async def _own_error(request: Request, error: WiperQCError) -> Response:
    if isinstance(error, StoreError):
        log.error("%s", error)
    return _answer(request, _STATUSES.get(type(error), 422), str(error))


async def _bad_input(request: Request, error: RequestValidationError) -> Response:
    return _answer(request, 422, "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()))


async def _http_error(request: Request, error: HTTPException) -> Response:
    # A large upload waits in the temporary folder, and FastAPI blames the client if that is full.
    if isinstance(cause := error.__cause__, OSError):
        full = StoreError(f"the upload cannot be held ({cause.strerror}); free space in the temporary folder")
        return await _own_error(request, full)
    return _answer(request, error.status_code, error.detail, error.headers)


def _answer(request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    if wants_page(request):
        response = page("error", status, detail=detail, is_framed=request.headers.get("sec-fetch-dest") == "iframe")
        if request.url.path.endswith("/report"):
            response.headers["Content-Security-Policy"] = FRAMED_POLICY
        return response
    return JSONResponse({"detail": detail}, status, headers)

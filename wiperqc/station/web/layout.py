"""What all of the station's pages share."""

from datetime import datetime
from typing import Any

from fastapi.responses import HTMLResponse, Response

from wiperqc.report.pages import render
from wiperqc.station.line.alarms import ringing
from wiperqc.station.store import models, review
from wiperqc.station.store.database import Database
from wiperqc.station.web.service import Service

FRAMED_POLICY = "default-src 'self'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'self'"


def page(name: str, status: int = 200, **context: Any) -> Response:
    """The station's template of this name, as a response."""
    return HTMLResponse(render(f"station/templates/{name}.html", page=name, local=local_time, **context), status)


def station_page(name: str, service: Service, db: Database, **context: Any) -> Response:
    """With what every page shows: the queue's length, and whatever needs attention."""
    context |= {"alarms": ringing(db, models.live_id(db)), "problems": service.watch_problems}
    return page(name, tallies=review.tallies(db), has_token=bool(service.rules.token), **context)


def local_time(timestamp: str, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    """A stored time, in the station's own time zone."""
    return datetime.fromisoformat(timestamp).astimezone().strftime(pattern)

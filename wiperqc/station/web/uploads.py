"""Tell the operator's screen about each upload, from its first byte to its answer, whoever refuses it."""

import json
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wiperqc.station.line.activity import Activity

_STRANGER = 403  # Another web page, which is no part of the line.


class UploadTracker:
    """ASGI middleware around the guard. It leaves the time of arrival in the request's state, as `arrived`."""

    def __init__(self, app: ASGIApp, activity: Activity) -> None:
        self.app, self.activity = app, activity

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on."""
        if (scope.get("method"), scope.get("path")) != ("POST", "/inspect"):
            return await self.app(scope, receive, send)
        status, cause = 0, "the station has failed on it; see its log"

        async def send_noted(message: Message) -> None:
            nonlocal status, cause
            status = message.get("status", status)
            if status != 200 and message.get("body"):
                with suppress(ValueError, KeyError):
                    cause = json.loads(message["body"])["detail"]
            await send(message)

        with self.activity.uploading() as arrived:
            scope.setdefault("state", {})["arrived"] = arrived
            try:
                await self.app(scope, receive, send_noted)
            finally:
                if status not in (200, _STRANGER):
                    self.activity.refuse(cause)

"""What a request must pass before any of its body is read: host, origin, token, size and load."""

import asyncio
import hashlib
import ipaddress
import secrets
import socket
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wiperqc.errors import WiperQCError
from wiperqc.station import defaults

SHORTEST_TOKEN = 16
_OTHER_BODY_BYTES = 2**16
_OPEN_PATHS = ("/login", "/static/")
_TRY_AGAIN = {"Retry-After": "1", "Refresh": "1"}  # For programs, and for browsers.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    """Whether this name or address can only mean this machine."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def cookie_name(request: Request, purpose: str) -> str:
    """A browser gives a host's cookies to all its ports, so each station names its own after its port."""
    return f"wiperqc_{purpose}_{request.url.port or request.url.scheme}"


def wants_page(request: Request) -> bool:
    """Whether a browser is navigating, so that an error should be a page and not JSON."""
    return request.method == "GET" and "text/html" in request.headers.get("accept", "")


@dataclass(frozen=True)
class Rules:
    """`names` are further host names that clients may call the station by."""

    host: str = defaults.HOST
    token: str | None = None
    names: tuple[str, ...] = ()
    upload_mb: float = defaults.UPLOAD_MB
    most_uploads: int = 32  # At once, being received or judged.
    most_reports: int = 4
    silence_s: float = 30.0  # A stalled upload would keep its place for ever.

    def __post_init__(self) -> None:
        if not self.token and (exposed := [name for name in (self.host, *self.names) if not is_loopback(name)]):
            raise WiperQCError(
                f"{exposed[0]}: other machines could reach the station; set WIPERQC_TOKEN, or serve on 127.0.0.1"
            )
        if self.token and not (len(self.token) >= SHORTEST_TOKEN and self.token.isascii()):
            raise WiperQCError(f"the token is too easy to guess; use {SHORTEST_TOKEN} or more random ASCII characters")

    @property
    def session(self) -> str:
        """What a browser keeps in place of the token."""
        return hashlib.sha256(f"session {self.token}".encode()).hexdigest()

    def is_token(self, text: str) -> bool:
        """Whether `text` is the token. The comparison takes constant time."""
        return secrets.compare_digest(text.encode(), (self.token or "").encode())

    def is_own_name(self, name: str) -> bool:
        """Another site can point a name of its own at this machine, but never an address."""
        if is_loopback(name) or not self.token:
            return is_loopback(name)
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name))
        return name in {each.lower() for each in (self.host, socket.gethostname(), *self.names)}


class Guard:
    """ASGI middleware. It runs on the event loop alone, so its counts need no lock."""

    def __init__(self, app: ASGIApp, rules: Rules) -> None:
        self.app, self.rules = app, rules
        self.free = {"inspect": rules.most_uploads, "report": rules.most_reports}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse the request, or pass it on with a bound on its body and with protective headers."""
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request, work = Request(scope), scope["path"].rpartition("/")[2]
        most_bytes = round(self.rules.upload_mb * 1e6) if work == "inspect" else _OTHER_BODY_BYTES
        if refusal := self._stranger(request) or self._without_token(request) or self._too_much(request, most_bytes):
            return await refusal(scope, receive, send_guarded)
        if work not in self.free:
            return await self.app(scope, self._bounded(receive, most_bytes), send_guarded)
        if not self.free[work]:
            busy = _refusal(503, "the station is busy; send it again in a second", _TRY_AGAIN)
            return await busy(scope, receive, send_guarded)
        self.free[work] -= 1
        try:
            await self.app(scope, self._bounded(receive, most_bytes), send_guarded)
        finally:
            self.free[work] += 1

    def _stranger(self, request: Request) -> Response | None:
        headers, name = request.headers, ""
        host = headers.get("host", "").lower()
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
        if not self.rules.is_own_name(name):
            return _refusal(403, "the station is not known by that host name; use its address, or add --allow-host")
        is_own_origin = headers.get("origin", f"http://{host}").lower() in (f"http://{host}", f"https://{host}")
        is_followed_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        if not is_own_origin or not (
            headers.get("sec-fetch-site", "none") in ("none", "same-origin") or is_followed_link
        ):
            return _refusal(403, "other web pages may not use the station; open its own page")
        return None

    def _without_token(self, request: Request) -> Response | None:
        if not self.rules.token or request.scope["path"].startswith(_OPEN_PATHS):
            return None
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        has_session = secrets.compare_digest(
            request.cookies.get(cookie_name(request, "session"), "").encode(), self.rules.session.encode()
        )
        if has_session or (scheme.lower() == "bearer" and self.rules.is_token(token)):
            return None
        if wants_page(request):
            link = request.url.path + f"?{request.url.query}" * bool(request.url.query)
            return RedirectResponse("/login" + f"?{urlencode({'next': link})}" * (link != "/"), 303)
        return _refusal(401, "the token is missing or wrong; send it as a bearer token", {"WWW-Authenticate": "Bearer"})

    def _too_much(self, request: Request, most_bytes: int) -> Response | None:
        is_too_large = int(request.headers.get("content-length", 0)) > most_bytes
        return _refusal(413, _too_large(most_bytes)) if is_too_large else None

    def _bounded(self, receive: Receive, most_bytes: int) -> Receive:
        """A chunked body states no length, so it is counted as it comes."""
        received, is_complete = 0, False

        async def receive_bounded() -> Message:
            nonlocal received, is_complete
            try:
                async with asyncio.timeout(None if is_complete else self.rules.silence_s):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, "the upload has stalled; send it again") from None
            received, is_complete = received + len(message.get("body", b"")), not message.get("more_body")
            if received > most_bytes:
                raise HTTPException(413, _too_large(most_bytes))
            return message

        return receive_bounded


def _too_large(most_bytes: int) -> str:
    return f"the request is past the limit of {most_bytes / 1e6:.3g} MB; send less, or for audio raise --max-upload-mb"


def _refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)

"""Tell experts apart, and hand them different parts."""

import secrets
import threading
import time
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Request, Response

from wiperqc.station.web.guard import cookie_name
from wiperqc.station.web.inputs import LONGEST_NAME

CLAIM_S = 150.0  # An open page renews its claim. A browser lets a hidden tab do so only once a minute.
_YEAR_S = 365 * 86_400


@dataclass(frozen=True)
class Desk:
    """One browser. Its `id` is empty for a program, and `name` is what its expert has typed, if anything."""

    id: str
    name: str

    @property
    def expert(self) -> str | None:
        """Who its decisions are recorded as."""
        return self.name or (f"browser {self.id[:4]}" if self.id else None)

    def known(self) -> Desk:
        """The same desk, with a new `id` if it has none."""
        return self if self.id else Desk(secrets.token_hex(8), self.name)

    def remember(self, request: Request, response: Response) -> Response:
        """Make the browser keep its `id`."""
        response.set_cookie(cookie_name(request, "desk"), self.id, _YEAR_S, httponly=True)
        return response


class Claims:
    """Which result each desk has open. They lapse, so a closed browser keeps nothing from the others."""

    def __init__(self) -> None:
        self.lock = threading.Lock()  # To be held from choosing a result to claiming it.
        self._open: dict[str, tuple[Desk, int, float]] = {}

    def of_others(self, desk: Desk) -> dict[int, str | None]:
        """The expert at each result that another desk has open."""
        self._open = {key: claim for key, claim in self._open.items() if claim[2] > time.monotonic()}
        return {result: other.expert for other, result, _ in self._open.values() if other.id != desk.id}

    def claim(self, desk: Desk, result: int | None) -> None:
        """Note that the desk has this result open, and no other."""
        self._open.pop(desk.id, None)
        if result is not None:
            self._open[desk.id] = desk, result, time.monotonic() + CLAIM_S


async def _desk(request: Request) -> Desk:
    identity, name = (request.cookies.get(cookie_name(request, purpose), "") for purpose in ("desk", "expert"))
    return Desk(identity[:16], unquote(name).strip()[:LONGEST_NAME])


AtDesk = Annotated[Desk, Depends(_desk)]

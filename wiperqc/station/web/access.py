"""Signing in and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response

from wiperqc.station.web.guard import cookie_name
from wiperqc.station.web.layout import page
from wiperqc.station.web.service import Running

router = APIRouter(include_in_schema=False)


@router.get("/login")
def login_page(service: Running, next: str = "/") -> Response:
    """Ask for the token, if the station has one."""
    return page("login", is_wrong=False, next=next) if service.rules.token else RedirectResponse(_own(next), 303)


@router.post("/login")
def log_in(
    service: Running, request: Request, token: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    """Give the browser a session for the right token, and send it on to the page that it wanted."""
    if not service.rules.is_token(token.strip()):
        return page("login", 401, is_wrong=True, next=next)
    response, is_secure = RedirectResponse(_own(next), 303), request.url.scheme == "https"
    response.set_cookie(cookie_name(request, "session"), service.rules.session, httponly=True, secure=is_secure)
    return response


@router.post("/logout")
def log_out(request: Request) -> Response:
    """Take the browser's session away, and its expert's name with it."""
    response = RedirectResponse("/login", 303)
    for purpose in "session", "expert":
        response.delete_cookie(cookie_name(request, purpose))
    return response


def _own(link: str) -> str:
    """The link if it is a path on this station. To a browser, one that starts with two slashes names another site."""
    return link if re.fullmatch(r"/(?![/\\])[!-~]*", link) else "/"

"""Run a station under uvicorn, with its watcher beside it."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from wiperqc.errors import WiperQCError
from wiperqc.station.web.app import create_app
from wiperqc.station.web.service import Service

_MOST_CONNECTIONS = 256  # Beyond these, uvicorn answers 503 itself.
_LAST_REQUESTS_S = 10


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Port 0 takes any free one."""
    try:
        family, socket_type, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        bound = socket.create_server(address, family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise WiperQCError(
            f"cannot listen on {host}, port {port} ({cause}); choose another --port or --host"
        ) from error
    # asyncio turns Nagle's delay off only for sockets that name their protocol. It would add 40 ms to each answer.
    return socket.socket(family, socket_type, protocol, bound.detach())


def address_of(listener: socket.socket) -> str:
    """The URL at which the socket answers."""
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if listener.family == socket.AF_INET6 else f"http://{host}:{port}"


def make_server(service: Service) -> uvicorn.Server:
    """A uvicorn server for the station, not yet running."""
    config = uvicorn.Config(
        create_app(service),
        ws="none",
        lifespan="off",
        log_level="warning",
        server_header=False,
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=_LAST_REQUESTS_S,
    )
    return uvicorn.Server(config)


@contextmanager
def side_work(service: Service) -> Iterator[None]:
    """The watcher runs during the block. At its end, that and any retraining stop."""
    stop = threading.Event()
    watching = service.watcher and threading.Thread(target=service.watcher.run, args=(stop,), daemon=True)
    if watching:
        watching.start()
    try:
        yield
    finally:
        stop.set()
        service.background.stop()
        if watching:
            watching.join()

"""What is going on at the line that has no result yet. It is kept in memory, and threads may share it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime


@dataclass(frozen=True, eq=False)
class Happening:
    """A `text` for the operator, such as a name or a cause, and `since` when it holds. `rig` is empty if unknown."""

    text: str
    since: datetime
    rig: str = ""


class Activity:
    """The `uploads` under way, the last `refusal` of one, and the serial numbers that were `scanned`, by rig."""

    def __init__(self) -> None:
        self.refusal: Happening | None = None
        self._uploads: set[Happening] = set()
        self._scanned: dict[str, Happening] = {}
        self._lock = threading.Lock()

    @property
    def uploads(self) -> list[Happening]:
        """Those that are being received or judged."""
        with self._lock:
            return list(self._uploads)

    @contextmanager
    def uploading(self) -> Iterator[datetime]:
        """Count an upload as under way during the block, and give the time of its arrival."""
        with self._lock:
            self._uploads.add(upload := Happening("an upload", datetime.now(UTC)))
        try:
            yield upload.since
        finally:
            with self._lock:
                self._uploads.remove(upload)

    def refuse(self, cause: str) -> None:
        """Note that an upload has got no result."""
        self.refusal = Happening(cause, datetime.now(UTC))

    def scan(self, serial: str, rig: str) -> None:
        """Keep a serial number for the next recording of this rig, or of any if that is empty. No serial clears it."""
        with self._lock:
            self._scanned.pop(rig, None)
            if serial:
                self._scanned[rig] = Happening(serial, datetime.now(UTC), rig)

    def scanned(self, rig: str) -> Happening | None:
        """The serial number that waits for a recording of this rig."""
        return self._scanned.get(rig) or self._scanned.get("")

    def take_scan(self, rig: str, arrived: datetime) -> str | None:
        """Give the `scanned` serial number to one recording only, and to none that came before the scan."""
        with self._lock:
            scan = self.scanned(rig)
            return self._scanned.pop(scan.rig).text if scan and scan.since <= arrived else None

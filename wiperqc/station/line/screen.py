"""What the operator's screen says. It shows a verdict only while that is about the latest part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise, takewhile

from wiperqc.inspection.result import PASS
from wiperqc.station.line.activity import Happening
from wiperqc.station.line.intake import Station
from wiperqc.station.line.master import master_check
from wiperqc.station.line.watcher import Watcher
from wiperqc.station.store.database import Database
from wiperqc.station.store.results import MASTER, Result, latest_arrivals, stored_inspection

READY, WAITING, REFUSED, STALLED, MASTER_OK, MASTER_OFF = "ready", "waiting", "refused", "stalled", "master", "check"
_SHOWN, _LONGEST_BURST = 6, 200
_READABLE = timedelta(seconds=2)  # A result that the next one follows sooner has hardly been seen.
_STALE = timedelta(minutes=10)


@dataclass(frozen=True)
class Screen:
    """What to show.

    Attributes
    ----------
    state : str
        A verdict, or one of this module's states.
    title, text : str
        The part or file that it is about, and a sentence.
    result : Result or None
        The result that it is about.
    earlier : list of Result
        The results before that, newest first.
    unseen : list of Result
        Those that did not pass, and may have been pushed aside before anyone saw them.
    behind : list of str
        Files that came before the latest part, and still have no result.
    """

    state: str
    title: str = ""
    text: str = ""
    result: Result | None = None
    earlier: Sequence[Result] = ()
    unseen: Sequence[Result] = ()
    behind: Sequence[str] = ()


def screen_of(db: Database, station: Station, watcher: Watcher | None, busy: Sequence[Happening], rig: str) -> Screen:
    """The screen of one `rig`, or of all. `busy` is what waited before `db` was opened, so nothing falls between."""
    results = latest_arrivals(db, _LONGEST_BURST, rig or None)
    last = _arrived(results[0]) if results else datetime.min.replace(tzinfo=UTC)
    burst = takewhile(lambda pair: _arrived(pair[0]) - _arrived(pair[1]) < _READABLE, pairwise(results))
    unseen = [earlier for _, earlier in burst if _is_rejected(earlier)]
    problems = watcher.problems if watcher else {}
    newer = sorted((each for each in busy if each.since >= last), key=lambda each: each.since)
    behind = [each.text for each in busy if each.since < last]
    scanned, refusal = station.activity.scanned(rig or station.tags.get("rig", "")), station.activity.refusal

    if watcher and watcher.is_stalled:
        screen = Screen(STALLED, text="The watched folder does not answer. Do not release parts.")
    elif unlisted := [text for name, text in problems.items() if all(name != each.text for each in busy)]:
        screen = Screen(STALLED, text=unlisted[0])
    elif newer and newer[-1].text in problems:
        screen = Screen(REFUSED, newer[-1].text, problems[newer[-1].text])
    elif newer:
        name = scanned.text if scanned and scanned.since <= newer[-1].since else newer[-1].text
        screen = Screen(WAITING, name, "Its recording is not judged yet.")
    elif refusal and refusal.since >= (max(last, scanned.since) if scanned else last):
        screen = Screen(REFUSED, text=f"The last recording was not judged: {refusal.text}.")
    elif scanned:
        screen = Screen(WAITING, scanned.text, "Waiting for its recording.")
    elif datetime.now(UTC) - last > _STALE:
        screen = Screen(READY, text="Waiting for a part.")
    else:
        return replace(_of_result(db, results[0]), earlier=results[1 : _SHOWN + 1], unseen=unseen, behind=behind)
    # The next part may have been scanned before the last one's verdict came, so that stays in view.
    unseen = [*filter(_is_rejected, results[:1]), *unseen] if datetime.now(UTC) - last <= _STALE else []
    return replace(screen, earlier=results[:_SHOWN], unseen=unseen, behind=behind)


def _of_result(db: Database, result: Result) -> Screen:
    title = result.serial or result.file
    if result.take == MASTER and result.score is not None:
        check = master_check(db, result)
        return Screen(MASTER_OFF if check.problem else MASTER_OK, title, check.remark, result)
    return Screen(result.verdict, title, stored_inspection(db, result.id).reason or "", result)


def _is_rejected(result: Result) -> bool:
    return result.verdict != PASS and result.take != MASTER


def _arrived(result: Result) -> datetime:
    return datetime.fromisoformat(result.arrived)

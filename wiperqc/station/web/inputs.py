"""What clients send, checked and described for the OpenAPI document."""

from dataclasses import fields
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from wiperqc.labels import tidy_fault_name
from wiperqc.station.store.results import LARGEST_ID
from wiperqc.station.store.review import Answer
from wiperqc.station.store.search import Search

LONGEST_NAME = 200
LONGEST_KIND = 60
LONGEST_NOTE = 2000
_Day = Annotated[date, Field(ge=date(1971, 1, 1), le=date(2999, 12, 31))]


class LineFilters(BaseModel):
    """Which days, group and tags to count."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=LONGEST_NOTE)

    since: _Day | None = Field(None, description="The first day, as 2027-01-31, in the station's time zone.")
    until: _Day | None = Field(None, description="The last day.")
    group: str | None = Field(None, description="Only this group.")
    lot: str | None = Field(None, description="Only this lot.")
    operator: str | None = Field(None, description="Only this operator.")
    rig: str | None = Field(None, description="Only this rig.")

    @model_validator(mode="before")
    @classmethod
    def without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form sends its empty fields too."""
        return {name: value for name, value in given.items() if value != ""}

    @property
    def search(self) -> Search:
        """The same, as the store takes it."""
        return Search(**self.model_dump(include={each.name for each in fields(Search)}))


class YieldFilters(LineFilters):
    """Which parts to count, and what to total them by."""

    by: Literal["day", "lot", "operator", "rig", "group"] = Field(
        "day", description="`day`, `lot`, `operator`, `rig` or `group`."
    )


class Filters(LineFilters):
    """Which results to list."""

    text: str | None = Field(None, description="Any part of the serial number or the file's name, in any case.")
    serial: str | None = Field(None, description="A serial number in any case, or its start and `*`.")
    verdict: Literal["pass", "review", "fail", "invalid"] | None = Field(None, description="Only this verdict.")
    cause: str | None = Field(None, description="Only first takes that did not pass for this cause.")
    alarm: int | None = Field(None, ge=1, le=LARGEST_ID, description="Only those that this alarm concerns.")


class PagedFilters(Filters):
    """Which results to list, and from where on."""

    before: int | None = Field(None, ge=1, le=LARGEST_ID, description="The last `id` of the page before.")


class NewDecision(BaseModel):
    """An expert's answer on one result."""

    model_config = ConfigDict(extra="forbid")

    answer: Answer = Field(description="`good`, `faulty`, `bad_recording`, or `undo` to take back one's own answer.")
    kind: Annotated[str, AfterValidator(tidy_fault_name)] | None = Field(
        None, max_length=LONGEST_KIND, description="The fault's name, such as `squeal`. `other` leaves it without one."
    )
    note: str | None = Field(None, max_length=LONGEST_NOTE, description="Free text. Left out, it stays as it was.")
    expert: str | None = Field(None, max_length=LONGEST_NAME, description="Who decides. Only they can undo it.")
    seen: int | None = Field(
        None,
        ge=0,
        le=LARGEST_ID,
        description="The `id` of the last decision on it that you saw, or 0. A later one gives 409.",
    )


class Scan(BaseModel):
    """A serial number for the next recording."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=LONGEST_NAME)

    serial: str = Field(description="An empty one withdraws the last.")
    rig: str = Field("", description="The rig that the part is on, where there are several.")

"""What clients send, checked and described for the OpenAPI document."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from wiperqc.labels import tidy_fault_name
from wiperqc.station.store.results import LARGEST_ID, Search
from wiperqc.station.store.review import Answer

LONGEST_NAME = 200
LONGEST_KIND = 60
LONGEST_NOTE = 2000
_Day = Annotated[date, Field(ge=date(1971, 1, 1), le=date(2999, 12, 31))]


class Filters(BaseModel):
    """Which results to list."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    serial: str | None = Field(None, description="A serial number in any case, or its start and `*`.")
    verdict: Literal["pass", "review", "fail", "invalid"] | None = Field(None, description="Only this verdict.")
    since: _Day | None = Field(None, description="The first day, as 2027-01-31, in the station's time zone.")
    until: _Day | None = Field(None, description="The last day.")

    @model_validator(mode="before")
    @classmethod
    def without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A form sends its empty fields too."""
        return {name: value for name, value in given.items() if value != ""}

    @property
    def search(self) -> Search:
        """The same, as the store takes it."""
        return Search(self.serial, self.verdict, self.since, self.until)


class PagedFilters(Filters):
    """Which results to list, and from where on."""

    before: int | None = Field(None, ge=1, le=LARGEST_ID, description="The last `id` of the page before.")


class NewDecision(BaseModel):
    """An expert's answer on one result."""

    model_config = ConfigDict(extra="forbid")

    answer: Answer = Field(description="`good`, `faulty`, `bad_recording`, or `undo` to withdraw the answer.")
    kind: Annotated[str, AfterValidator(tidy_fault_name)] | None = Field(
        None, max_length=LONGEST_KIND, description="The fault's name, such as `squeal`. `other` leaves it without one."
    )
    note: str | None = Field(None, max_length=LONGEST_NOTE, description="Free text.")

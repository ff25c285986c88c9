"""The values that a setting may take, as pydantic types. Each description completes the sentence "It must be"."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

_Number = Annotated[float, Field(allow_inf_nan=False)]

Count = Annotated[int, Field(ge=1, description="a whole number from 1 up")]
CountOrZero = Annotated[int, Field(ge=0, description="a whole number from 0 up")]
Positive = Annotated[_Number, Field(gt=0, description="a number above 0")]
PositiveOrNone = Annotated[Positive | None, Field(description="a number above 0, or none")]
NonNegative = Annotated[_Number, Field(ge=0, description="a number from 0 up")]
Proportion = Annotated[_Number, Field(ge=0, le=1, description="a number from 0 to 1")]
Fraction = Annotated[_Number, Field(gt=0, lt=1, description="a number above 0 and below 1")]
Switch = Annotated[bool, Field(description="true or false")]
Widths = Annotated[list[Count] | tuple[Count, ...], Field(description="a list of layer widths such as [64, 64]")]
Seed = Annotated[int | None, Field(ge=0, lt=2**32, description="a whole number from 0 to 4294967295, or none")]

_adapter: Callable[[Any], TypeAdapter] = cache(TypeAdapter)


def is_within(allowed: Any, value: Any) -> bool:
    """Whether `value` is of the type `allowed`. Text is no number, and neither is a switch.

    >>> is_within(Count, np.int64(3)), is_within(Count, 0), is_within(Count, "3"), is_within(Count, True)
    (True, False, False, False)
    """
    try:
        _adapter(allowed).validate_python(_without_numpy(value), strict=True)
    except ValidationError:
        return False
    return True


def out_of_range(settings: Any) -> Iterator[tuple[str, str]]:
    """Each field of the dataclass `settings` that its type does not allow, with words such as "must be 1, not 2"."""
    for field in fields(settings):
        if not is_within(field.type, value := getattr(settings, field.name)):
            wanted = _adapter(field.type).json_schema().get("description", "of another type")
            yield field.name, f"must be {wanted}, not {value!r}"


def _without_numpy(value: Any) -> Any:
    """A grid search passes numpy's numbers, which pydantic's strict mode does not know."""
    if isinstance(value, list | tuple):
        return [_without_numpy(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value

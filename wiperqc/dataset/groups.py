"""Find a group by the name that a user gives. A group is a variant of the part, such as a part number or a speed."""

from collections.abc import Sequence

from wiperqc.errors import WiperQCError

AUTO_GROUP = "auto"


def group_number(groups: Sequence[str], name: str | None) -> int | None:
    """The position of `name` among a model's `groups`, or None if the nearest group is to be taken.

    Case does not count. A model with fewer than two groups needs no name.

    >>> group_number(["Dry", "Wet"], "wet"), group_number(["Dry", "Wet"], "auto"), group_number([], None)
    (1, None, 0)
    """
    keys = [group.casefold() for group in groups]
    if name and (key := name.strip().casefold()) in keys:
        return keys.index(key)
    if len(keys) < 2 and (not name or not keys or name == AUTO_GROUP):
        return 0
    if name == AUTO_GROUP:
        return None
    # A faulty quiet variant can sound like a good loud one, so the group is not guessed unasked.
    cause = f"has no group {name!r}" if name else "needs the group"
    raise WiperQCError(f"the model {cause}; give --group with one of {', '.join(groups)} or {AUTO_GROUP}")

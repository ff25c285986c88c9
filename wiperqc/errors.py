"""The errors that wiperqc raises on purpose. Each message is one line: the file, the cause and the fix."""


class WiperQCError(Exception):
    """Input that wiperqc cannot work with. The message is one line, with the file, the cause and the fix.

    Examples
    --------
    >>> import wiperqc
    >>> try:
    ...     wiperqc.load("missing.wiperqc")
    ... except wiperqc.WiperQCError as error:
    ...     print(error)
    missing.wiperqc: no such model; run `wiperqc train` first, or name one with --model
    """


class InvalidRecording(WiperQCError):
    """A recording that says nothing about the part. Callers put the file's name before the message."""


def as_sentence(message: str) -> str:
    """An error's message with a capital and a full stop."""
    return f"{message[0].upper()}{message[1:]}."

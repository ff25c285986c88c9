"""Find the recordings below a folder, and the labels that its subfolders give them."""

import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from wiperqc.audio.instruments import INSTRUMENT_SUFFIXES, WAVEFORM_ADVICE
from wiperqc.errors import WiperQCError
from wiperqc.labels import label_of

_READABLE = ".wav .wave .bwf .rf64 .w64 .flac .aif .aiff .aifc .caf .mp3 .ogg .oga .opus"
_CONVERTIBLE = ".au .m4a .aac .wma .amr .3gp"  # Found so that they are reported, not passed over.
AUDIO_SUFFIXES = frozenset((*_READABLE.split(), *_CONVERTIBLE.split(), *INSTRUMENT_SUFFIXES))
_DCASE_NAME = re.compile(
    r"(?P<id>normal|anomaly)_id_\d+_\d+\.|section_\d+_\w+_(?:train|test)_(?P<section>normal|anomaly)_"
)


@dataclass(frozen=True)
class Listing:
    """`names` are relative to `folder`, with forward slashes. `skipped` counts the files that are not audio."""

    folder: Path
    names: list[str]
    skipped: int

    def stated_label(self, name: str) -> str | None:
        """That of the nearest enclosing folder that has one, the listed folder included, or else of a DCASE name."""
        folders = (Path(os.path.abspath(self.folder)).name, *PurePosixPath(name).parts[:-1])  # noqa: PTH100
        words = (found["id"] or found["section"] for found in [_DCASE_NAME.match(PurePosixPath(name).name)] if found)
        return next(filter(None, map(label_of, (*reversed(folders), *words))), None)


def is_audio(name: str) -> bool:
    """Hidden files are not, since macOS leaves a `._x.wav` beside each `x.wav`."""
    return not name.startswith(".") and os.path.splitext(name)[1].lower() in AUDIO_SUFFIXES  # noqa: PTH122


def list_recordings(source: Path) -> Listing:
    """The recordings below a folder, or the one that `source` is. Raise if there are none."""
    if source.is_file():
        return Listing(source.parent, [source.name], 0)
    if not source.is_dir():
        raise WiperQCError(f"{source}: no such file or folder; name a folder of recordings")
    root, names, skipped, visited = source.resolve(), [], 0, set()
    for folder, subfolders, files in os.walk(source, onerror=_refuse_folder, followlinks=True):
        real = Path(folder).resolve()
        subfolders[:] = sorted(name for name in subfolders if real not in visited and _is_listed(real / name, root))
        if real not in visited:
            prefix = "".join(f"{part}/" for part in Path(folder).relative_to(source).parts)
            found = [prefix + name for name in files if is_audio(name)]
            names += found
            skipped += len(files) - len(found)
        visited.add(real)
    if not names:
        advice = f". {WAVEFORM_ADVICE}" if any(source.rglob("*.csv")) or any(source.rglob("*.txt")) else ""
        raise WiperQCError(f"{source}: no audio among its {skipped} file(s); put WAV or FLAC recordings there{advice}")
    return Listing(source, sorted(names), skipped)


def _is_listed(folder: Path, root: Path) -> bool:
    """A link to a folder below the root is not, so that its recordings keep the label of their real place."""
    return not folder.name.startswith(".") and not (folder.is_symlink() and folder.resolve().is_relative_to(root))


def _refuse_folder(error: OSError) -> None:
    raise WiperQCError(f"{error.filename}: cannot be listed ({error.strerror}); check its permissions") from error

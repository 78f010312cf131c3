"""Finds the file of an experiment that a journal knows only by name."""

import os
import re
from contextlib import suppress
from pathlib import Path

_READ_BYTES = 1 << 20
# A section that only an experiment has, as a mapping. In a saved report, "arms" is a list.
_EXPERIMENT_SECTION = re.compile(rb"""\b(?:arms|calibrate)["']?\s*:(?!\s*[\["])""")
_USUAL_SUFFIXES = (".yaml", ".yml", ".json")


def file_named(folder: Path, name: str) -> Path | None:
    """An experiment's file may have any suffix, and its cases may well share its name."""
    for path in _files_in(folder):
        if path.stem == name and is_experiment(path):
            return path
    return None


def experiments_in(folder: Path) -> list[Path]:
    usual = [path for path in _files_in(folder) if path.suffix.lower() in _USUAL_SUFFIXES]
    return list(filter(is_experiment, usual))


def path_from(journal: Path, file: Path) -> str | None:
    """How a run records its file, so that the two can be moved together."""
    try:
        return Path(os.path.relpath(file.resolve(), journal.resolve())).as_posix()
    except ValueError:  # They are on different drives.
        return None


def shown(path: Path) -> str:
    """As the user would type it here."""
    with suppress(ValueError):
        return str(Path(os.path.abspath(path)).relative_to(Path.cwd()))
    return os.path.abspath(path)


def _files_in(folder: Path) -> list[Path]:
    try:
        return sorted(Path(entry) for entry in os.scandir(folder) if entry.is_file())
    except OSError:
        return []


def is_experiment(path: Path) -> bool:
    # Such as x.bak, which is a copy that nobody runs.
    if path.suffix.lower() in (".bak", ".old", ".orig") or path.name.endswith("~"):
        return False
    try:
        with path.open("rb") as file:
            ends = file.read(_READ_BYTES)
            # The arms may follow a long list of cases.
            file.seek(max(len(ends), path.stat().st_size - _READ_BYTES))
            ends += file.read(_READ_BYTES)
    except OSError:
        return False
    # Without its zero bytes, UTF-16 reads as ASCII.
    return _EXPERIMENT_SECTION.search(ends.replace(b"\0", b"")) is not None

"""Where an experiment's journal is."""

import os
from pathlib import Path

from ...journal import store
from ..errors import InputError

HOME = ".evalledger"
_REHEARSAL = ".simulated"
StrPath = str | os.PathLike[str]


def journal_for(file: Path, journal: StrPath | None = None, simulate: bool = False) -> Path:
    if journal is not None:
        return Path(journal)
    return file.parent / HOME / (file.stem + (_REHEARSAL if simulate else ""))


def find_journal(target: StrPath, journal: StrPath | None = None) -> Path:
    """`target` is an experiment file, which need not exist any more, or a journal folder."""
    path = Path(target)
    folder = path if path.is_dir() and journal is None else journal_for(path, journal)
    if store.exists(folder):
        return folder
    if path.is_dir():
        raise InputError(
            f"{folder}: this folder is not a journal. `evalledger list {path}` shows those in it."
        )
    if not path.exists():
        raise InputError(f"{path}: there is no such file or journal.")
    rehearsed = journal_for(path, simulate=True)
    hint = f" Its rehearsal is {rehearsed}." if store.exists(rehearsed) else ""
    raise InputError(
        f"{path} has not been run: there is no journal at {folder}. Use `evalledger run {path}`.{hint}"
    )


def journals_under(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, _ in os.walk(folder):
        if store.exists(Path(parent)):
            found.append(Path(parent))
        folders[:] = sorted(
            n for n in folders if n == HOME or not (n.startswith(".") or n == "node_modules")
        )
    return found

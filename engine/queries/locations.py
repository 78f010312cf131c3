"""Where an experiment's journal is."""

import os
from pathlib import Path

from ...journal import store
from ..errors import InputError

StrPath = str | os.PathLike[str]

_JOURNALS_FOLDER = ".evalledger"
"""Beside the experiment file."""
_REHEARSAL_SUFFIX = ".simulated"


def journal_for(file: Path, journal: StrPath | None = None, simulate: bool = False) -> Path:
    """Where the journal of an experiment file belongs, unless the user has named a `journal`."""
    if journal is not None:
        return Path(journal)
    name = file.stem + _REHEARSAL_SUFFIX if simulate else file.stem
    return file.parent / _JOURNALS_FOLDER / name


def find_journal(target: StrPath, journal: StrPath | None = None) -> Path:
    """`target` is an experiment file, which need not exist any more, or a journal folder."""
    path = Path(target)
    names_a_journal = path.is_dir() and journal is None
    folder = path if names_a_journal else journal_for(path, journal)
    if not store.exists(folder):
        raise InputError(_why_no_journal(path, folder))
    return folder


def _why_no_journal(target: Path, folder: Path) -> str:
    if target.is_dir():
        return (
            f"{folder}: this folder is not a journal. `evalledger list {target}` shows those in it."
        )
    if not target.exists():
        return f"{target}: there is no such file or journal."
    message = (
        f"{target} has not been run: there is no journal at {folder}. "
        f"Use `evalledger run {target}`."
    )
    rehearsal = journal_for(target, simulate=True)
    if store.exists(rehearsal):
        message += f" Its rehearsal is {rehearsal}."
    return message


def journals_under(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, subfolders, _ in os.walk(folder):
        if store.exists(Path(parent)):
            found.append(Path(parent))
        # The walk goes on into whatever is left in this list, in its order.
        subfolders[:] = sorted(filter(_may_hold_journals, subfolders))
    return found


def _may_hold_journals(folder_name: str) -> bool:
    """Folders such as `.git`, `.venv` and `node_modules` are large, and not the user's own."""
    if folder_name == _JOURNALS_FOLDER:
        return True
    return not folder_name.startswith(".") and folder_name != "node_modules"

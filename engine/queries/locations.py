"""Finding journals."""

import os
from pathlib import Path

from ...journal import store
from ..errors import InputError
from .budgets import budget_named
from .folders import StrPath, journal_for
from .searching import journals_under

__all__ = ["StrPath", "find_any_journal", "find_journal", "journal_for", "journals_under"]

_LONGEST_FIRST_EVENT = 4096


def find_journal(target: StrPath, journal: StrPath | None = None) -> Path:
    """`target` is an experiment file, which need not exist any more, or a journal folder."""
    path = Path(target)
    names_a_journal = path.is_dir() and journal is None
    folder = path if names_a_journal else journal_for(path, journal)
    if not store.exists(folder):
        raise InputError(_why_no_journal(path, folder))
    return folder


def find_any_journal(target: Path, journal: Path | None = None) -> Path:
    """For the commands that also work on a shared budget."""
    place = budget_named(target) if journal is None and not target.is_dir() else None
    if place is None:
        return find_journal(target, journal)
    if not store.exists(place.folder):
        raise InputError(f"{target}: no run has used this budget, so it has no journal.")
    return place.folder


def _is_blank(file: Path) -> bool:
    """Apart from comments."""
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as lines:
            return all(line.isspace() or line.lstrip().startswith("#") for line in lines)
    except OSError:
        return False


def _why_no_journal(target: Path, folder: Path) -> str:
    if budget_named(target):
        return (
            f"{target}: this is a shared budget, and not an experiment. "
            "status, spend, settle, log, verify and export work on it."
        )
    if target.is_dir():
        return (
            f"{folder}: this folder is not a journal. `evalledger list {target}` shows those in it."
        )
    if not target.exists():
        return f"{target}: there is no such file or journal."
    if _is_export(target):
        return (
            f"{target}: this is an export. Make a journal of it with "
            f"`evalledger import {target} FOLDER`, and give that folder."
        )
    if target.is_file() and _is_blank(target):
        return (
            f"{target}: this file is empty. A shared budget's must read like  "
            "budget: {usd: 500, per: month}  and `evalledger init` writes an experiment."
        )
    message = f"{target} has not been run: there is no journal at {folder}."
    if folder == journal_for(target) and (hints := _about_orphans(target)):
        return "\n".join([message, *hints])
    message += f" Use `evalledger run {target}`."
    rehearsal = journal_for(target, simulate=True)
    if store.exists(rehearsal):
        message += f" Its rehearsal is {rehearsal}."
    return message


def _is_export(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return b'"journal_created"' in file.readline(_LONGEST_FIRST_EVENT)


def _about_orphans(file: Path) -> list[str]:
    from .orphans import Traits, journals_without_files, orphan_notices

    folders = journals_without_files(file)
    traits = Traits.of_file(file) if folders else None
    if traits is None:
        return []
    return [notice.message for notice in orphan_notices(file, folders, traits)]

"""Finding journals."""

from pathlib import Path

from ...journal import store
from ..errors import InputError
from .folders import StrPath, journal_for
from .searching import journals_under

__all__ = ["StrPath", "find_journal", "journal_for", "journals_under"]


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
    message = f"{target} has not been run: there is no journal at {folder}."
    if folder == journal_for(target) and (hints := _about_orphans(target)):
        return "\n".join([message, *hints])
    message += f" Use `evalledger run {target}`."
    rehearsal = journal_for(target, simulate=True)
    if store.exists(rehearsal):
        message += f" Its rehearsal is {rehearsal}."
    return message


def _about_orphans(file: Path) -> list[str]:
    from .orphans import Traits, journals_without_files, orphan_notices

    folders = journals_without_files(file)
    traits = Traits.of_file(file) if folders else None
    if traits is None:
        return []
    return [notice.message for notice in orphan_notices(file, folders, traits)]

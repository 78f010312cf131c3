"""Where the journal of an experiment file belongs."""

import os
from pathlib import Path

StrPath = str | os.PathLike[str]

JOURNALS_FOLDER = ".evalledger"
"""Beside the experiment file."""
_REHEARSAL_SUFFIX = ".simulated"
BUDGET_SUFFIX = ".budget"


def journal_for(file: Path, journal: StrPath | None = None, simulate: bool = False) -> Path:
    """Its usual place, unless the user has named a `journal`."""
    if journal is not None:
        return Path(journal)
    name = file.stem + _REHEARSAL_SUFFIX if simulate else file.stem
    return file.parent / JOURNALS_FOLDER / name


def budget_journal_for(file: Path) -> Path:
    """Beside the file itself, whatever links lead to it."""
    file = file.resolve()
    return file.parent / JOURNALS_FOLDER / (file.stem + BUDGET_SUFFIX)


def is_rehearsal(journal: Path) -> bool:
    return journal.name.endswith(_REHEARSAL_SUFFIX)

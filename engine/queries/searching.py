"""Searching a folder for journals."""

import os
from collections import deque
from pathlib import Path

from ...journal import store
from ...journal.blocks import DATA_FILE
from .folders import JOURNALS_FOLDER

_FOREIGN_FOLDERS = frozenset(
    {
        *(".git", ".hg", ".svn", "node_modules", ".venv", "site-packages", ".tox", ".nox"),
        *("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
    }
)
"""They are large, and tools' own. Of a virtual environment, all that is large is site-packages."""


def journals_under(folder: Path, unreadable: list[str] | None = None) -> list[Path]:
    """Each once, however many links lead to it. `unreadable` gains what could not be searched."""
    search = _Search(folder)
    if unreadable is not None:
        unreadable += search.unreadable
    return sorted(search.journals)


class _Search:
    def __init__(self, top: Path) -> None:
        self.journals: list[Path] = []
        self.unreadable: list[str] = []
        # A link to a folder above the top would bring in all of the top's neighbours.
        self._seen = set(top.resolve().parents)
        # Links wait until last, so that a journal goes by its own path if it has one here.
        self._links: deque[Path] = deque()
        self._visit(top)
        while self._links:
            self._follow(self._links.popleft())

    def _follow(self, link: Path) -> None:
        if os.path.isdir(link):
            self._visit_unless_foreign(link)
            return
        try:
            link.stat()
        except OSError as error:
            is_for_journals = JOURNALS_FOLDER in (link.name, link.parent.name)
            if is_for_journals or isinstance(error, PermissionError):
                self.unreadable.append(f"{link}: this link cannot be followed: {error.strerror}.")

    def _visit_unless_foreign(self, folder: Path) -> None:
        if folder.name not in _FOREIGN_FOLDERS or os.path.exists(folder / DATA_FILE):
            self._visit(folder)

    def _visit(self, folder: Path) -> None:
        real = folder.resolve()
        if real in self._seen:
            return
        self._seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            if store.exists(folder):
                self.journals.append(folder)
        except FileNotFoundError:
            return  # Another program has just removed it.
        except OSError as error:
            self.unreadable.append(f"{folder}: this folder cannot be read: {error.strerror}.")
            return
        for entry in entries:
            if entry.is_symlink():
                self._links.append(folder / entry.name)
            elif entry.is_dir():
                self._visit_unless_foreign(folder / entry.name)

"""What is asked of one table, and what its reader has to say besides the rows."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal

from ....projections.formatting import Notice, cut_to_fit
from ...errors import InputError
from ..names import fold
from .kept_text import KeptText

_MOST_LINES_LISTED = 30
_MOST_CHARACTERS_SHOWN = 60


class LayoutError(InputError):
    """The file cannot be read without the key `columns` or `rows`, or that key does not fit it.

    Only cases have those keys, so it is the caller that names them.
    """

    def __init__(self, key: Literal["columns", "rows"], message: str, example: str = "") -> None:
        """`example` is a value for the key, as YAML, if the file suggests one."""
        super().__init__(message)
        self.key = key
        self.example = example


class Reading:
    def __init__(
        self,
        path: Path,
        needed: Collection[str] = (),
        optional: Collection[str] = (),
        *,
        of_cases: bool = False,
        columns: Sequence[str] | None = None,
        rows: str | None = None,
    ) -> None:
        self.path = path
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        self.needed = needed
        self.known = {fold(name): name for name in (*optional, *needed)}
        """The names of the columns that the caller can use, by their folded form."""
        self.folded_needed = {fold(name) for name in needed}
        self.of_cases = of_cases
        """Whether rows are cases or labels, and so are kept in doubt. Others are spending."""
        self.columns = columns
        self.rows = rows
        self.notices: list[Notice] = []
        self.kept_text = KeptText()

    def warn(self, code: str, message: str) -> None:
        self.notices.append(Notice(code, message))

    def count_needed(self, names: Iterable[str]) -> int:
        return len(self.folded_needed.intersection(map(fold, names)))

    def count_known(self, names: Iterable[str]) -> int:
        return len(self.known.keys() & map(fold, names))


def lines_named(lines: Sequence[int]) -> str:
    """Such as `line 3`, or `lines 1, 2 and 4`."""
    *others, last = map(str, lines[:_MOST_LINES_LISTED])
    if not others:
        return f"line {last}"
    if len(lines) > _MOST_LINES_LISTED:
        return f"lines {', '.join(others)}, {last} and {len(lines) - _MOST_LINES_LISTED:,} more"
    return f"lines {', '.join(others)} and {last}"


def shown(cells: Iterable[str]) -> str:
    """The start of a row, for a message."""
    text = " ".join(", ".join(cell for cell in cells if cell.strip()).split())
    return f'"{cut_to_fit(text, _MOST_CHARACTERS_SHOWN)}"'

"""A page as lines and tables of plain text, which the terminal, Markdown and HTML each lay out."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "title", "quiet", "good", "bad", "warn"]


class Line(Struct, frozen=True):
    text: str = ""
    tone: Tone = "plain"
    lead: str = ""
    """A word before the text. With one, only the lead takes the tone."""
    indent: int = 0


class Table(Struct, frozen=True):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()
    """Columns to align to the right."""


Block = Line | Table
GAP = Line()

"""Paragraphs and tables of plain text, which the terminal, Markdown and HTML each lay out.

Their text may be a user's, and is not escaped. Each layout makes it harmless in its own way.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "title", "quiet", "good", "bad", "warn"]


class Paragraph(Struct, frozen=True):
    text: str = ""
    tone: Tone = "plain"
    lead: str = ""
    """A word before the text. With one, only the lead takes the tone."""
    indent: int = 0


class TextTable(Struct, frozen=True):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()
    """The indexes of the columns that hold numbers, which are aligned right and never broken."""
    names: int | None = None
    """The index of a column of names. In a terminal, one that is too long gets a line to itself."""


class SideBySide(Struct, frozen=True):
    """Where there is no room for both, the left goes above the right."""

    left: Sequence[Paragraph]
    right: Sequence[Paragraph]


Block = Paragraph | TextTable | SideBySide
GAP = Paragraph()

"""Blocks as Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterable, Sequence

from ..output import inert
from .blocks import Block, Line, Table

_MARKUP = re.compile(r"[\\`*_\[\]|~$#!]")
_ENTITIES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    "@": "@\u200b",
    "://": ":\u200b//",
    "www.": "www\u200b.",
}


def markdown(blocks: Sequence[Block]) -> str:
    """The first block is the title."""
    parts = [_line(block) if isinstance(block, Line) else _table(block) for block in blocks]
    return "## " + "\n\n".join(filter(None, parts)) + "\n"


def _text(text: str) -> str:
    """A zero-width space keeps a host from making a mention or a link of it."""
    text = _MARKUP.sub(r"\\\g<0>", " ".join(inert(text).split()))
    for active, harmless in _ENTITIES.items():
        text = text.replace(active, harmless)
    return re.sub(r"^(\d*)([-+=.)])(?=\s|$|[-=])", r"\1\\\2", text)


def _line(line: Line) -> str:
    return (f"**{_text(line.lead)}** " if line.lead.strip() else "") + _text(line.text)


def _table(table: Table) -> str:
    def row(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ["---:" if column in table.numeric else "---" for column in range(len(table.header))]
    return "\n".join(
        [
            row(map(_text, table.header)),
            row(rule),
            *(row(map(_text, cells)) for cells in table.rows),
        ]
    )

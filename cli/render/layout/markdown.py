"""Blocks as Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterable, Sequence

from ...output import inert
from .blocks import Block, Paragraph, SideBySide, TextTable

# The characters that are markup wherever they stand.
_MARKUP = re.compile(r"[\\`*_\[\]|~$#!]")

# What is markup only at the start of a line: a list's marker, a rule or a heading's underline.
_LINE_MARKUP = re.compile(
    r"""
    ^(\d*)          # the number of an ordered list, if any
    ([-+=.)])       # the character to escape
    (?=\s|$|[-=])
    """,
    re.VERBOSE,
)

_REPLACEMENTS = {
    # The ampersand goes first, since the next two bring in more.
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    # A zero-width space keeps a host from making a mention or a link.
    "@": "@\u200b",
    "://": ":\u200b//",
    "www.": "www\u200b.",
}


def markdown(blocks: Sequence[Block]) -> str:
    """The first block is the title."""
    parts = [_block(block) for block in blocks]
    return "## " + "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Paragraph):
        return _paragraph(block)
    if isinstance(block, SideBySide):
        return "\n\n".join(map(_paragraph, [*block.left, *block.right]))
    return _table(block)


def _paragraph(paragraph: Paragraph) -> str:
    text = _escaped(paragraph.text)
    if paragraph.lead.strip():
        return f"**{_escaped(paragraph.lead)}** {text}"
    return text


def _table(table: TextTable) -> str:
    columns = range(len(table.header))
    alignments = ["---:" if column in table.numeric else "---" for column in columns]
    lines = [_row(map(_escaped, table.header)), _row(alignments)]
    lines += [_row(map(_escaped, cells)) for cells in table.rows]
    return "\n".join(lines)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escaped(text: str) -> str:
    """On one line, since a line break would end a table's row."""
    text = " ".join(inert(text).split())
    text = _MARKUP.sub(r"\\\g<0>", text)
    for active, harmless in _REPLACEMENTS.items():
        text = text.replace(active, harmless)
    return _LINE_MARKUP.sub(r"\1\\\2", text)

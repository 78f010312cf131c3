"""JSON Lines out and in: the form of a journal that can move between machines."""

import mmap
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import chain
from .blocks import DATA_FILE
from .errors import JournalError
from .events import Record
from .store import Journal, Writer

_LINE_START = re.compile(rb'\{"hash":"[0-9a-f]{64}","position":(\d{1,12}),')


def export(journal: Journal) -> Iterator[bytes]:
    """Every line. The whole chain is checked first, so that damage never leaves half an export."""
    length = sum(1 for _ in journal.records())
    for _, line in zip(range(length), journal.lines(), strict=False):
        yield line


def import_lines(source: Path, lines: Iterable[bytes], folder: Path) -> Record:
    """Make a new journal of exported lines, and return its last record."""
    kept = [line for raw in lines if (line := raw.strip().removeprefix(b"\xef\xbb\xbf"))]
    try:
        head = max(chain.check(kept, source), key=lambda record: record.position)
    except chain.BrokenChainError as error:
        raise JournalError(f"{source}: this is not an intact export: {error}. Nothing was imported.") from None
    Writer(folder, kept).close()
    return head


def salvage(folder: Path) -> Iterator[bytes]:
    """The longest intact run of events from the first.

    It searches the file's bytes and does not use LMDB, whose index may be the part that was lost.
    """
    data = folder / DATA_FILE
    if not data.exists() or not data.stat().st_size:
        return
    with data.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:

        def line_at(offset: int) -> bytes:
            return content[offset : content.find(b"\n", offset)]

        offsets: defaultdict[int, list[int]] = defaultdict(list)
        for found in _LINE_START.finditer(content):
            offsets[int(found[1])].append(found.start())

        # A commit that a crash cut short can leave a second line for a position, so follow every fork.
        came_from: dict[bytes, tuple[bytes, int]] = {}
        heads, position = [chain.GENESIS], 1
        while following := {
            line[chain.HASH]: (head, offset)
            for offset in offsets[position]
            for line in [line_at(offset)]
            for head in heads
            if chain.link(head, line) == line[chain.HASH]
        }:
            came_from |= following
            heads, position = list(following), position + 1

        path: list[int] = []
        head = heads[0]
        while head != chain.GENESIS:
            head, offset = came_from[head]
            path.append(offset)
        yield from map(line_at, reversed(path))

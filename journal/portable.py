"""JSON Lines out and in: the form of a journal that can move between machines."""

import itertools
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path

import zstandard

from . import chain
from .blocks import DATA_FILE, unpack
from .errors import JournalError
from .events import Record
from .store import Journal, Writer

_LINE_START = re.compile(rb'\{"hash":"[0-9a-f]{64}","position":(\d{1,12}),')


def export(journal: Journal) -> Iterator[bytes]:
    """Every line. The whole chain is checked first, so that damage never leaves half an export."""
    length = sum(1 for _ in journal.records())
    yield from itertools.islice(itertools.chain.from_iterable(journal.blocks()), length)


def import_lines(source: Path, lines: Iterable[bytes], folder: Path) -> Record:
    """Make a new journal of exported lines, and return its last record."""
    kept = [line for raw in lines if (line := raw.strip())]
    try:
        # One line at a time, so that a large export is never all decoded at once.
        head = deque(chain.check(([line] for line in kept), source), maxlen=1)[0][0]
    except chain.BrokenChainError as error:
        raise JournalError(
            f"{source}: this is not an intact export: {error}. Nothing was imported."
        ) from None
    Writer(folder, kept).close()
    return head


def salvage(folder: Path) -> list[bytes]:
    """The longest intact run of events from the first.

    It searches the file's bytes for blocks and does not use LMDB, whose index may be the part that was lost.
    """
    data = folder / DATA_FILE
    if not data.exists():
        return []
    content = memoryview(data.read_bytes())
    found: defaultdict[int, set[bytes]] = defaultdict(set)
    for frame in re.finditer(re.escape(zstandard.FRAME_HEADER), content):
        for line in unpack(content[frame.start() :]):
            if start := _LINE_START.match(line):
                found[int(start[1])].add(line)

    # A commit that a crash cut short can leave a second line for a position, so follow every fork.
    came_from: dict[bytes, tuple[bytes, bytes]] = {}
    heads, position = [chain.GENESIS], 1
    while following := {
        line[chain.HASH]: (head, line)
        for line in sorted(found[position])
        for head in heads
        if chain.follows(head, line)
    }:
        came_from |= following
        heads, position = list(following), position + 1

    lines: list[bytes] = []
    head = heads[0]
    while head != chain.GENESIS:
        head, line = came_from[head]
        lines.append(line)
    return lines[::-1]

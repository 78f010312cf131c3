"""JSON Lines out and in: the form of a journal that can move between machines.

An export is the stored lines, byte for byte, so it has the same hashes as its journal.

Salvage makes an export of a damaged journal. It does not use LMDB, whose index may be the part that
was lost. It searches the file's bytes for the start of a Zstandard frame, and unpacks every frame
whose checksum holds. That gives lines in no order, some of them from pages that LMDB had freed or
never committed. The chain sorts them out: from the first position on, a line is kept only if its
hash follows from one kept at the position before. What comes out is always an intact start of a
chain, and it ends at the first gap, since nothing after a gap can be vouched for.
"""

import itertools
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import chain
from .blocks import DATA_FILE, unpack
from .errors import JournalError
from .events import Record
from .frames import FRAME_START
from .store import Journal, Writer

# How every sealed line begins. The group is its position.
_LINE_START = re.compile(rb'\{"hash":"[0-9a-f]{64}","position":(\d{1,12}),')


def export(journal: Journal) -> Iterator[bytes]:
    """Every line. The whole chain is checked first, so that damage never leaves half an export."""
    length = sum(1 for _ in journal.records())
    lines = itertools.chain.from_iterable(journal.blocks())
    # A run may have written more since the check.
    yield from itertools.islice(lines, length)


def import_lines(source: Path, lines: Iterable[bytes], folder: Path) -> Record:
    """Make a new journal of exported lines, and return its last record."""
    kept = [line.strip() for line in lines if line.strip()]
    # One line to a block, so that a large export is never all decoded at once.
    checked = chain.check(([line] for line in kept), source)
    try:
        last_block = deque(checked, maxlen=1).pop()
    except chain.BrokenChainError as error:
        raise JournalError(
            f"{source}: this is not an intact export: {error}. Nothing was imported."
        ) from None
    Writer(folder, kept).close()
    return last_block[-1]


def salvage(folder: Path) -> list[bytes]:
    """The longest intact run of lines from the first."""
    data = folder / DATA_FILE
    if not data.exists():
        return []
    return _longest_chain(_lines_by_position(data.read_bytes()))


def _lines_by_position(content: bytes) -> dict[int, set[bytes]]:
    view = memoryview(content)
    found: defaultdict[int, set[bytes]] = defaultdict(set)
    for frame in re.finditer(re.escape(FRAME_START), view):
        for line in unpack(view[frame.start() :]):
            if start := _LINE_START.match(line):
                found[int(start[1])].add(line)
    return found


def _longest_chain(lines_at: dict[int, set[bytes]]) -> list[bytes]:
    # A commit that a crash cut short can leave a second line for a position, so follow every fork.
    came_from: dict[bytes, tuple[bytes, bytes]] = {}
    heads = [chain.GENESIS]
    for position in itertools.count(1):
        next_heads: list[bytes] = []
        # Sorted, so that the choice between forks of equal length is always the same.
        for line in sorted(lines_at.get(position, ())):
            for head in heads:
                if chain.follows(head, line):
                    came_from[line[chain.HASH]] = (head, line)
                    next_heads.append(line[chain.HASH])
        if not next_heads:
            break
        heads = next_heads

    lines: list[bytes] = []
    head = heads[0]
    while head != chain.GENESIS:
        head, line = came_from[head]
        lines.append(line)
    lines.reverse()
    return lines

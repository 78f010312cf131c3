"""The ledger's entries by attempt, in the order that they started. It is read as a dict is.

As objects, an entry and its parts take about 900 bytes. So all but the latest few thousand are
packed into pages, where each takes about 60. A page is a compressed line of JSON for each entry.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, ValuesView
from functools import lru_cache
from itertools import chain, compress, islice
from typing import Self, TypeVar

import msgspec
from msgspec import Struct

from ...journal import frames
from .entry import Entry

Item = TypeVar("Item")

_PER_PAGE = 32
"""Few, since a whole page is decompressed to find one entry."""
_LEFT_UNPACKED = 2048
"""At the least. Nearly every change is to one of these."""

_encode_lines = msgspec.json.Encoder().encode_lines
_decoder = msgspec.json.Decoder(Entry)


class Entries(Struct):
    pages: list[bytes] = []
    page_starts: list[int] = []
    """The attempt that each page began with."""
    irregular_pages: list[bool] = []
    """Whether each page holds an irregular entry."""
    packed: int = 0
    """How many entries the pages hold."""
    recent: dict[int, Entry] = {}
    """Those after the last page."""

    @classmethod
    def of(cls, in_order: Iterable[Entry]) -> Self:
        entries = cls()
        for entry in in_order:
            entries.add(entry)
        return entries

    def add(self, entry: Entry) -> None:
        """It must have started after all the others."""
        self.recent[entry.attempt] = entry
        if len(self.recent) % _LEFT_UNPACKED == 0:
            self._pack_oldest()

    def get(self, attempt: int) -> Entry | None:
        return self.recent.get(attempt) or self._find_packed(attempt)

    def __getitem__(self, attempt: int) -> Entry:
        entry = self.recent.get(attempt) or self._find_packed(attempt)
        if entry is None:
            raise KeyError(attempt)
        return entry

    def __setitem__(self, attempt: int, entry: Entry) -> None:
        """Takes the place of the attempt's entry, which must exist."""
        if attempt in self.recent:
            self.recent[attempt] = entry
        else:
            self._rewrite(attempt, [entry])

    def __delitem__(self, attempt: int) -> None:
        if attempt in self.recent:
            del self.recent[attempt]
        else:
            self._rewrite(attempt, [])
            self.packed -= 1

    def __contains__(self, attempt: int) -> bool:
        return self.get(attempt) is not None

    def __len__(self) -> int:
        return self.packed + len(self.recent)

    def __iter__(self) -> Iterator[int]:
        return (entry.attempt for entry in self.values())

    def items(self) -> Iterator[tuple[int, Entry]]:
        return ((entry.attempt, entry) for entry in self.values())

    def values(self) -> "_InOrder":
        return _InOrder(self)

    def irregular(self) -> Iterator[Entry]:
        """In order. Pages that hold none are not unpacked."""
        packed = chain.from_iterable(map(_unpack, compress(self.pages, self.irregular_pages)))
        return (entry for entry in chain(packed, self.recent.values()) if entry.is_irregular)

    def _pack_oldest(self) -> None:
        oldest = list(self.recent.values())[:-_LEFT_UNPACKED]
        for start in range(0, len(oldest), _PER_PAGE):
            page = oldest[start : start + _PER_PAGE]
            if all(entry.outcome == "open" for entry in page):
                return  # They are a batch's, and each result would rewrite the page.
            self.pages.append(_pack(page))
            self.page_starts.append(page[0].attempt)
            self.irregular_pages.append(any(entry.is_irregular for entry in page))
            self.packed += len(page)
            for entry in page:
                del self.recent[entry.attempt]

    def _find_packed(self, attempt: int) -> Entry | None:
        number = bisect_right(self.page_starts, attempt) - 1
        if number < 0:
            return None
        lines = _lines_of(self.pages[number])
        # An entry's line is an array that begins with its attempt.
        start = lines.find(b"\n[%d," % attempt)
        if start < 0:
            return None
        return _decoder.decode(lines[start : lines.index(b"\n", start + 1)])

    def _rewrite(self, attempt: int, in_its_place: list[Entry]) -> None:
        old = self[attempt]
        number = bisect_right(self.page_starts, attempt) - 1
        page = _unpack(self.pages[number])
        index = page.index(old)
        page[index : index + 1] = in_its_place
        self.pages[number] = _pack(page)
        self.irregular_pages[number] = any(entry.is_irregular for entry in page)


def in_portions(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """For work that goes over entries many times, with each unpacked once and few held at once."""
    return portions(entries, _LEFT_UNPACKED)


def portions(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    left = iter(items)
    while portion := list(islice(left, size)):
        yield portion


class _InOrder(ValuesView[Entry]):
    """Each pass unpacks a page at a time."""

    def __init__(self, entries: Entries) -> None:
        self._entries = entries

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Entry]:
        packed = chain.from_iterable(map(_unpack, self._entries.pages))
        return chain(packed, self._entries.recent.values())

    def __reversed__(self) -> Iterator[Entry]:
        yield from reversed(self._entries.recent.values())
        for page in reversed(self._entries.pages):
            yield from reversed(_unpack(page))


def _pack(page: list[Entry]) -> bytes:
    return frames.compress(b"\n" + _encode_lines(page))


def _unpack(page: bytes) -> list[Entry]:
    return _decoder.decode_lines(_lines_of(page))


# Entries are mostly asked for near the last ones that were.
@lru_cache(maxsize=64)
def _lines_of(page: bytes) -> bytes:
    lines = frames.decompress(page)
    assert lines is not None
    return lines

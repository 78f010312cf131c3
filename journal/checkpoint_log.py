"""A checkpoint that is added to, because it is too long to be written again each time.

It is a row of segments, each of them:

    length    of the content
    mark      a position and its hash
    content
    CRC-32    carried on from that of the segment before, and at first from the code's version

So the segments up to the first that is damaged are whole, and follow one another. Only the
journal's writer changes the file.
"""

import os
import struct
from pathlib import Path
from zlib import crc32

from .checkpoint_files import can_write, open_privately, path_of
from .events import Mark

_HEAD = struct.Struct("<QQ32s")
_CRC = struct.Struct("<Q")


class CheckpointLog:
    def __init__(self, folder: Path, name: str, code: str) -> None:
        self._path = path_of(folder, name)
        self._first_crc = crc32(f"{name} {code}".encode())
        self.start_afresh()

    def start_afresh(self) -> None:
        self.mark: Mark | None = None
        """Of the last segment."""
        self._crc = self._first_crc
        self._length = 0
        self._has_failed = False

    def read(self) -> list[memoryview]:
        """The contents of the whole segments. The next one will be added after those."""
        self.start_afresh()
        try:
            data = memoryview(self._path.read_bytes())
        except OSError:
            return []
        contents: list[memoryview] = []
        while self._length + _HEAD.size <= len(data):
            size, position, own_hash = _HEAD.unpack_from(data, self._length)
            end = self._length + _HEAD.size + size
            crc = crc32(data[self._length : end], self._crc)
            if bytes(data[end : end + _CRC.size]) != _CRC.pack(crc):
                break
            contents.append(data[end - size : end])
            self.mark = Mark(position, own_hash.hex())
            self._crc = crc
            self._length = end + _CRC.size
        return contents

    def add(self, mark: Mark, content: bytes) -> None:
        """After a failure nothing more is added, since a gap could not be seen."""
        segment = _HEAD.pack(len(content), mark.position, bytes.fromhex(mark.hash)) + content
        crc = crc32(segment, self._crc)
        self._has_failed = self._has_failed or not self._write(segment + _CRC.pack(crc))
        self.mark = mark
        self._crc = crc
        self._length += len(segment) + _CRC.size

    def _write(self, data: bytes) -> bool:
        if not can_write(self._path.parent):
            return False
        try:
            with open(self._path, "ab", opener=open_privately) as file:
                os.ftruncate(file.fileno(), self._length)
                file.write(data)
        except OSError:
            return False
        return True

"""The files of a journal's checkpoints. Each is a cache, and one that is not whole is not there.

    <name>.checkpoint    pieces, each a length and a Zstandard frame; a CRC-32 of the name and those

The first piece is the stamp. What the others hold is for the engine to say. A file is written under
another name and then renamed, so readers and the writer need no lock, and it is never synced.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from zlib import crc32

import msgspec
from msgspec import Struct

from . import frames
from .events import Mark

SUFFIX = ".checkpoint"
_DRAFT_SUFFIX = ".checkpoint-draft"
_LENGTH_BYTES = 8
_CRC_BYTES = 4
_SPARE_BYTES = 256 << 20
"""With less free disk than this, what is left is kept for the journal."""


class Stamp(Struct, frozen=True):
    """What a checkpoint is tied to."""

    code: str
    """The version of the code that folded it."""
    mark: Mark
    digest: int
    """Of the stored bytes of the blocks up to the mark."""


class CheckpointFile(Struct, frozen=True):
    stamp: Stamp
    frames: list[memoryview]

    def pieces(self) -> Iterator[bytes]:
        return (frames.decompress(frame) or b"" for frame in self.frames)


def path_of(folder: Path, name: str) -> Path:
    return folder / f"{name}{SUFFIX}"


def read(folder: Path, name: str) -> CheckpointFile | None:
    try:
        content = memoryview(path_of(folder, name).read_bytes())
    except OSError:
        return None
    body = content[:-_CRC_BYTES]
    if not body or crc32(body, crc32(name.encode())) != int.from_bytes(content[-_CRC_BYTES:]):
        return None
    first, *others = _frames_in(body)
    try:
        stamp = msgspec.json.decode(frames.decompress(first) or b"", type=Stamp)
    except msgspec.DecodeError:
        return None
    return CheckpointFile(stamp, others)


def _frames_in(body: memoryview) -> Iterator[memoryview]:
    while body:
        end = _LENGTH_BYTES + int.from_bytes(body[:_LENGTH_BYTES])
        yield body[_LENGTH_BYTES:end]
        body = body[end:]


def can_write(folder: Path) -> bool:
    try:
        return os.access(folder, os.W_OK) and shutil.disk_usage(folder).free >= _SPARE_BYTES
    except OSError:
        return False


def write(folder: Path, name: str, stamp: Stamp, pieces: Iterable[bytes]) -> None:
    """A failure costs only speed, so it is no error."""
    if not can_write(folder):
        return
    draft = folder / f"{name}.{os.urandom(4).hex()}{_DRAFT_SUFFIX}"
    try:
        with suppress(OSError):
            _write_draft(draft, name, chain([msgspec.json.encode(stamp)], pieces))
            draft.replace(path_of(folder, name))
    finally:
        with suppress(OSError):
            draft.unlink()


def _write_draft(draft: Path, name: str, pieces: Iterable[bytes]) -> None:
    crc = crc32(name.encode())
    with open(draft, "xb", opener=open_privately) as file:
        for piece in pieces:
            frame = frames.compress(piece)
            stored = len(frame).to_bytes(_LENGTH_BYTES) + frame
            crc = crc32(stored, crc)
            file.write(stored)
        file.write(crc.to_bytes(_CRC_BYTES))


def open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def clear_drafts(folder: Path) -> None:
    """A process that was killed leaves its draft. One that is still writing loses only that."""
    with suppress(OSError):
        for draft in folder.glob(f"*{_DRAFT_SUFFIX}"):
            draft.unlink()

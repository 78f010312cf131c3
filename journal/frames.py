"""Zstandard frames with checksums: the form in which a journal's bytes are stored."""

import sys
import threading
from contextlib import suppress

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FRAME_START = b"\x28\xb5\x2f\xfd"
"""The magic number that every frame begins with."""
_PIECE_BYTES = 64 << 10
_OPTIONS: dict[int, int] = {
    zstd.CompressionParameter.compression_level: 1,
    zstd.CompressionParameter.checksum_flag: True,
}


class _PerThread(threading.local):
    def __init__(self) -> None:
        # Making one costs nearly as much as using it, and threads would wait for a shared one.
        self.compressor = zstd.ZstdCompressor(options=_OPTIONS)


_this_thread = _PerThread()


def compress(content: bytes) -> bytes:
    return _this_thread.compressor.compress(content, zstd.ZstdCompressor.FLUSH_FRAME)


def decompress(data: bytes | memoryview) -> bytes | None:
    """The content of the frame that `data` starts with, or None if it is damaged or cut short."""
    stream = zstd.ZstdDecompressor()
    parts: list[bytes] = []
    with suppress(zstd.ZstdError):
        # In pieces, since salvage passes the whole rest of the file.
        for start in range(0, len(data), _PIECE_BYTES):
            parts.append(stream.decompress(data[start : start + _PIECE_BYTES]))
            if stream.eof:
                return b"".join(parts)
    return None

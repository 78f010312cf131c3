"""A file's text, in whichever encoding and line ending it was saved.

The text goes into the keys of calls, so the same bytes must always give the same text, or saved
calls would be bought again. That is why chardet sees the whole file, and chooses only among the
encodings that Excel, Notepad and PowerShell write. Any other encoding has to be named. Decoding is
strict: no byte is ever dropped or replaced, and what does not come out as text is refused.
"""

import codecs
import re
from pathlib import Path

from msgspec import Struct

from ..errors import InputError
from .jsontext import storable_text

UTF_8 = "UTF-8"
_WINDOWS_1252 = "Windows-1252"
_DETECTED_ENCODINGS = {
    "ascii": UTF_8,
    "utf-8": UTF_8,
    "utf-8-sig": UTF_8,
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16LE",
    "utf-16-be": "UTF-16BE",
    "utf-32": "UTF-32",
    "cp1252": _WINDOWS_1252,
}
"""From chardet's name to the one that people know, which Python knows too."""

# It says nothing of the encoding, and chardet would take a column "BMI" for the start of a bitmap.
_FIRST_WORD = re.compile(rb"\A[!-~]{2,}")

_UNMARKED_UTF_16 = ("UTF-16LE", "UTF-16BE")

# Python lists these among its text encodings, but no file is saved in them.
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape")
_CODECS_BY_BYTE_ORDER_MARK = {
    codecs.BOM_UTF8: ("utf-8", "utf-8-sig"),
    codecs.BOM_UTF16_LE: ("utf-16", "utf-16-le", "utf-32", "utf-32-le"),
    codecs.BOM_UTF16_BE: ("utf-16", "utf-16-be"),
}

# Real Windows-1252 text has none of these runs of bytes.
_UTF8_TEXT = re.compile(
    rb"""
    \A \xef\xbb\xbf                                              # The byte order mark.
    | [\xc2\xc3][\x80-\xbf] | \xe2\x80[\x80-\xbf]                # A Latin letter, dash or quote.
    | (?: [\xc4-\xdf][\x80-\xbf] | [\xe0-\xef][\x80-\xbf]{2} ){2}  # Two letters of another script.
    | \xf0\x9f[\x80-\xbf]{2}                                     # An emoji.
    """,
    re.VERBOSE,
)

# A cell may hold a stray NUL, but a file that starts with many, or is a quarter NULs, is not text.
_CHARACTERS_SEARCHED_FOR_NULS = 4096
_MOST_NULS = 16
_DOS_END_OF_FILE = "\x1a"


class EncodingError(InputError):
    """The bytes are not text in the encoding that was named or detected."""


class Decoded(Struct, frozen=True):
    text: str
    encoding: str
    """`UTF_8` stands also for plain ASCII, and for UTF-8 with a byte order mark."""


def read_bytes(path: Path, most_bytes: int, if_too_large: str = "Split it.") -> bytes:
    try:
        size = path.stat().st_size
        if size > most_bytes:
            limit = f"the limit of {most_bytes >> 20} MB"
            raise InputError(f"{path}: the file is larger than {limit}. {if_too_large}")
        with path.open("rb") as file:
            return file.read(size or most_bytes)  # A pipe has no size.
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file.") from None
    except IsADirectoryError:
        raise InputError(f"{path}: it cannot be read as a file, since it is a folder.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: the file cannot be read: {error}") from None


def read_decoded(path: Path, most_bytes: int = 16 << 20) -> Decoded:
    return decode(path, read_bytes(path, most_bytes))


def read_text(path: Path, most_bytes: int = 16 << 20) -> str:
    return read_decoded(path, most_bytes).text


def is_text_encoding(name: str) -> bool:
    try:
        "".encode(name)  # This refuses the likes of base64 too, which `lookup` would find.
    except (LookupError, ValueError):
        return False
    return codecs.lookup(name).name not in _NOT_FOR_FILES


def decode(path: Path, data: bytes, encoding: str | None = None) -> Decoded:
    """The encoding is detected unless one is named, which must pass `is_text_encoding`."""
    if encoding is None:
        decoded = _decode_as_detected(path, data)
    else:
        decoded = _decode_as_named(path, data, encoding)
    start = decoded.text[:_CHARACTERS_SEARCHED_FOR_NULS]
    if start.count("\0") > min(_MOST_NULS, len(start) // 4):
        raise EncodingError(f"{path}: this is not a text file. Save it as CSV, JSON Lines or xlsx.")
    return Decoded(_tidied(decoded.text), decoded.encoding)


def _encoding_of(data: bytes) -> str:
    # ASCII reads the same either way. A mixed file, which Windows-1252 would garble, is refused at
    # its first byte that is not UTF-8.
    is_not_1252 = data.isascii() or _UTF8_TEXT.search(data) is not None
    # UTF-16 and UTF-32 are told by their NULs, or by a byte order mark.
    may_be_wide = b"\0" in data or b"\xff" in data
    if is_not_1252 and not may_be_wide:
        return UTF_8
    import chardet  # It is slow to load, and takes 25 MB.

    detected = chardet.detect(
        _FIRST_WORD.sub(b"", data, count=1),
        max_bytes=max(len(data), 1),
        include_encodings=_DETECTED_ENCODINGS,
        compat_names=False,
    )
    # chardet names nothing for a file with many control characters, unless it is UTF-8.
    encoding = _DETECTED_ENCODINGS[detected["encoding"] or "cp1252"]
    if encoding == _WINDOWS_1252 and is_not_1252:
        return UTF_8
    return encoding


def _decode_as_detected(path: Path, data: bytes) -> Decoded:
    encoding = _encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise EncodingError(
            f"{path}:{_line_of(error)}: this is not text in one encoding. Save it as UTF-8."
        ) from None
    # With no byte order mark to go by, chardet can take the wrong order for a table of numbers, or
    # take a stray NUL in a tiny file for UTF-16. The line breaks are then lost.
    if encoding in _UNMARKED_UTF_16 and "\n" not in text:
        raise EncodingError(f"{path}: its encoding cannot be told for certain. Save it as UTF-8.")
    return Decoded(text, encoding)


def _decode_as_named(path: Path, data: bytes, encoding: str) -> Decoded:
    codec = codecs.lookup(encoding).name
    for mark, its_codecs in _CODECS_BY_BYTE_ORDER_MARK.items():
        if data.startswith(mark) and codec not in its_codecs:
            raise EncodingError(
                f"{path}:1: this is not {encoding} text: "
                "it starts with another encoding's byte order mark."
            )
    try:
        text = storable_text(data.decode(codec))
    except UnicodeDecodeError as error:
        raise EncodingError(f"{path}:{_line_of(error)}: this is not {encoding} text.") from None
    if _DETECTED_ENCODINGS.get(codec) == UTF_8:
        return Decoded(text, UTF_8)
    return Decoded(text, encoding)


def _line_of(error: UnicodeDecodeError) -> int:
    return error.object.count(b"\n", 0, error.start) + 1


def _tidied(text: str) -> str:
    """With line feeds between its lines, and without marks for the file's start and end."""
    text = text.replace("\r\n", "\n").lstrip("\ufeff").removesuffix(_DOS_END_OF_FILE)
    if "\n" in text:
        return text
    # A lone carriage return ends a line only in a file with no other ending, as from an old Mac.
    return text.replace("\r", "\n")

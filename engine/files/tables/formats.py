"""A table's bytes, unpacked if they are gzipped. A file of another kind is refused by name."""

import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path

from ...errors import InputError
from ..text import read_bytes

ZIP_SIGNATURE = b"PK\x03\x04"
_GZIP_SIGNATURE = b"\x1f\x8b"
_PARQUET_START = re.compile(rb"PAR[1E][\x00-\x08\x15-\x19]")
_CHUNK_BYTES = 1 << 20

_CONVERT = "Save its rows as JSON Lines or CSV"
_UNPACK = "Unpack it, and name the table inside. Only gzip is read as it is"
_WITH_PANDAS = 'pandas.read_feather(path).to_json("cases.jsonl", orient="records", lines=True)'

# By a pattern for the file's first bytes. None of them can be the start of a table in text.
# puremagic is no help: it lacks Parquet and Arrow, and takes a first column "BMI" for a bitmap.
_UNREAD_KINDS = {
    rb"ARROW1\0|FEA1\0": f"an Arrow or Feather file. {_CONVERT}, as with {_WITH_PANDAS}",
    rb"\xff\xff\xff\xff...\0": (
        f"an Arrow stream. {_CONVERT}, as a Hugging Face dataset's to_json does"
    ),
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel file. Save it as xlsx or CSV",
    rb"SQLite format 3\0": "an SQLite database. Export the table as CSV or JSON Lines",
    rb".{8}DUCK[^ -~]\0": "a DuckDB database. Export the table as CSV or JSON Lines",
    rb"Obj\x01": f"an Avro file. {_CONVERT}",
    rb"\x89HDF": f"an HDF5 file. {_CONVERT}",
    rb"\x93NUMPY": f"a NumPy array. {_CONVERT}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which could run code if it were read. {_CONVERT}",
    rb"%PDF-\d": f"a PDF. {_CONVERT}",
    rb"\{\\rtf\d": "rich text (RTF). Save it as plain text",
    rb"BZh\d1AY&SY": f"compressed with bzip2. {_UNPACK}",
    rb"\xfd7zXZ\0": f"compressed with xz. {_UNPACK}",
    rb"\x28\xb5\x2f\xfd": f"compressed with Zstandard. {_UNPACK}",
    rb"\x1f\x8b": f"gzipped twice. {_UNPACK}",
    rb"7z\xbc\xaf": f"a 7-Zip archive. {_UNPACK}",
    rb"Rar!\x1a": f"a RAR archive. {_UNPACK}",
    rb".{257}ustar( {2})?\0": f"a tar archive. {_UNPACK}",
    rb"version https://git-lfs\.github\.com/spec/": (
        "a Git LFS pointer, and not the data that it stands for. Fetch that with: git lfs pull"
    ),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html[\s>])": (
        "a web page, and not a table. If it was downloaded, fetch the raw file instead"
    ),
    rb"(\xef\xbb\xbf)?<\?xml\s": f"XML. {_CONVERT}",
}
# By a file that such an archive holds.
_UNREAD_ZIP_KINDS = {
    "xl/workbook.bin": "a binary Excel workbook (xlsb). Save it as xlsx or CSV",
    "content.xml": "an OpenDocument file, such as .ods. Save it as xlsx or CSV",
    "Index/Document.iwa": "a Numbers or other iWork file. Export it as xlsx or CSV",
    "word/document.xml": "a Word document. Copy its table to a spreadsheet, and save that",
}


def table_bytes(path: Path, most_bytes: int) -> bytes:
    """Those of an xlsx workbook, of a Parquet file, or of what may be text."""
    data = read_bytes(path, most_bytes)
    if data.startswith(_GZIP_SIGNATURE):
        data = _gunzipped(path, data, most_bytes)
    if kind := _unread_kind(data):
        raise InputError(f"{path}: this is {kind}.")
    return data


def is_parquet(data: bytes) -> bool:
    return _PARQUET_START.match(data) is not None


def _gunzipped(path: Path, data: bytes, most_bytes: int) -> bytes:
    try:
        with gzip.open(io.BytesIO(data)) as file:
            # It is measured first, so that a file past the limit never fills the memory.
            while file.read(_CHUNK_BYTES):
                if file.tell() > most_bytes:
                    raise InputError(
                        f"{path}: the file unpacks past the limit of {most_bytes >> 20} MB. "
                        "Split it."
                    )
            file.seek(0)
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path}: the gzip file is damaged or cut short ({error}). Fetch or pack it again."
        ) from None


def _unread_kind(data: bytes) -> str | None:
    if data.startswith(ZIP_SIGNATURE):
        return _unread_zip_kind(data)
    for pattern, kind in _UNREAD_KINDS.items():
        if re.match(pattern, data, re.DOTALL):
            return kind
    return None


def _unread_zip_kind(data: bytes) -> str | None:
    try:
        names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return None  # The reader of workbooks says what is wrong with it.
    for name, kind in _UNREAD_ZIP_KINDS.items():
        if name in names:
            return kind
    if "[Content_Types].xml" in names:
        return None
    return f"a zip archive. {_UNPACK}"

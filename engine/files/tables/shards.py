"""A table that is kept in several Parquet files, and named by their folder or by a pattern."""

import os
import re
from pathlib import Path

from ...errors import InputError
from .reading import Reading

# As Hugging Face names them, sometimes with a hash after: test-00001-of-00004.parquet
_NUMBERED = re.compile(r"(?P<split>.+)-\d{5}-of-(?P<count>\d{5})\b")


def folder_of(table: Path) -> Path:
    """For a pattern, the folder that it starts in."""
    return next(path for path in (table, *table.parents) if os.path.isdir(path))


def shards_of(reading: Reading) -> dict[str, Path]:
    """By their paths from the table's folder, in order. There are none if it is one file."""
    table = reading.path
    is_pattern = "*" in str(table) and not os.path.exists(table)
    if not is_pattern and not os.path.isdir(table):
        return {}
    folder = folder_of(table)
    pattern = str(table.relative_to(folder)) if is_pattern else "*"
    try:
        paths = sorted(filter(_is_shard, folder.glob(pattern)))
    except (OSError, ValueError) as error:
        raise InputError(f"{table}: its files cannot be listed: {error}.") from None
    if not paths and is_pattern:
        raise InputError(f"{table}: no Parquet file matches. A pattern finds no other kind.")
    if not paths:
        raise InputError(
            f"{table}: this is a folder, with no Parquet file directly in it. "
            "Name one table in it, or join its files into one."
        )
    if not is_pattern:
        _refuse_mixed_splits(table, paths)
    _note_missing_shards(reading, paths)
    return {path.relative_to(folder).as_posix(): path for path in paths}


def _is_shard(path: Path) -> bool:
    # macOS and Spark leave files of their own beside the data.
    return path.suffix.lower() == ".parquet" and not path.name.startswith((".", "_"))


def _refuse_mixed_splits(folder: Path, paths: list[Path]) -> None:
    """A dataset's folder often holds its training rows beside its test rows."""
    splits = sorted({_split_of(path) for path in paths})
    if len(splits) > 1:
        likeliest = "test" if "test" in splits else splits[0]
        raise InputError(
            f"{folder}: its files seem to be of different splits, such as {splits[0]} and "
            f"{splits[1]}. Choose with a pattern, as in {folder.name}/{likeliest}*.parquet, or "
            f"take all with {folder.name}/*.parquet"
        )


def _split_of(path: Path) -> str:
    """The name up to its first number, such as `test` or `part`."""
    return re.split(r"[-_.]?\d", path.stem)[0]


def _note_missing_shards(reading: Reading, paths: list[Path]) -> None:
    by_set: dict[tuple[Path, int], list[Path]] = {}
    for path in paths:
        if numbered := _NUMBERED.match(path.name):
            key = (path.parent / numbered["split"], int(numbered["count"]))
            by_set.setdefault(key, []).append(path)
    for (_, count), found in by_set.items():
        if len(found) < count:
            reading.warn(
                "rows_left_out",
                f"{found[0]} is one of {count} shards, but {reading.path} has only {len(found)}.",
            )

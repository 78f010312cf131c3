"""What the plan says of a file that is not UTF-8, so that no encoding is guessed in silence."""

from pathlib import Path

from ...projections.formatting import Notice
from ..files.text import UTF_8


def encoding_notices(
    path: Path, encoding: str, comment: str = "If that is wrong, save it as UTF-8."
) -> list[Notice]:
    if encoding == UTF_8:
        return []
    return [Notice("encoding", f"{path} is read as {encoding}. {comment}")]

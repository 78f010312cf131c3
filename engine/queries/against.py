"""Finds what `--against` names."""

from collections.abc import Generator
from contextlib import contextmanager

from msgspec import Struct

from ..errors import InputError
from .locations import StrPath
from .snapshots import Snapshot, snapshot


class Other(Struct, frozen=True):
    """The results that the reported ones are compared with."""

    seen: Snapshot
    name: str


@contextmanager
def compared_with(seen: Snapshot, against: StrPath | None) -> Generator[Other | None]:
    if against is None:
        yield None
        return
    with snapshot(against) as other:
        if seen.state.revisions.design is None or other.state.revisions.design is None:
            raise InputError(
                "--against: both journals must hold an experiment, not only a calibration "
                "or a metered program's calls."
            )
        yield Other(other, other.state.revisions.name)

"""What a run is told beside its experiment file."""

from collections.abc import Sequence
from decimal import Decimal
from typing import TypedDict

from ...journal.calibration import Split
from ..queries.locations import StrPath


class Flags(TypedDict, total=False):
    """The flags of `plan`, `run` and `calibrate`."""

    journal: StrPath | None
    limit_usd: Decimal | float | str | None
    pilot: int | None
    round: str | None
    """Buy the answers afresh, under this name."""
    in_full: bool
    offline: bool
    simulate: bool
    batch: bool
    no_wait: bool
    retry_approvals: bool
    ray: str | None
    """An address, or "" to start Ray on this machine."""
    calibrate: bool
    split: Split
    tags: Sequence[str]

"""The checkpoint of a shared budget's journal, which every run under it must otherwise fold."""

import msgspec
from msgspec.structs import replace

from ...journal import checkpoint_files
from ...journal.checkpoint_files import CheckpointFile, Stamp
from ...journal.store import Journal
from ...projections.folds.shared_budget import SharedBudget
from . import parts
from .parts import BUDGET
from .spacing import events_between


def load_budget(journal: Journal, check_blocks: bool) -> tuple[SharedBudget, Stamp | None]:
    """As of its checkpoint, or else empty."""
    file = parts.find(journal, BUDGET, check_blocks=check_blocks)
    budget = budget_in(file) if file else None
    if file is None or budget is None:
        return SharedBudget(), None
    budget.head = journal.record(file.stamp.mark.position)
    return budget, file.stamp


def budget_in(file: CheckpointFile) -> SharedBudget | None:
    try:
        return msgspec.json.decode(next(file.pieces(), b""), type=SharedBudget)
    except msgspec.DecodeError:
        return None


def catch_up(journal: Journal, budget: SharedBudget, base: Stamp | None) -> Stamp | None:
    """Folds in the newer events. Returns the stamp of a new checkpoint, or else `base`."""
    for record in journal.records(budget.head):
        budget.apply(record)
    assert budget.head is not None
    if budget.head.position - (base.mark.position if base else 0) < events_between():
        return base
    stamp = parts.stamp_at(journal, budget.head, base)
    piece = msgspec.json.encode(replace(budget, head=None))
    checkpoint_files.write(journal.folder, BUDGET, stamp, [piece])
    return stamp

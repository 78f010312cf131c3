"""What the folds have in common.

A fold is a struct of plain data: no clock, no file and no reference to another fold. So it can be
compared, saved and loaded again. Its `HANDLERS` say which events change it, and how. `State` reads
those tables, and is the only place that hands out events.

The ledger is plain data too, but has no such table. It is given every event, before the others are,
and they can ask for what it changed.
"""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from msgspec import Struct

from ...journal.events import Record
from .ledger import Ledger


class EventContext(Struct, frozen=True, gc=False):
    """What a handler is told beside its event."""

    record: Record
    ledger: Ledger
    """It has had this record already."""


Handler = Callable[[Any, Any, EventContext], None]
"""Takes the fold, the event and the context."""

Handlers = Mapping[type, Handler]


class Fold(Struct):
    HANDLERS: ClassVar[Handlers]
    """By type of event. A fold can also ask for the ledger's `EntryChange`."""

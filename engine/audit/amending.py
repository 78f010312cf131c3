"""Adds a correction to a journal. Nothing is ever rewritten."""

import time
from collections.abc import Sequence

from ...journal import chain
from ...journal.events import Event
from ...journal.store import Writer
from ...projections.state import State


def amend(writer: Writer, state: State, events: Sequence[Event]) -> None:
    lines: list[bytes] = []
    for event in events:
        assert state.head is not None
        record, line = chain.seal(state.head.hash, state.position + 1, int(time.time() * 1000), event)
        state.apply(record)
        lines.append(line)
    if lines:
        writer.append(lines)

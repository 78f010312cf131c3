"""What reaches a journal. After a crash, nothing more does."""

import sys
from unittest.mock import patch

from evalledger.journal import JournalError
from evalledger.journal.store import Writer


class Disk:
    def __init__(self):
        self.durable = 0
        """The events of its own journal, and not a budget's, that are on disk."""
        self.crash_after(None)

    def crash_after(self, events):
        """With None, it does not crash."""
        self.crashed = False
        self._room = sys.maxsize if events is None else events

    def crashing_after(self, events):
        """A context for one run."""
        self.crash_after(events)
        return writes_going_to(lambda: self)

    def write(self, append, writer, lines):
        kept = lines[: self._room]
        self._room -= len(kept)
        if kept:
            append(writer, kept)
        if not writer.is_budget:
            self.durable = writer.length
        if len(kept) < len(lines):
            self.crashed = True
            raise JournalError("crashed")


def writes_going_to(find_disk):
    append = Writer.append

    def append_until_crash(writer, lines):
        find_disk().write(append, writer, lines)

    return patch.object(Writer, "append", append_until_crash)

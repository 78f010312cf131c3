"""What need not be done again: saved replies, accepted jobs and approvals."""

from ..journal.events import (
    ApprovalFinished,
    ApprovalStarted,
    AttemptCompleted,
    JobAccepted,
    Reconciled,
    Record,
)
from .ledger import Ledger


class Calls:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.saved: dict[str, int] = {}
        """For each finished call, the position of the completion that holds its reply."""
        self.jobs: dict[str, JobAccepted] = {}
        """By call, the jobs that were accepted and have not settled."""
        self.approvals: dict[str, int | None] = {}
        """The position of each step's end, or None while it has only started."""

    def apply(self, record: Record) -> None:
        match event := record.event:
            case AttemptCompleted():
                call = self._ledger.entries[event.attempt].call
                self.jobs.pop(call, None)
                if event.reply is not None:
                    self.saved[call] = record.position
            case JobAccepted():
                self.jobs[self._ledger.entries[event.attempt].call] = event
            case Reconciled():
                self.jobs = {call: job for call, job in self.jobs.items() if job.attempt != event.attempt}
            case ApprovalStarted():
                self.approvals[event.step] = None
            case ApprovalFinished():
                self.approvals[event.step] = record.position
            case _:
                pass

    def orphans(self) -> list[int]:
        """Open attempts that nothing can finish once their run has gone. A job can be reattached to."""
        jobs = {job.attempt for job in self.jobs.values()}
        entries = self._ledger.entries.values()
        return [entry.attempt for entry in entries if entry.outcome == "open" and entry.attempt not in jobs]

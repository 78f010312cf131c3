"""What a member's journal says after a step, by a fold from its first event."""

from collections import defaultdict
from functools import cached_property

from evalledger.journal.events import RunStarted
from evalledger.projections import replay, report
from evalledger.projections.views.details.show import Details


class Evidence:
    def __init__(self, member, journal):
        self.member = member
        self.journal = journal
        self.earlier = member.last_seen
        self.records = list(journal.records())
        self.state = replay(self.records)
        self.entries = self.state.ledger.entries
        self.report = report(self.state, self.record)
        self.spend = self.report.spend
        self.committed = self.spend.settled_usd + self.spend.unknown_usd + self.spend.held_usd
        self.acts = len(member.acts)
        self.receipts = len(member.receipts)
        if member.disk.crashed:
            member.bill.lose_unsaved_replies(self.state.ledger)
        # After an early crash, the journal still shows the experiment of an earlier run.
        new_records = self.records[len(self.earlier.records) if self.earlier else 0 :]
        if any(isinstance(each.event, RunStarted) for each in new_records):
            member.shown_run = member.run

    def record(self, position):
        return self.records[position - 1]

    def events(self, kind):
        return [record.event for record in self.records if isinstance(record.event, kind)]

    @property
    def new_receipts(self):
        return self.member.receipts[self.earlier.receipts if self.earlier else 0 :]

    @cached_property
    def answers(self):
        """Each that counts, with its case, as `show` gives it."""
        found = []
        for case in Details(self.state, self.record).cases():
            found += [(case.case, answer) for answer in case.answers if not answer.skipped]
        return found

    @cached_property
    def served(self):
        """By subject, what the replies that have reached the journal truly said."""
        said = defaultdict(list)
        for sale in self.member.bill.sales:
            if sale.is_finished and self.entries[sale.attempt].completed:
                said[sale.subject].append(sale.said)
        return said

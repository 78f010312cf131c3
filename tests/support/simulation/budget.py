"""The budget that a world's members share, held against all their bills."""

import os
from decimal import Decimal

from evalledger.engine.audit.budget_settling import settle_budget
from evalledger.engine.audit.verifying.verify import verify
from evalledger.engine.queries.budgets import BudgetPlace, status_of_budget
from evalledger.journal import Journal, store
from evalledger.journal.money import to_usd
from evalledger.projections import to_json
from support.checkpoints import checkpoints_in, without_checkpoints

from .checkpoints import Checkpoints


class Budget:
    def __init__(self, file, members):
        self._file = file
        self._members = members
        self.place = BudgetPlace.of(file)
        self.checkpoints = Checkpoints(self.place.folder)
        self._false_pauses = []

    def set_to(self, microdollars):
        self._usd = Decimal(microdollars) / 10**6
        self._file.write_text(f"budget: {{usd: {self._usd}}}")

    def note_pause(self, status, member):
        """It must not count as held the batches that the refused run has since collected."""
        allowances = member.live_state.allowances
        earlier = [each for each in allowances.by_run.values() if each is not allowances.current]
        held = sum(use.held for each in earlier for use in each.days.values())
        awaited = 0
        for group in status.experiments:
            if os.path.samefile(group.journal, member.journal):
                awaited += group.awaited_usd
        if awaited != to_usd(held):
            self._false_pauses.append(status)

    def check(self, settles):
        members = self._members
        bill = sum(member.bill.total() for member in members)
        committed = sum(member.last_seen.committed for member in members)
        if any(member.sold_now for member in members):
            assert bill <= self._usd, "promise 2: a shared budget"
        assert not self._false_pauses, "promise 1: a pause at a budget is true"
        self._used_beside(bill)
        if settles:
            assert settle_budget(self._file, None, write_off=False).is_complete
            used = self._used_beside(bill)
            assert used.total_usd == committed, "promise 1: a settled budget equals the ledgers"
            assert not used.crashed_usd

    def _used_beside(self, bill):
        status = status_of_budget(self.place)
        if checkpoints_in(self.place.folder):
            with without_checkpoints(self.place.folder):
                folded = status_of_budget(self.place)
            assert to_json(status) == to_json(folded), "promise 5: a budget equals a full fold"
        used = status.used
        assert used.settled_usd <= bill <= used.total_usd, "promise 1: a budget brackets the bill"
        assert not used.running_usd
        if store.exists(self.place.folder):
            with Journal(self.place.folder) as journal:
                assert verify(journal).problems == [], "promise 5: a budget's journal verifies"
        return used

"""What an experiment and a meter have in common: a journal, a disk, limits and a bill."""

import random
from contextlib import suppress
from decimal import Decimal

from evalledger.journal import JournalError

from .batch_provider import BatchProvider
from .bill import Bill
from .checkpoints import Checkpoints
from .direct_provider import serve_directly
from .disk import Disk
from .relayed_provider import serve_a_program


class Member:
    def __init__(self, folder, kind):
        folder.mkdir()
        self.folder = folder
        self.journal = folder / "journal"
        self.kind = kind
        self.disk = Disk()
        self.bill = Bill(self.disk)
        self.batch_provider = BatchProvider(self)
        self.checkpoints = Checkpoints(self.journal)
        self.server = None
        """The protocol factory of its meter."""
        self.receipts = []
        self.acts = []
        """The ticket of each run of its tool. The model never gives the same one twice."""
        self.shown_run = None
        """The run whose experiment the journal now shows."""
        self.last_seen = None
        """The `Evidence` of its last run."""

    async def play(self, run, began, budget):
        self.run = run
        self.began = began
        self.chance = random.Random(run.seed)
        self.disk.crash_after(run.crash_after_events)
        self.sold_before = len(self.bill.sales)
        self.usd_limit = self.call_limit = None
        if run.microdollars_left is not None:
            committed = self.last_seen.committed if self.last_seen else 0
            self.usd_limit = max(committed + Decimal(run.microdollars_left) / 10**6, Decimal(0))
        if run.calls_left is not None:
            self.call_limit = max(self.sold_before + run.calls_left, 0)
        self.live_result = None
        with suppress(JournalError):
            self.live_result = await self._play(budget)
        assert self.live_result or self.disk.crashed, "only a crash ends a run unreported"

    @property
    def sold_now(self):
        return self.bill.sales[self.sold_before :]

    def fault_among(self, faults, share=1):
        if self.chance.random() < self.run.fault_rate * share:
            return self.chance.choice(faults)
        return None

    async def request(self, method, url, headers, body, timeout, listener=None):
        """In place of `Network.request`."""
        if "/batches" in url or "/files" in url:
            return await self.batch_provider.request(method, url, body, listener)
        if "Question-" in body:
            return await serve_a_program(self, url, headers, body, timeout, listener)
        return await serve_directly(self, headers, body, timeout)

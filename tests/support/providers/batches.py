"""Batches at OpenAI and Anthropic: their life, and the faults that a test may choose.

    providers.batches.script = lambda batch: Fate(expire_after=3) if batch.number == 1 else Fate()
    ...  # Run a client.
    assert set(providers.bought.values()) == {1}
    check_batches(providers)  # From support.sdk_types: every request fits the SDK's types.

`batches.script` is asked about each well-formed create, and `Fate` lists its switches. By default
a batch runs, and is billed, as soon as its create has been answered, whether or not anyone polls.

Each item goes to `providers.script`, as a direct call does, with `request.batch` set. So
`Behaviour(status=429)` fails that item, in the vendor's own shape, and is not billed.

| To | Use |
|---|---|
| See what was made | `batches.made`, and of each: `id`, `items`, `finished`, `ending`, `looks` |
| End the batches that are `held` | `batches.release()` |
| Have someone else's batch in the list | `batches.add_stranger("anthropic", size)` |
| Lower the vendors' size limits | `batches.most_items`, `batches.most_bytes` |
| Fail a poll, a list, an upload, a download or a cancel | `batches.fault = lambda request: 503` |
| Count how often each body was billed, direct or not | `providers.bought` |
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from .exchange import Rejected, Request, compact
from .vendors import ANTHROPIC, OPENAI


def _nothing():
    pass


@dataclass(frozen=True)
class Fate:
    """What happens to one batch. Hooks run with no lock held, so they may kill and wait."""

    refuse: int | None = None  # The create gets this status, and no batch is made.
    never_made: bool = False  # The create's connection is dropped, and no batch is made.
    lose_reply: str | int | None = None  # It is made, and then "drop", or a status such as 500.
    message: str = "It went wrong."  # Of a refusal, or of `fail`.
    hidden_for: int = 0  # It is left out of this many listings.

    held: bool = False  # It runs until `release()` or a cancel.
    polls: int = 0  # It is seen running this many times, in a poll or a listing.

    expire_after: int | None = None  # This many items finish, and the rest expire.
    # This many finish before a cancel. Unless it is held or polled, someone else cancels it.
    cancel_after: int | None = None
    fail: str | None = None  # OpenAI fails it whole with this code, such as token_limit_exceeded.
    results_gone: bool = False  # Its results are a 404.
    cut_results: int = 0  # This many downloads are dropped halfway.

    before_create: Callable = _nothing  # The request has been read, and nothing is made yet.
    after_create: Callable = _nothing  # It is made, and the reply is not sent yet.
    during_results: Callable = _nothing  # Half of the bytes are sent. Called on every download.


@dataclass
class Item:
    custom_id: str
    body: dict
    request: Request | None = None  # As the script saw it, once it has run.
    status: int | None = None  # None if it never ran.
    reply: dict | None = None


@dataclass
class Batch:
    vendor: object
    path: str  # Where its items would have gone as direct calls.
    items: list[Item]
    create: dict = field(default_factory=dict)  # The body of the create.
    number: int = 0  # From 1, over all well-formed creates. A stranger's has 0.
    id: str = ""
    fate: Fate = Fate()
    created_at: float = field(default_factory=time.time)
    cancelled_at: float | None = None
    ended_at: float | None = None
    ending: str | None = None  # completed, expired, cancelled or failed.
    errors: list = field(default_factory=list)  # Why it failed whole.
    looks: int = 0
    listings: int = 0
    downloads: int = 0

    @property
    def finished(self):
        return [item for item in self.items if item.status == 200]


class Batches:
    def __init__(self, lock, run_item):
        self.script = lambda batch: Fate()
        self.fault = lambda request: None
        self.most_items = None
        self.most_bytes = None
        self.made = []  # Oldest first, without strangers'.
        self.files = {}  # What was uploaded, by id.
        self._all = {}
        self._creates = 0
        self._lock = lock
        self._run_item = run_item

    def release(self):
        with self._lock:
            for batch in self._all.values():
                self._end(batch)

    def add_stranger(self, provider, size, fate=None):
        """Someone else's batch on the same account. It is on no bill of ours."""
        vendor = ANTHROPIC if provider == "anthropic" else OPENAI
        path = "/v1/messages" if vendor is ANTHROPIC else "/v1/chat/completions"
        messages = [{"role": "user", "content": "Whose is this?"}]
        body = {"model": vendor.models[0], "messages": messages, "max_tokens": 16}
        items = [Item(f"theirs-{index}", body) for index in range(size)]
        create = {"input_file_id": "file-theirs", "endpoint": path, "completion_window": "24h"}
        batch = Batch(vendor, path, items, create, fate=fate or Fate())
        with self._lock:
            self._add(batch)
            self.end_if_due(batch)
        return batch

    def decide_fate(self, batch):
        self._creates += 1
        batch.number = self._creates
        batch.fate = self.script(batch)
        if batch.fate.fail:
            assert batch.vendor is OPENAI, "only OpenAI fails a batch whole"
            batch.errors = [{"code": batch.fate.fail, "message": batch.fate.message, "line": None}]

    def make(self, batch):
        self._add(batch)
        self.made.append(batch)

    def find(self, vendor, id):
        batch = self._all.get(id)
        if batch is None or batch.vendor is not vendor:
            raise Rejected(404, f"No batch found with id '{id}'.")
        return batch

    def listed(self, vendor, is_first_page):
        """Newest first."""
        batches = [batch for batch in reversed(self._all.values()) if batch.vendor is vendor]
        for batch in batches:
            batch.listings += is_first_page
        return [batch for batch in batches if batch.listings > batch.fate.hidden_for]

    def looked_at(self, batch):
        batch.looks += 1
        self.end_if_due(batch)

    def end_if_due(self, batch):
        is_due = not batch.fate.held and batch.looks >= batch.fate.polls
        if is_due or batch.cancelled_at:
            self._end(batch)

    def _add(self, batch):
        prefix = "msgbatch" if batch.vendor is ANTHROPIC else "batch"
        batch.id = f"{prefix}_{len(self._all) + 1:024d}"
        batch.created_at = time.time()
        self._all[batch.id] = batch

    def _end(self, batch):
        if batch.ending:
            return
        batch.ending, count = _ending_of(batch)
        for item in batch.items[:count]:
            item.request = Request(0, "POST", batch.path, {}, {}, compact(item.body).encode())
            item.request.batch = batch
            item.status, item.reply = self._run_item(item.request)
        batch.ended_at = time.time()
        if batch.ending == "cancelled":
            batch.cancelled_at = batch.cancelled_at or batch.ended_at


def _ending_of(batch):
    """How it ends, and how many of its items run."""
    fate = batch.fate
    if batch.errors:
        return "failed", 0
    if batch.cancelled_at or fate.cancel_after is not None:
        return "cancelled", fate.cancel_after or 0
    if fate.expire_after is not None and fate.expire_after < len(batch.items):
        return "expired", fate.expire_after
    return "completed", len(batch.items)

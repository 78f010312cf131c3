"""The batch routes of both vendors. Each does its work, and returns what sends its reply."""

import random
import re
import time

from . import anthropic_batches, openai_batches
from .exchange import Rejected, compact
from .vendors import ANTHROPIC, OPENAI

BATCHES = "/v1(?:/messages)?/batches"


class BatchRoutes:
    def __init__(self, batches, lock, url):
        self._batches = batches
        self._lock = lock
        self._url = url
        self._routes = {
            "POST /v1/files": self._upload,
            "GET /v1/files/file-(output|error)-([^/]+)/content": self._download,
            "GET /v1/(messages)/batches/([^/]+)/results": self._download,
            f"POST {BATCHES}": self._create,
            f"GET {BATCHES}": self._list,
            f"GET {BATCHES}/([^/]+)": self._poll,
            f"POST {BATCHES}/([^/]+)/cancel": self._cancel,
        }

    def decide(self, request, vendor, sender):
        """None if the request is for some other route."""
        for pattern, route in self._routes.items():
            if match := re.fullmatch(pattern, f"{request.method} {request.path}"):
                if status := self._batches.fault(request):
                    raise Rejected(status, "It went wrong.")
                return route(request, vendor, sender, *match.groups())
        return None

    def _upload(self, request, vendor, sender):
        file = openai_batches.upload(request, self._batches)
        return lambda: sender.json(200, file)

    def _create(self, request, vendor, sender):
        batch = _format_of(vendor).read(request, self._batches)
        self._batches.decide_fate(batch)
        return lambda: self._carry_out(batch, sender)

    def _carry_out(self, batch, sender):
        fate = batch.fate
        fate.before_create()
        if fate.never_made:
            raise ConnectionAbortedError
        if fate.refuse:
            sender.json(fate.refuse, batch.vendor.error(fate.refuse, fate.message))
            return
        with self._lock:
            self._batches.make(batch)
            shown = self._view(batch)
            self._batches.end_if_due(batch)
        fate.after_create()
        if fate.lose_reply == "drop":
            raise ConnectionAbortedError
        if fate.lose_reply:
            sender.json(fate.lose_reply, batch.vendor.error(fate.lose_reply, fate.message))
        else:
            sender.json(200, shown)

    def _list(self, request, vendor, sender):
        format = _format_of(vendor)
        for name in request.query.keys() - {"limit", format.AFTER}:
            raise Rejected(400, f"Unknown parameter: '{name}'.")
        limit = int(request.query.get("limit", 20))
        if not 1 <= limit <= format.MOST_LISTED:
            raise Rejected(400, f"'limit' must be from 1 to {format.MOST_LISTED}.")
        after = request.query.get(format.AFTER)
        rest = self._batches.listed(vendor, is_first_page=after is None)
        if after:
            rest = rest[[batch.id for batch in rest].index(after) + 1 :]
        data = [self._look_at(batch) for batch in rest[:limit]]
        page = {"data": data, "has_more": len(rest) > limit, "first_id": None, "last_id": None}
        if data:
            page |= {"first_id": data[0]["id"], "last_id": data[-1]["id"]}
        if vendor is OPENAI:
            page["object"] = "list"
        return lambda: sender.json(200, page)

    def _poll(self, request, vendor, sender, id):
        shown = self._look_at(self._batches.find(vendor, id))
        return lambda: sender.json(200, shown)

    def _cancel(self, request, vendor, sender, id):
        batch = self._batches.find(vendor, id)
        if batch.ending:
            status = 409 if vendor is OPENAI else 400
            raise Rejected(status, f"Cannot cancel a batch with status '{batch.ending}'.")
        batch.cancelled_at = time.time()
        shown = self._look_at(batch)
        return lambda: sender.json(200, shown)

    def _download(self, request, vendor, sender, kind, id):
        batch = self._batches.find(vendor, id)
        if not batch.ending:
            raise Rejected(400, "The batch has not ended, so it has no results yet.")
        if batch.fate.results_gone:
            raise Rejected(404, "The results are no longer available.")
        lines = [compact(line) + "\n" for line in _format_of(vendor).results(batch, kind)]
        random.Random(batch.id).shuffle(lines)  # Neither vendor keeps the order.
        batch.downloads += 1
        is_cut = batch.downloads <= batch.fate.cut_results
        return lambda: sender.file("".join(lines).encode(), batch.fate.during_results, is_cut)

    def _look_at(self, batch):
        shown = self._view(batch)
        self._batches.looked_at(batch)
        return shown

    def _view(self, batch):
        return _format_of(batch.vendor).view(batch, self._url)


def _format_of(vendor):
    return anthropic_batches if vendor is ANTHROPIC else openai_batches

"""Journals of relayed calls, made by hand. Each reply is read and priced as a run would."""

import json

from evalledger.engine.providers.completion import complete
from evalledger.journal import chain, events
from evalledger.journal.prices import Price, Rates, Tariff
from evalledger.journal.store import Writer

from .records import CENT, Records, digest_of, endpoint

# A cent for a thousand tokens of any kind.
PRICE = Price((Tariff(Rates(*[1000 * CENT] * 5)),), "file")
USAGE = {"prompt_tokens": 800, "completion_tokens": 200}


def turn(role, content, **fields):
    return {"role": role, "content": content, **fields}


def said(text, finish_reason="stop", **fields):
    """A chat reply that costs a cent."""
    choice = {"message": turn("assistant", text, **fields), "finish_reason": finish_reason}
    return events.Exchange(200, body=json.dumps({"choices": [choice], "usage": USAGE}))


def streamed(*pieces, is_whole=True):
    chunks = [{"choices": [{"delta": {"content": piece}}]} for piece in pieces]
    if is_whole:
        chunks.append({"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": USAGE})
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    return events.Exchange(200, body=body + "data: [DONE]\n\n" * is_whole)


BUSY = events.Exchange(429, body='{"error": {"message": "Slow down."}}')


class RelayedRecords(Records):
    def relay(self, request, exchange=None, *, wire="openai-chat", key="key", **options):
        """`request` is a body, its text or a list of turns. With no exchange, it is left open.

        The options are those of `Relayed`, or of the purpose of an arm's call.
        """
        frozen = endpoint(wire, wire=wire, price=PRICE, relayed=True)
        if digest_of(wire) not in self.state.ledger.endpoints:
            self.add(events.EndpointFrozen(digest_of(wire), frozen))
        if isinstance(request, list):
            request = {"messages": request}
        excerpts = tuple(options.pop("excerpts", ()))
        relayed = events.Relayed("/path", None, options.pop("case_limit", None), excerpts)
        started = events.AttemptStarted(
            call=self.state.relayed_calls.key_for(key, len(self) + 1),
            purpose=events.Purpose("arm" if options else "program", **options),
            endpoint=digest_of(wire),
            hold=5 * CENT,
            hold_tokens=5000,
            request=request if isinstance(request, str) else json.dumps(request),
            relayed=relayed,
        )
        attempt = self.add(started)
        if exchange:
            self.end(attempt, exchange)
        return attempt

    def end(self, attempt, exchange):
        frozen = self.state.ledger.endpoint_of(self.entry(attempt))
        self.add(complete(frozen, attempt, self.now, 0, exchange))

    def save(self, folder):
        head = chain.GENESIS.decode()
        lines = []
        for each in self:
            record, line = chain.seal(head, each.position, each.at, each.event)
            head = record.hash
            lines.append(line)
        Writer(folder, lines).close()
        return folder

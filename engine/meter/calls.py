"""A program's request for a model: replayed if it may be, and otherwise bought on the paid path."""

import asyncio
import re
from functools import partial
from typing import Any

from aiohttp import web
from msgspec import Struct

from ...journal.design import Wire
from ...journal.events import AttemptCompleted, AttemptStarted, Exchange, Relayed
from ...journal.value import digest
from ...projections.folds.ledger import Entry
from ...projections.folds.relayed_calls import is_cut_off
from ..endpoints.endpoint import Call
from ..files.jsontext import as_str
from ..paying.admission import Paused
from ..paying.paid_path import PaidPath
from ..providers.failures import BAD_REQUEST
from ..providers.relayed.keys import replay_form
from ..providers.relayed.outgoing import Outgoing, outgoing
from ..providers.relayed.sizing import why_refused
from .booking import Booking
from .excerpts import Excerpts
from .gate import CallGate
from .refusals import Refusal
from .relay import Relay, replayed_response
from .relayed_endpoints import RelayedEndpoint, RelayedEndpoints, RelayedRequest
from .routes import Route
from .shortfalls import about_limit
from .simulated_replies import SimulatedRelay
from .stored_responses import StoredResponses
from .upstream import Upstream
from .upstreams import Upstreams

_LONGEST_MODEL_NAME = 200
_NOT_IN_AN_ECHO = r"""(?! \\* ["'] \s* : \s* [{\d] )"""
"""Some errors quote the whole request, where each name is followed by its value."""
_NAMES_A_CAP = re.compile(
    rf"max_?(completion_|output_?)?tokens {_NOT_IN_AN_ECHO}", re.IGNORECASE | re.VERBOSE
)
_NAMES_STREAM_OPTIONS = re.compile(f"stream_options {_NOT_IN_AN_ECHO}", re.VERBOSE)


class Arrival(Struct, frozen=True):
    """A request as it came, less the stand-in key."""

    route: Route
    query: str
    headers: dict[str, str]
    data: bytes
    body: dict[str, Any]

    @property
    def model(self) -> str | None:
        """Raises Refusal."""
        name = self.route.model or as_str(self.body.get("model"))
        if name and len(name) > _LONGEST_MODEL_NAME:
            message = f"the model's name is longer than {_LONGEST_MODEL_NAME} characters."
            raise Refusal("request", message)
        return name or None

    @property
    def streams(self) -> bool:
        return self.route.always_streams or bool(self.body.get("stream"))


class MeteredCalls:
    def __init__(self, paid_path: PaidPath, upstreams: Upstreams) -> None:
        self._paid_path = paid_path
        self._state = paid_path.state
        self._texts = paid_path.recorder.texts
        self._upstreams = upstreams
        self._endpoints = RelayedEndpoints(paid_path.recorder)
        self._excerpts = Excerpts()
        self._stored_responses = StoredResponses()
        self.error: Exception | None = None
        """The first fault that was not a program's, such as a full disk."""

    async def respond(
        self, request: web.Request, arrival: Arrival, wire: Wire, booking: Booking
    ) -> web.StreamResponse:
        """Raises Refusal, or InputError for a mistake in an upstream's settings."""
        if arrival.model is None:
            raise Refusal("request", 'the request names no model. Give one under "model".')
        terms = booking.terms
        upstream = self._upstreams.find(arrival.route.service, arrival.model)
        sent = outgoing(
            wire,
            arrival.data,
            arrival.body,
            cap_parameter=upstream.preset.cap_parameter,
            max_tokens=terms.max_tokens,
            asks_usage=upstream.takes_stream_options,
        )
        asked = arrival.route.tail, arrival.query, replay_form(wire, arrival.body)
        key = digest(terms.purpose, upstream.identity, asked, length=32)
        if terms.replays and (saved := self._next_saved(booking, key, sent)):
            return replayed_response(wire, saved, sent.withholds_usage)

        if self._paid_path.offline:
            message = "it is offline, and the journal has no saved reply left for this request."
            raise Refusal("offline", f"{message} Leave out --offline to buy one.")
        if booking.refusal:
            raise booking.refusal.with_traceback(None)
        relay = Relay(wire, arrival.streams, sent.withholds_usage)
        call = self._call(arrival, wire, upstream, sent, relay, key, booking)
        relayed = Relayed(arrival.route.tail, sent.own_cap, afresh=not terms.replays)
        gate = CallGate(self._paid_path, self._excerpts, call, relayed, booking)
        buying = self._start_buying(call, gate, sent, booking)
        try:
            return await relay.respond(request, buying)
        except asyncio.CancelledError:  # The program has hung up.
            if gate.attempt is None:
                buying.cancel()
            elif not relay.has_responded:
                booking.unheard[key] = gate.attempt
                if gate.has_queued:
                    booking.given_up.add(key)
            raise
        finally:
            if relay.has_responded:
                booking.given_up.discard(key)

    def model_that_stored(self, response_id: str) -> str | None:
        return self._stored_responses.model_of(response_id)

    def _next_saved(self, booking: Booking, key: str, sent: Outgoing) -> AttemptCompleted | None:
        state = booking.requests.calls_of(key) if booking.requests else self._state
        replies = state.relayed_calls.replies.get(key, ())
        for number in range(booking.replies_passed.get(key, 0), len(replies)):
            attempt = replies[number].attempt
            if attempt > booking.position:
                break
            booking.replies_passed[key] = number + 1
            entry = state.ledger.entries[attempt]
            assert entry.completed is not None
            saved = self._texts.event(AttemptCompleted, entry.completed)
            if self._was_cut_by_a_lower_cap(saved, sent):
                continue
            booking.tally.replayed += 1
            booking.tally.replayed_redacted += saved.exchange.redacted
            self._note_result(booking, saved, sent, entry)
            return saved
        return None

    def _was_cut_by_a_lower_cap(self, saved: AttemptCompleted, sent: Outgoing) -> bool:
        """Our cap is no part of a key, but raising it must give the program the longer reply."""
        relayed = self._texts.event(AttemptStarted, saved.attempt).relayed
        if relayed is None or relayed.cap is None or not is_cut_off(saved, relayed.cap):
            return False
        return sent.own_cap is None or sent.own_cap > relayed.cap

    def _call(
        self,
        arrival: Arrival,
        wire: Wire,
        upstream: Upstream,
        sent: Outgoing,
        relay: Relay,
        key: str,
        booking: Booking,
    ) -> Call:
        if unpriceable := why_refused(wire, arrival.model or "", sent.body):
            raise Refusal("request", f"the call is refused, as it cannot be priced: {unpriceable}")
        size = self._endpoints.size(upstream, wire, sent, self._stored_responses.most_tokens)
        make = SimulatedRelay if upstream.is_simulated else RelayedEndpoint
        endpoint, hold = self._endpoints.find(upstream, wire, size, make)
        if upstream.is_simulated:
            url = f"{arrival.route.tail}?{arrival.query}"
        else:
            url = upstream.url_of(arrival.route, arrival.query)
        relay.secrets = upstream.secrets
        request = RelayedRequest(
            sent.text,
            size.input_tokens,
            size.bounds.output,
            body=sent.body,
            hold=hold,
            url=url,
            headers=arrival.headers | upstream.headers,
            relay=relay,
        )
        return Call(endpoint, booking.terms.purpose, request, key, booking.terms.subject)

    def _start_buying(
        self, call: Call, gate: CallGate, sent: Outgoing, booking: Booking
    ) -> asyncio.Task[Exchange]:
        """In a task of its own, which goes on if the program hangs up."""
        buying = asyncio.create_task(self._buy(call, gate, sent, booking))
        booking.open.add(buying)
        buying.add_done_callback(partial(_call_ended, booking, call.key))
        return buying

    async def _buy(self, call: Call, gate: CallGate, sent: Outgoing, booking: Booking) -> Exchange:
        try:
            completion = await self._paid_path.relay(call, gate, booking.terms.reservation)
        except Paused:
            raise self._stop(booking, self._refusal_after_pause(call, booking)) from None
        except Refusal as refusal:
            if not refusal.ends_buying:
                raise
            raise self._stop(booking, refusal) from None
        except Exception as error:
            self.error = self.error or error
            self._paid_path.stop_for(error)
            raise self._stop(booking, self._refusal_after_pause(call, booking)) from None
        self._note_rejection(booking, completion, sent, call)
        self._note_result(booking, completion, sent, self._state.ledger.entries[completion.attempt])
        return completion.exchange

    def _stop(self, booking: Booking, refusal: Refusal) -> Refusal:
        first = booking.stop(refusal)
        self._paid_path.admission.announce_change()  # Its other calls need wait no longer.
        return first.with_traceback(None)

    def _refusal_after_pause(self, call: Call, booking: Booking) -> Refusal:
        admission = self._paid_path.admission
        if admission.stopped or admission.shortfall is None:
            reason = self._paid_path.reason_for_pause().reason
            return Refusal("limit", f"no more calls are sent: {reason.rstrip('.')}.")
        return Refusal("limit", about_limit(admission.shortfall, call, booking.terms.wording))

    def _note_rejection(
        self, booking: Booking, completion: AttemptCompleted, sent: Outgoing, call: Call
    ) -> None:
        """The provider may have turned the call away for something that we put in it."""
        if completion.exchange.status not in BAD_REQUEST:
            return
        said = completion.exchange.body
        if sent.own_cap and _NAMES_A_CAP.search(said):
            booking.tally.rejected_for_our_cap += 1
        if sent.withholds_usage and _NAMES_STREAM_OPTIONS.search(said):
            booking.tally.rejected_for_usage += 1
            assert isinstance(call.endpoint, RelayedEndpoint)
            call.endpoint.upstream.takes_stream_options = False

    def _note_result(
        self, booking: Booking, completion: AttemptCompleted, sent: Outgoing, entry: Entry
    ) -> None:
        if sent.own_cap and is_cut_off(completion, sent.own_cap):
            booking.tally.cut_off_by_our_cap += 1
        if completion.exchange.unsent:
            booking.tally.unsent += 1
            booking.tally.why_unsent = completion.exchange.error
        endpoint = self._state.ledger.endpoints[entry.endpoint]
        if endpoint.wire == "openai-responses":
            self._stored_responses.note(completion, endpoint.name)
        if booking.on_result:
            booking.on_result(completion)


def _call_ended(booking: Booking, key: str, buying: asyncio.Task[Exchange]) -> None:
    booking.open.remove(buying)
    if buying.cancelled():
        booking.given_up.add(key)
    else:
        buying.exception()  # Or asyncio would complain, if the program hung up before it was told.

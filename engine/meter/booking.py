"""Whose calls a program is making just now, and on what terms."""

import asyncio
from collections.abc import Callable

from msgspec import Struct

from ...journal.events import AttemptCompleted, Purpose, RunPaused
from ..checkpoints.request_index import RequestIndex
from ..endpoints.endpoint import Subject
from ..paying.reservations import Reservation
from .case_limit import CaseLimit
from .open_calls import OpenCalls
from .refusals import Refusal

_MOST_MESSAGES = 20


class Wording(Struct, frozen=True):
    """What the user knows the settings as, for the messages that advise changing them."""

    max_tokens: str
    limits: dict[str, str] = {}
    """By its name in the experiment file, any limit that goes by another."""
    how_to_go_on: str = "run again"


class Terms(Struct, frozen=True, kw_only=True):
    purpose: Purpose
    wording: Wording
    replays: bool = True
    max_tokens: int | None = None
    case_limit: CaseLimit | None = None
    reservation: Reservation | None = None
    subject: Subject = Subject()
    outlasts_budget: bool = False
    """Whether calls are bought again once a shared budget that refused one has room."""


class Tally(Struct):
    """What the journal cannot show of a program's calls."""

    arrived: int = 0
    replayed: int = 0
    replayed_redacted: int = 0
    cut_off_by_our_cap: int = 0
    rejected_for_our_cap: int = 0
    rejected_for_usage: int = 0
    unsent: int = 0
    """Attempts that never reached their provider."""
    why_unsent: str = ""
    """Of the last of them."""
    refused: int = 0
    was_short_of_money: bool = False
    """Some refusal was for a limit, or for being offline."""
    refusals: dict[str, int] = {}
    """By message, for the first few messages."""


class Booking:
    def __init__(
        self,
        terms: Terms,
        position: int,
        on_result: Callable[[AttemptCompleted], object] | None = None,
        requests: RequestIndex | None = None,
    ) -> None:
        """Only replies from before `position` are replayed: a request sent twice is two calls.

        `on_result` is given the completion of each attempt that is bought or replayed.
        `requests` finds the saved replies, where the state does not hold them.
        """
        self.terms = terms
        self.position = position
        self.on_result = on_result
        self.requests = requests
        self.tally = Tally()
        self.replies_passed: dict[str, int] = {}
        """By request, how many of its saved replies have been used or passed over."""
        self.refusal: Refusal | None = None
        """The first for money. From then on nothing is bought, or the program might fall back on a
        cheaper model and so become another program."""
        self.refused = asyncio.Event()
        self.budget_pause: RunPaused | None = None
        """The last refusal by a shared budget that did not end the buying."""
        self.fault: Refusal | None = None
        """The first refusal of a call for anything but money."""
        self.open = OpenCalls()
        self.given_up: set[str] = set()
        """The requests that the program left after we made them queue, and never got through."""
        self.unheard: dict[str, int] = {}
        """By request, an attempt that the program left before its reply, and has not sent again."""

    def note_refusal(self, refusal: Refusal, is_call: bool) -> None:
        """Programs also probe for routes that they can do without, which is no call."""
        if refusal.ends_buying:
            self.stop(refusal)
        elif is_call and not refusal.is_for_money:
            self.fault = self.fault or refusal
        tally = self.tally
        tally.refused += 1
        tally.was_short_of_money |= refusal.is_for_money
        if refusal.message in tally.refusals or len(tally.refusals) < _MOST_MESSAGES:
            tally.refusals[refusal.message] = tally.refusals.get(refusal.message, 0) + 1

    def stop(self, refusal: Refusal) -> Refusal:
        """Returns the first such refusal."""
        self.refusal = self.refusal or refusal
        self.refused.set()
        return self.refusal

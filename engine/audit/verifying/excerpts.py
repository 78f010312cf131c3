"""Checks that a request which is stored with excerpts of earlier ones can be read back whole."""

from collections.abc import Iterator

import msgspec

from ....journal.events import REDACTED, AttemptStarted
from ....projections.folds.requests import excerpts_of, whole_length
from ....projections.folds.texts import Texts
from ...files.jsontext import parse_or_none

_SKIM = msgspec.json.Decoder(dict[str, msgspec.Raw])


class ExcerptAuditor:
    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._lengths: dict[int, int] = {}
        """By attempt, of the whole of each relayed request that can be read."""

    def problems(self, attempt: int, started: AttemptStarted) -> Iterator[str]:
        if started.relayed is None:
            return
        if misfit := self._misfit(started):
            yield misfit
            return
        self._lengths[attempt] = whole_length(started)
        if excerpts_of(started) and not _could_be_relayed(self._texts.request(attempt)):
            yield "its request is not JSON once its excerpts are put back"

    def _misfit(self, started: AttemptStarted) -> str | None:
        position = 0
        for excerpt in excerpts_of(started):
            if excerpt.attempt not in self._lengths:
                return f"it has an excerpt of event {excerpt.attempt}, which is no earlier request"
            end = excerpt.start + excerpt.length
            if not 0 <= excerpt.start < end <= self._lengths[excerpt.attempt]:
                return f"it has an excerpt that is outside the request of event {excerpt.attempt}"
            if not position <= excerpt.at <= len(started.request):
                return "it has an excerpt that is out of place in its request"
            position = excerpt.at
        return None


def _could_be_relayed(request: str) -> bool:
    """The meter passes on only JSON objects, but removing a secret can break one."""
    try:
        _SKIM.decode(request)
    except (msgspec.DecodeError, RecursionError):
        lenient = parse_or_none(request.removeprefix("\ufeff"))
        return isinstance(lenient, dict) or REDACTED in request
    return True

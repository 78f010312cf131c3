"""What follows a batch that did not go well: another round, or a pause."""

from collections import Counter

import structlog

from ....journal.events import AttemptCompleted, BatchEnding, FailureKind
from ....projections.folds.batches import OpenBatch
from ....projections.formatting import counted
from ..admission import Admission
from ..recorder import Recorder
from ..retries import MOST_FAILED_CALLS
from .services import Services

log = structlog.get_logger()

_MOST_FRUITLESS = 3
"""Batches in a row of which nothing ran. Their items' tries are not counted, so these are."""


class Setbacks:
    def __init__(self, recorder: Recorder, admission: Admission, services: Services) -> None:
        self._state = recorder.state
        self._texts = recorder.texts
        self._admission = admission
        self._services = services
        self._fruitless: Counter[str] = Counter()

    def cannot_send(self, batch: OpenBatch, kind: FailureKind, message: str) -> None:
        code = {"server": "provider", "request": "config"}.get(kind, kind)
        self._admission.close(code, f'a batch for "{self._model(batch)}" was not taken: {message}')

    def after(self, batch: OpenBatch, ending: BatchEnding, reason: str) -> None:
        """Once it has ended in the journal."""
        model = self._model(batch)
        if ending != "completed":
            log.warning("batch ended early", model=model, ending=ending, reason=reason)
        endpoint = self._services.unchanged_model_of(batch)
        if endpoint is None:
            return
        ran = self._items_that_ran(batch)
        if ending == "cancelled":
            kept = f"{len(ran):,} of its {counted(len(batch.attempts), 'call')} had run"
            self._admission.close("cancelled", f'a batch for "{model}" was cancelled; {kept}')
        elif ending == "failed":
            self._admission.close("config", f'a batch for "{model}" was rejected: {reason}')
        elif ran:
            self._fruitless[batch.endpoint] = 0
            self._after_failures(model, ran, endpoint.attempts)
        elif ending != "too_large" or len(batch.attempts) == 1:  # Otherwise the next is smaller.
            self._count_fruitless(batch, reason)

    def _after_failures(self, model: str, ran: list[int], attempts: int) -> None:
        """The rules of direct calls, but that a batch's results come in no order."""
        out_of_tries: list[str] = []
        failures = 0
        for attempt in ran:
            entry = self._state.ledger.entries[attempt]
            if entry.call in self._state.saved_calls.replies:
                continue
            failure = self._completion(attempt).failure
            if failure is None:
                continue
            failures += 1
            log.info("attempt failed", model=model, kind=failure.kind, message=failure.message)
            if failure.kind in ("account", "config"):
                self._admission.close(failure.kind, f'"{model}" cannot be used: {failure.message}')
            elif failure.kind != "request" and self._tries(entry.call) >= attempts:
                out_of_tries.append(failure.message)
        if failures == len(ran) and len(out_of_tries) >= MOST_FAILED_CALLS:
            reason = f'{len(out_of_tries):,} calls in a row to "{model}" failed: {out_of_tries[0]}'
            self._admission.close("provider", reason)

    def _count_fruitless(self, batch: OpenBatch, reason: str) -> None:
        self._fruitless[batch.endpoint] += 1
        if self._fruitless[batch.endpoint] >= _MOST_FRUITLESS:
            batches = f'{_MOST_FRUITLESS} batches in a row for "{self._model(batch)}"'
            self._admission.close("provider", f"{batches} gave no result: {reason}")

    def _items_that_ran(self, batch: OpenBatch) -> list[int]:
        ran: list[int] = []
        for attempt in batch.attempts:
            entry = self._state.ledger.entries[attempt]
            if entry.completed is None:
                continue
            if entry.outcome != "void" or not self._completion(attempt).exchange.unsent:
                ran.append(attempt)
        return ran

    def _tries(self, call: str) -> int:
        failed = self._state.batches.failed.get(call)
        return failed.tries if failed else 0

    def _completion(self, attempt: int) -> AttemptCompleted:
        completion = self._texts.completion(attempt)
        assert completion is not None
        return completion

    def _model(self, batch: OpenBatch) -> str:
        return self._state.ledger.endpoints[batch.endpoint].model

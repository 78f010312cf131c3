"""What follows a batch that did not go well: another batch round, or a pause."""

from ....journal.events import BatchEnding, FailureKind
from ....projections.folds.batches import CANCELLED, OpenBatch
from ....projections.formatting import counted
from ...diagnostics import log
from ..admission import Admission
from ..recorder import Recorder
from ..retries import MOST_FAILED_CALLS
from .services import Services

_MOST_FRUITLESS = 3
"""Batches in a row of which nothing ran. Their items' tries are not counted, so these are."""


class Setbacks:
    def __init__(self, recorder: Recorder, admission: Admission, services: Services) -> None:
        self._state = recorder.state
        self._texts = recorder.texts
        self._admission = admission
        self._services = services

    def cannot_send(self, batch: OpenBatch, kind: FailureKind, message: str) -> None:
        code = {"server": "provider", "request": "config"}.get(kind, kind)
        self._admission.stop_buying(
            code, f'a batch for "{self._model(batch)}" was not taken: {message}'
        )

    def after(self, batch: OpenBatch, ending: BatchEnding, reason: str) -> None:
        """Once it has ended in the journal."""
        model = self._model(batch)
        if ending != "completed":
            log.warning("batch ended early", model=model, ending=ending, reason=reason)
        endpoint = self._services.unchanged_model_of(batch)
        if endpoint is None:
            return
        fruitless = self._state.batches.fruitless.get(batch.endpoint, 0)
        if ending == "cancelled":
            self.heed_cancellation()
        elif ending == "failed":
            self._admission.stop_buying("config", f'a batch for "{model}" was rejected: {reason}')
        elif fruitless >= _MOST_FRUITLESS:
            batches = f'{fruitless} batches in a row for "{model}"'
            self._admission.stop_buying("provider", f"{batches} gave no result: {reason}")
        else:
            self._after_failures(batch, endpoint.attempts)

    def heed_cancellation(self) -> None:
        batch = self._state.batches.cancelled
        if batch and self._services.unchanged_model_of(batch):
            kept = f"{batch.ran:,} of its {counted(len(batch.attempts), 'call')} had run"
            reason = f'a batch for "{self._model(batch)}" was cancelled; {kept}'
            self._admission.stop_buying(CANCELLED, reason)

    def _after_failures(self, batch: OpenBatch, attempts: int) -> None:
        """The rules of direct calls, but that a batch's results come in no order."""
        model = self._model(batch)
        out_of_tries: list[str] = []
        has_a_reply = False
        for attempt in batch.attempts:
            call = self._state.ledger.entries[attempt].call
            if call in self._state.saved_calls.replies:
                has_a_reply = True
                continue
            completion = self._texts.completion(attempt)
            if completion is None or completion.failure is None or completion.exchange.unsent:
                continue
            kind, message = completion.failure.kind, completion.failure.message
            log.info("attempt failed", model=model, kind=kind, message=message)
            if kind in ("account", "config"):
                self._admission.stop_buying(kind, f'"{model}" cannot be used: {message}')
            elif kind != "request" and self._tries(call) >= attempts:
                out_of_tries.append(message)
        if not has_a_reply and len(out_of_tries) >= MOST_FAILED_CALLS:
            reason = f'{len(out_of_tries):,} calls in a row to "{model}" failed: {out_of_tries[0]}'
            self._admission.stop_buying("provider", reason)

    def _tries(self, call: str) -> int:
        failed = self._state.tries.failed.get(call)
        return failed.tries if failed else 0

    def _model(self, batch: OpenBatch) -> str:
        return self._state.ledger.endpoints[batch.endpoint].model

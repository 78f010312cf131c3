"""An arm: gets each case's answer from the journal or from its source, and files it."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...journal.design import FrozenArm
from ...journal.events import AnswerLapsed, Purpose, UnitWritten
from ...journal.round_specs import in_round
from ...journal.units import Answer, digest_of_answer
from ...journal.value import digest
from ...projections.folds.state import State
from ...projections.folds.texts import as_text
from ..endpoints.endpoint import ASSUMED_REPLY_BYTES
from ..errors import Place
from ..experiment.cases import Case
from ..experiment.settings import ArmSettings
from ..experiment.templates.template import Condition
from ..providers.conversation import Message
from .answer_sources import AnswerSource, Draft
from .approval import Approval
from .context import Context, NotYetKnown
from .reasoning import without_reasoning

_FILLER = "word "
_ONLY_REASONING = "It is all reasoning, and no answer follows."


class ArmAnswer(Struct, frozen=True):
    """An answer as graders are given it."""

    value: Any
    gradable: bool = True
    stand_ins: tuple[int, ...] = ()
    """Empty, unless a plan has put a stand-in for the value. Then it holds the stand-in's size."""
    unit: Answer | None = None


class _FiledAnswer(Struct, frozen=True):
    unit: Answer
    value: Any
    detail: str = ""


class Arm:
    """With an approval, the source's answer is a proposal, and what approving gives is graded."""

    def __init__(
        self,
        place: Place,
        name: str,
        settings: ArmSettings,
        source: AnswerSource,
        approval: Approval | None,
        round_name: str | None = None,
    ) -> None:
        self.name = name
        self.column = settings.column
        self.prompt_fields = source.prompt_fields
        self.other_fields = source.other_fields
        self.notices = source.notices
        self.is_a_chat = source.is_a_chat
        self.family = settings.family.casefold() if settings.family else source.family
        self.skip = Condition(place.at("skip"), settings.skip) if settings.skip else None
        self._source = source
        self._grades_cut_off_answers = settings.grade_truncated
        self._approval = approval
        # A column gives the same answer in every round.
        self._round = round_name if settings.column is None else None
        plain_spec = digest(name, source.identity, settings.version, length=12)
        self._source_spec = in_round(plain_spec, self._round)
        self.spec = self._source_spec
        longest_answer = source.longest_answer
        if approval:
            self.spec = in_round(digest(plain_spec, approval.identity, length=12), self._round)
            longest_answer = ASSUMED_REPLY_BYTES
        filler = _FILLER * (longest_answer // len(_FILLER))
        self._stand_in = ArmAnswer(filler, stand_ins=(longest_answer,))

    def freeze(self, cases: Sequence[Case]) -> FrozenArm:
        skipped: list[str] = []
        if self.skip:
            skipped = [case.id for case in cases if self._skips(case)]
        return FrozenArm(self.name, self.spec, self.family, tuple(skipped))

    def _skips(self, case: Case) -> bool:
        return self.skip is not None and self.skip.holds(case.fields, case.where)

    def opening(self, case: Case) -> list[Message]:
        """The turns that it begins a chat with. Empty for a plain prompt or a skipped case."""
        if not self.is_a_chat or self._skips(case):
            return []
        return self._source.opening(case)

    async def answer(self, context: Context, case: Case, repeat: int) -> ArmAnswer:
        try:
            filed = await self._answer(context, case, repeat)
        except NotYetKnown:
            return self._stand_in
        return ArmAnswer(filed.value, gradable=filed.unit.cause is None, unit=filed.unit)

    async def _answer(self, context: Context, case: Case, repeat: int) -> _FiledAnswer:
        if saved := self._saved(context, self.spec, case, repeat):
            if context.state.units.is_outdated(saved.unit):
                return await self._file_again(context, case, saved)
            return saved
        if self._approval is None:
            draft = await self._draft(context, case, repeat)
            return self._file(context, self.spec, case, repeat, draft)

        proposal = self._saved(context, self._source_spec, case, repeat)
        if proposal is None:
            draft = await self._draft(context, case, repeat)
            proposal = self._file(context, self._source_spec, case, repeat, draft)
        if proposal.unit.cause:
            # There is nothing to approve, so the failed proposal is the answer too. Its calls
            # through `llm` have been counted already.
            unit = replace(proposal.unit, spec=self.spec, from_python=False, program=None)
            return _write(context, replace(proposal, unit=unit))
        finished = await self._approval.run(context, case, proposal.unit, proposal.value)
        approved = Draft(
            finished.state,
            detail=finished.error or "",
            cause="error" if finished.error else None,
            retry=bool(finished.error),
            attempts=proposal.unit.attempts,
            ms=proposal.unit.ms,
            step=finished.step,
            sdk=proposal.unit.sdk,
            also_called=proposal.unit.also_called,
            redacted=proposal.unit.redacted or finished.redacted,
            has_transcript=proposal.unit.has_transcript,
            tool_runs=proposal.unit.tool_runs,
            images=proposal.unit.images,
        )
        return self._file(context, self.spec, case, repeat, approved)

    def filed(self, state: State, case: Case, repeat: int) -> Answer | None:
        return self._filed_under(state, self.spec, case, repeat)

    def _filed_under(self, state: State, spec: str, case: Case, repeat: int) -> Answer | None:
        unit = state.units.get(Answer, spec, case.content, repeat)
        if unit is None or self._source.has_lapsed(unit) or self._has_other_images(unit, case):
            return None
        return unit

    def _has_other_images(self, unit: Answer, case: Case) -> bool:
        return bool(unit.images) and self._source.images_now(unit, case) != unit.images

    def lapsed(self, state: State, cases: Sequence[Case]) -> Iterator[AnswerLapsed]:
        """Its saved answers to these cases that were made from image files that have changed."""
        if not state.images.positions:
            return
        by_content = {case.content: case for case in cases}
        for spec in dict.fromkeys((self._source_spec, self.spec)):
            for filed in state.units.all_of(spec):
                unit = filed.unit
                case = by_content.get(unit.content)
                if case is None or self._skips(case) or not isinstance(unit, Answer):
                    continue
                if self._has_other_images(unit, case):
                    yield AnswerLapsed(spec, unit.content, unit.case, unit.repeat, self.name)

    def _saved(self, context: Context, spec: str, case: Case, repeat: int) -> _FiledAnswer | None:
        """The answer in the journal, unless it is one to be tried again."""
        unit = self._filed_under(context.state, spec, case, repeat)
        if unit is None or context.is_to_retry(unit):
            return None
        detail = context.texts.written(unit).detail if unit.cause else ""
        return _FiledAnswer(unit, context.texts.answer(unit), detail)

    async def _file_again(self, context: Context, case: Case, saved: _FiledAnswer) -> _FiledAnswer:
        unit = saved.unit
        draft = Draft(
            saved.value,
            detail=saved.detail,
            cause=unit.cause,
            attempts=unit.attempts,
            ms=unit.ms,
            is_reply=unit.is_reply,
            from_python=unit.from_python,
            step=unit.step,
        )
        if self._approval is None:  # Otherwise the answer is what approving it gave.
            purpose = Purpose("arm", case.id, unit.repeat, self.name, round=self._round)
            draft = await self._source.read_again(context, case, purpose, draft)
        return self._file(context, self.spec, case, unit.repeat, draft)

    async def _draft(self, context: Context, case: Case, repeat: int) -> Draft:
        purpose = Purpose("arm", case.id, repeat, self.name, round=self._round)
        return await self._source.draft(context, case, purpose, self._source_spec)

    def _file(
        self, context: Context, spec: str, case: Case, repeat: int, draft: Draft
    ) -> _FiledAnswer:
        has_no_answer = draft.cause and draft.value is None
        text = "" if has_no_answer else as_text(draft.value)
        said = without_reasoning(text)
        if text and not said and not draft.cause and not self._grades_cut_off_answers:
            draft = replace(draft, cause="reasoning_only", detail=_ONLY_REASONING)
        was_batched = context.state.ledger.any_batched(draft.attempts)
        unit = Answer(
            spec=spec,
            content=case.content,
            case=case.id,
            repeat=repeat,
            arm=self.name,
            cause=draft.cause,
            retry=draft.retry,
            attempts=draft.attempts,
            from_python=draft.from_python,
            digest=digest_of_answer(text),
            length=len(said),
            ms=None if was_batched else draft.ms,
            is_reply=draft.is_reply,
            step=draft.step,
            sdk=draft.sdk,
            redacted=draft.redacted,
            program=draft.program,
            also_called=draft.also_called,
            allowance=draft.case_limit,
            has_transcript=draft.has_transcript,
            tool_runs=draft.tool_runs,
            images=draft.images,
        )
        return _write(context, _FiledAnswer(unit, draft.value, draft.detail))


def _write(context: Context, filed: _FiledAnswer) -> _FiledAnswer:
    # A reply is in its attempt's completion already, and is not stored a second time.
    stored = None if filed.unit.is_reply else filed.value
    context.write(UnitWritten(filed.unit, stored, filed.detail))
    return filed

"""The panel: every seat reads every pair blind, in both orders."""

from collections.abc import Sequence

from ....journal.design import FrozenPanel, FrozenSeat
from ....journal.events import Purpose, UnitWritten
from ....journal.units import Pair, Reading
from ....journal.value import digest
from ....projections.folds.texts import as_text
from ....projections.grades.agreement import PANEL
from ...endpoints.endpoint import Endpoint, Subject
from ...errors import Place
from ...experiment.settings import PanelSettings
from ...experiment.templates.template import Template
from ..context import Context
from ..reasoning import names_a_mark
from .asking import Question, ask, judges_of
from .grader import AnswerToGrade, Columns
from .judge_prompt import JudgePrompt
from .lookalikes import as_seen


class PanelGrader:
    name = PANEL

    def __init__(self, place: Place, settings: PanelSettings, seats: Sequence[Endpoint]) -> None:
        self.prompt = JudgePrompt(place, settings, "winner")
        if settings.criteria is None and self.prompt.uses("criteria"):
            message = "the prompt uses criteria. Add them, or write case.criteria for a field."
            raise place.error(message)
        self._settings = settings
        self._seats = judges_of(seats)
        self.with_reasoning = settings.with_reasoning or names_a_mark(settings.criteria)
        self._criteria = Template(place.at("criteria"), settings.criteria or "")
        self.fields = [*self.prompt.fields, *self._criteria.fields]

    def freeze(self, columns: Columns) -> FrozenPanel:
        self.prompt.check_against(columns)
        identities = [seat.endpoint.reply_identity for seat in self._seats]
        models = [seat.endpoint.frozen for seat in self._seats]
        wording = self._settings.criteria, self.prompt.wording(columns)
        exclude_same_family = self._settings.exclude_same_family
        return FrozenPanel(
            spec=digest(identities, wording, length=12),
            seats=tuple(FrozenSeat(each.model, each.family) for each in models),
            fingerprint=digest(sorted(identities), wording, exclude_same_family, length=12),
            parsing=self.prompt.parsing,
            exclude_same_family=exclude_same_family,
        )

    async def compare(
        self,
        context: Context,
        answer: AnswerToGrade,
        baseline: object,
        baseline_stand_ins: tuple[int, ...],
    ) -> None:
        """Write the seats' readings of an arm's answer beside the baseline's."""
        stand_ins = answer.stand_ins + baseline_stand_ins
        questions = self._questions(answer, as_text(baseline), stand_ins)
        asking = [ask(context, self.prompt, question) for question in questions.values()]
        results = await context.together(asking)
        readings = tuple(
            Reading(seat, swapped, result.winner, result.cause, result.attempts)
            for (seat, swapped), result in zip(questions, results, strict=True)
        )
        pair = Pair(
            spec=answer.spec,
            content=answer.case.content,
            case=answer.case.id,
            repeat=answer.repeat,
            arm=answer.arm,
            grader=self.name,
            readings=readings,
            retry=any(reading.cause == "error" for reading in readings),
        )
        context.write(UnitWritten(pair, reasons=tuple(result.reason for result in results)))

    def _questions(
        self, answer: AnswerToGrade, baseline: str, stand_ins: tuple[int, ...]
    ) -> dict[tuple[int, bool], Question]:
        """By seat, and whether the order is swapped. The baseline is shown first unless it is."""
        case = answer.case
        criteria = self._criteria.render(case.fields, case.where)
        if self._settings.criteria is not None and not as_seen(criteria):
            raise self._criteria.error(
                f"on {case.where}, the criteria are blank, so there is nothing to judge by."
            )
        questions: dict[tuple[int, bool], Question] = {}
        for swapped in (False, True):
            shown = (answer.text, baseline) if swapped else (baseline, answer.text)
            order = "swapped" if swapped else "original"
            purpose = Purpose("panel", case.id, answer.repeat, answer.arm, self.name, order)
            messages = self.prompt.messages(case, answer.columns, criteria, shown)
            subject = Subject(case.fields, "winner", shown)
            for number, seat in enumerate(self._seats):
                questions[number, swapped] = Question(seat, purpose, messages, subject, stand_ins)
        # Each seat's two readings stand together.
        return {key: questions[key] for key in sorted(questions)}

"""A rubric: one call for each answer, assertion and judge."""

from collections.abc import Sequence

from ....journal.design import FrozenAssertion, FrozenGrader
from ....journal.events import Purpose, UnitWritten
from ....journal.units import Vote
from ....journal.value import digest
from ...endpoints.endpoint import Endpoint, Subject
from ...errors import Place
from ...experiment.settings import RubricSettings
from ...experiment.templates.template import Template, fields_of
from ..context import Context
from ..reasoning import names_a_mark
from .asking import Question, ask, judges_of
from .grader import AnswerToGrade, Columns, Grader
from .judge_prompt import JudgePrompt
from .lookalikes import as_seen


class RubricGrader(Grader):
    def __init__(
        self,
        place: Place,
        name: str,
        rubric: RubricSettings,
        judges: Sequence[Endpoint],
        first_copy: int = 0,
    ) -> None:
        """`first_copy` keeps two profiles apart that are the same model with the same settings."""
        self.name = name
        self.prompt = JudgePrompt(place, rubric, "score")
        self._judges = judges_of(judges, first_copy)
        self._assertions = rubric.spelled_out
        self.with_reasoning = rubric.with_reasoning or names_a_mark(rubric.assertions)
        if rubric.prompt and len(self._assertions) > 1 and not self.prompt.uses("assertion"):
            message = "show {{ assertion }}, or every assertion is the same question."
            raise place.at("prompt").error(message)
        self._templates = {
            key: Template(place.at("assertions", key), assertion.rubric)
            for key, assertion in self._assertions.items()
        }
        self.fields = [*self.prompt.fields, *fields_of(*self._templates.values())]

    def freeze(self, columns: Columns) -> FrozenGrader:
        self.prompt.check_against(columns)
        wording = self.prompt.wording(columns)
        identities = [judge.endpoint.reply_identity for judge in self._judges]
        copies = [judge.copy for judge in self._judges]

        def fingerprint(judged_by: Sequence[str]) -> str:
            return digest(self._assertions, sorted(judged_by), wording, length=12)

        # Weights and thresholds are applied by the projections, so a change needs no new units.
        texts = [(key, assertion.rubric) for key, assertion in self._assertions.items()]
        assertions = tuple(
            FrozenAssertion(key, assertion.weight, assertion.threshold)
            for key, assertion in self._assertions.items()
        )
        return FrozenGrader(
            name=self.name,
            spec=digest(self.name, texts, identities, copies, wording, length=12),
            assertions=assertions,
            judges=tuple(judge.endpoint.frozen.model for judge in self._judges),
            parsing=self.prompt.parsing,
            fingerprint=fingerprint(identities),
            judge_fingerprints=tuple(fingerprint([identity]) for identity in identities),
        )

    async def grade(self, context: Context, answer: AnswerToGrade) -> None:
        questions = self._questions(answer)
        asking = [ask(context, self.prompt, question) for question in questions.values()]
        results = await context.together(asking)
        votes = tuple(
            Vote(assertion, judge, result.score, result.cause, result.attempts)
            for (assertion, judge), result in zip(questions, results, strict=True)
        )
        retry = any(vote.cause == "error" for vote in votes)
        grade = answer.grade(self.name, votes=votes, retry=retry)
        context.write(UnitWritten(grade, reasons=tuple(result.reason for result in results)))

    def _questions(self, answer: AnswerToGrade) -> dict[tuple[str, int], Question]:
        """By assertion and the judge's place in the list."""
        case = answer.case
        subject = Subject(case.fields, "score", (answer.text,))
        questions: dict[tuple[str, int], Question] = {}
        for key, template in self._templates.items():
            assertion = template.render(case.fields, case.where)
            if not as_seen(assertion):
                raise template.error(
                    f"on {case.where}, the assertion is blank, so there is nothing to grade by."
                )
            messages = self.prompt.messages(case, answer.columns, assertion, subject.answers)
            purpose = Purpose("judge", case.id, answer.repeat, answer.arm, self.name, key)
            for number, judge in enumerate(self._judges):
                questions[key, number] = Question(
                    judge, purpose, messages, subject, answer.stand_ins
                )
        return questions

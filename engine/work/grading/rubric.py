"""A rubric: one call for each answer, assertion and judge."""

from collections.abc import Sequence

from ....journal.design import FrozenAssertion, FrozenGrader
from ....journal.events import Purpose, UnitWritten
from ....journal.units import Vote
from ....journal.value import digest
from ...endpoints.endpoint import Endpoint, Subject
from ...errors import KeyPath, Place
from ...experiment.settings import RubricSettings
from ...experiment.templates import Template
from ...files.yaml_file import YamlFile
from ...paying.planned_call import PlannedCall
from ..context import History, RunContext, together
from .asking import Asking, Question, copies
from .graders import Grader, Target


class RubricGrader(Grader):
    def __init__(
        self,
        file: YamlFile,
        place: KeyPath,
        name: str,
        rubric: RubricSettings,
        judges: Sequence[Endpoint],
        first_copy: int = 0,
    ) -> None:
        """`first_copy` keeps two profiles apart when they are the same model with the same settings."""
        self.name, self._judges, self._assertions = name, judges, rubric.spelled_out
        self.asking = Asking(file, place, rubric, "score")
        if rubric.prompt and len(self._assertions) > 1 and "assertion" not in self.asking.variables:
            raise file.error(
                (*place, "prompt"), "show {{ assertion }}, or every assertion is the same question."
            )
        self._templates = {
            key: Template(Place(file, (*place, "assertions", key)), assertion.rubric)
            for key, assertion in self._assertions.items()
        }
        self.fields = [
            *self.asking.fields,
            *(f for each in self._templates.values() for f in each.fields),
        ]
        self._copies = [first_copy + copy for copy in copies(judges)]

    @property
    def frozen(self) -> FrozenGrader:
        identities = [judge.reply_identity for judge in self._judges]
        texts = [(key, assertion.rubric) for key, assertion in self._assertions.items()]
        return FrozenGrader(
            self.name,
            # Weights and thresholds are applied by the projections, so changing them needs no new units.
            digest(self.name, texts, identities, self._copies, self.asking.wording, length=12),
            tuple(
                FrozenAssertion(key, a.weight, a.threshold) for key, a in self._assertions.items()
            ),
            tuple(judge.frozen.model for judge in self._judges),
            self.asking.parsing,
            fingerprint=self._fingerprint(identities),
            judge_fingerprints=tuple(self._fingerprint([identity]) for identity in identities),
        )

    def _fingerprint(self, identities: list[str]) -> str:
        return digest(self._assertions, sorted(identities), self.asking.wording, length=12)

    def _questions(self, target: Target) -> list[Question]:
        case, text = target.case, target.text
        questions: list[Question] = []
        for key, template in self._templates.items():
            messages = self.asking.messages(case, template.render(case.fields, case.where), [text])
            purpose = Purpose("judge", case.id, target.repeat, target.arm, self.name, key)
            subject = Subject(case.fields, "score", (text,))
            questions += [
                Question(judge, copy, purpose, messages, subject)
                for judge, copy in zip(self._judges, self._copies, strict=True)
            ]
        return questions

    def owed(self, books: History, target: Target) -> list[PlannedCall]:
        return [
            owed
            for each in self._questions(target)
            for owed in self.asking.owed(books, each, target.stand_ins)
        ]

    async def grade(self, desk: RunContext, target: Target) -> UnitWritten:
        questions = self._questions(target)
        heard = await together([self.asking.ask(desk, question) for question in questions])
        votes = tuple(
            Vote(
                q.purpose.part or "",
                n % len(self._judges),
                h.verdict and h.verdict.score,
                h.cause,
                h.attempts,
            )
            for n, (q, h) in enumerate(zip(questions, heard, strict=True))
        )
        grade = target.grade(
            self.name, votes=votes, retry=any(vote.cause == "error" for vote in votes)
        )
        return UnitWritten(grade, reasons=tuple(each.reason for each in heard))

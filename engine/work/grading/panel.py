"""The panel: every seat reads every pair blind, in both orders."""

from ....journal.design import FrozenPanel, FrozenSeat
from ....journal.events import Purpose, UnitWritten
from ....journal.units import Pair, Reading
from ....journal.value import digest
from ....projections.folds.texts import as_text
from ....projections.grades.agreement import PANEL
from ...endpoints.endpoint import Subject
from ...errors import Place
from ...experiment.settings import PanelSettings
from ...experiment.templates import Template
from ...paying.planned_call import PlannedCall
from ..catalog import Catalog
from ..context import History, RunContext, together
from .asking import Asking, Question, copies
from .graders import Target


class PanelGrader:
    name = PANEL

    def __init__(self, catalog: Catalog, panel: PanelSettings) -> None:
        file = catalog.experiment.file
        self._panel, self._seats = panel, [catalog.model(name) for name in panel.seats]
        self.asking = Asking(file, ("panel",), panel, "winner")
        if panel.criteria is None and "criteria" in self.asking.variables:
            raise file.error(
                ("panel",),
                "the prompt uses criteria. Add them, or write case.criteria for a field.",
            )
        self._criteria = Template(Place(file, ("panel", "criteria")), panel.criteria or "")
        self.fields = [*self.asking.fields, *self._criteria.fields]
        self._copies = copies(self._seats)

    @property
    def frozen(self) -> FrozenPanel:
        identities = [seat.reply_identity for seat in self._seats]
        wording = self._panel.criteria, self.asking.wording
        return FrozenPanel(
            digest(identities, wording, length=12),
            tuple(FrozenSeat(seat.frozen.model, seat.frozen.family) for seat in self._seats),
            digest(sorted(identities), wording, self._panel.exclude_same_family, length=12),
            self.asking.parsing,
            self._panel.exclude_same_family,
        )

    def _questions(self, target: Target, baseline: object) -> list[tuple[int, bool, Question]]:
        case, texts = target.case, (as_text(baseline), target.text)
        criteria = self._criteria.render(case.fields, case.where)
        orders = [
            (
                swapped,
                Purpose(
                    "panel",
                    case.id,
                    target.repeat,
                    target.arm,
                    self.name,
                    "swapped" if swapped else "original",
                ),
                self.asking.messages(case, criteria, shown),
                Subject(case.fields, "winner", shown),
            )
            for swapped, shown in ((False, texts), (True, (texts[1], texts[0])))
        ]
        return [
            (seat, swapped, Question(endpoint, self._copies[seat], purpose, messages, subject))
            for seat, endpoint in enumerate(self._seats)
            for swapped, purpose, messages, subject in orders
        ]

    def owed(self, books: History, target: Target, baseline: object) -> list[PlannedCall]:
        questions = self._questions(target, baseline)
        return [
            owed
            for _, _, question in questions
            for owed in self.asking.owed(books, question, target.stand_ins)
        ]

    async def compare(self, desk: RunContext, target: Target, baseline: object) -> UnitWritten:
        questions = self._questions(target, baseline)
        heard = await together([self.asking.ask(desk, question) for _, _, question in questions])
        readings = tuple(
            Reading(seat, swapped, each.verdict and each.verdict.winner, each.cause, each.attempts)
            for (seat, swapped, _), each in zip(questions, heard, strict=True)
        )
        pair = Pair(
            spec=target.spec,
            content=target.case.content,
            case=target.case.id,
            repeat=target.repeat,
            arm=target.arm,
            grader=self.name,
            readings=readings,
            retry=any(reading.cause == "error" for reading in readings),
        )
        return UnitWritten(pair, reasons=tuple(each.reason for each in heard))

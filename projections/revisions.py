"""The frozen revisions, and where their cases are."""

from ..journal.events import CasesFrozen, JournalCreated, Record, RevisionFrozen, RunStarted
from ..journal.prices import Price
from ..journal.revision import Calibration, Design


class Revisions:
    def __init__(self) -> None:
        self.name = ""
        self.all: list[RevisionFrozen] = []
        self.cases: dict[str, tuple[str, int]] = {}
        """By content, each case's id and the position of its fields."""
        self.design: Design | None = None
        """The experiment as it was last run."""
        self.design_revision: int | None = None
        self.calibration: Calibration | None = None
        """The calibration as it was last run."""
        self._simulated: dict[type, bool] = {}

    @property
    def simulated(self) -> bool:
        """Whether the results, as last run, rest on a simulated model."""
        return any(self._simulated.values())

    def apply(self, record: Record) -> None:
        match event := record.event:
            case JournalCreated():
                self.name = event.name
            case CasesFrozen():
                self.cases |= {case.content: (case.id, record.position) for case in event.cases}
            case RevisionFrozen():
                self.all.append(event)
            case RunStarted():
                revision = self.all[event.revision - 1]
                design = revision.design
                self._simulated[type(design)] = any(each.simulated for each in revision.endpoints.values())
                if isinstance(design, Design):
                    self.design, self.design_revision = design, event.revision
                else:
                    self.calibration = design
            case _:
                pass

    def case_ids(self, design: Design) -> list[str]:
        return [self.cases[content][0] for content in design.cases]

    def looked_up_price(self, table: str, name: str) -> Price | None:
        """The price that a provider's table gave when this model was first used."""
        for endpoint in (each for revision in self.all for each in revision.endpoints.values()):
            if endpoint.name == name and endpoint.price and (endpoint.price.matched or "").startswith(f"{table}:"):
                return endpoint.price
        return None

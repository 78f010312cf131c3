"""The draws of whole cases that were made for labelling."""

from typing import ClassVar

from ...journal.events import CasesDrawn
from .fold import EventContext, Fold, Handlers


class Draws(Fold):
    by_position: dict[int, CasesDrawn] = {}
    """Oldest first."""

    def _cases_drawn(self, event: CasesDrawn, context: EventContext) -> None:
        self.by_position[context.record.position] = event

    HANDLERS: ClassVar[Handlers] = {CasesDrawn: _cases_drawn}

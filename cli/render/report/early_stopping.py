"""Where a run stopped early, what that saved, and how to finish it."""

from ....journal.events import StoppedEarly
from ....journal.money import dollars
from ....projections.formatting import counted
from ....projections.views.early_stopping import EarlyStopping
from ..layout.blocks import Paragraph

_CAUTION = (
    "Cases after a stop count as skipped, and every interval allows for it. A difference tends to "
    "be overstated at a stop: `run --in-full` finishes the run, for a precise figure."
)


def stopping_paragraphs(
    stopping: EarlyStopping | None, with_caution: bool = True
) -> list[Paragraph]:
    if stopping is None:
        return []
    places = "; ".join(map(_place, stopping.stops))
    seed = stopping.stops[0].seed
    text = f"early, in the random order of seed {seed}: {places}. {_saving(stopping)}"
    if with_caution:
        text += f" {_CAUTION}"
    return [Paragraph(text, "title", lead="stopped")]


def _place(stop: StoppedEarly) -> str:
    text = f'"{stop.arm}" at {stop.cases:,} of {counted(stop.of_cases, "case")}'
    if stop.of_units < stop.of_cases:
        text += f" ({stop.units:,} of {counted(stop.of_units, 'cluster')})"
    return text


def _saving(stopping: EarlyStopping) -> str:
    if not stopping.answers_saved:
        return "That saved no answers, since all had been asked for by then."
    text = f"That saved {stopping.answers_saved:,} of {counted(stopping.answers, 'answer')}"
    if stopping.saved_usd:
        text += f", or about {dollars(stopping.saved_usd)} with their grading"
    if stopping.answers_left_out:
        text += f"; {stopping.answers_left_out:,} more had been asked for, and went unused"
    return f"{text}."

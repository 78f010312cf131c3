"""The file in `decide.labels`, held to the draw that the journal has of it.

A correction is right only for a uniform draw. Rows that were deleted or left blank are seldom a
random part of one, so the file must have every row that was drawn, once, and no other.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...journal.calibration import Expectation
from ...journal.design import Design, DrawnLabels, FrozenGrader
from ...journal.events import CasesDrawn
from ...projections.folds.texts import as_text
from ...projections.formatting import Notice, counted, some_of
from ...projections.grades.drawn import why_outdated
from ...projections.stats.correction import FEWEST_LABELLED
from ..errors import InputError, suggest
from ..files.formulas import unguarded
from ..files.jsontext import field_text
from ..files.numbers import DecimalMark
from ..files.tables.read_table import read_table
from ..files.tables.rows import Row
from .encoding_notices import encoding_notices
from .expectations import expects_nothing, read_expectations
from .labels import OWN_COLUMNS, answer_digest
from .load import Experiment, table_beside

ID_PREFIX = "C"
"""It tells a row of `label --by-case` from one of plain `label`, and from a number."""

_DRAWN_ID = re.compile(ID_PREFIX + "[0-9a-f]{11}")
_DRAW = "`evalledger label --by-case`"


class DrawnLabelFile:
    def __init__(
        self,
        experiment: Experiment,
        design: Design,
        ids: Sequence[str],
        draws: Mapping[int, CasesDrawn],
    ) -> None:
        """`ids` are those of the design's cases. `draws` are the journal's, by position."""
        grader = design.deciding_grader
        decide = experiment.settings.decide
        assert decide is not None and decide.labels is not None and grader is not None
        self._path = _labels_path(experiment, decide.labels)
        self._grader = grader
        optional = (*OWN_COLUMNS, "expected.passed", "expected.score")
        table = read_table(self._path, needed=("id",), optional=optional)
        self.notices: list[Notice] = [*encoding_notices(self._path, table.encoding), *table.notices]

        self._rows = self._by_id(table.rows)
        position = self._nearest_draw(draws, design, ids)
        if position is not None:
            self._require_the_whole_draw(draws[position])
            self._require_the_answers_drawn(draws[position])
        self._require_every_label()
        score_columns = [name for name in table.columns if name.lower().endswith("score")]
        mark = table.decimal_mark(*score_columns)
        passed = {row_id: self._label(row, mark) for row_id, row in sorted(self._rows.items())}
        self.labels = DrawnLabels(position, passed) if position else DrawnLabels()

    def _error(self, row: Row, message: str) -> InputError:
        return InputError(f"{self._path}:{row.position}: {message}")

    def _by_id(self, rows: Sequence[Row]) -> dict[str, Row]:
        by_id: dict[str, Row] = {}
        for row in rows:
            row_id = field_text(row.fields.get("id")).strip()
            if not row_id:
                raise self._error(row, f'the row has no "id". Keep the ids that {_DRAW} wrote.')
            if not _DRAWN_ID.fullmatch(row_id):
                raise self._error(
                    row,
                    f'"{row_id}" is not a row from {_DRAW}. Only its random draw of whole cases '
                    "can correct a judge: plain `label` and rows picked by hand cannot.",
                )
            first = by_id.setdefault(row_id, row)
            if first is not row:
                raise self._error(
                    row, f'duplicate id "{row_id}"; {self._path}:{first.position} has it too.'
                )
        return by_id

    def _nearest_draw(
        self, draws: Mapping[int, CasesDrawn], design: Design, ids: Sequence[str]
    ) -> int | None:
        """None if no draw has any of these rows.

        Several may have the same rows. Of those, it is the last that fits the most arms.
        """
        distances: dict[int, tuple[int, int, bool, int]] = {}
        for position, draw in draws.items():
            drawn = {answer.id for answer in draw.answers}
            if not drawn.isdisjoint(self._rows):
                differing = len(drawn.symmetric_difference(self._rows))
                unfit = sum(bool(why_outdated(draw, design, ids, arm)) for arm in design.arms)
                is_anothers = draw.grader != self._grader.name
                distances[position] = differing, unfit, is_anothers, -position
        return min(distances, key=distances.__getitem__, default=None)

    def _require_the_whole_draw(self, draw: CasesDrawn) -> None:
        drawn = [answer.id for answer in draw.answers]
        flags = f"--size {len(draw.cases)} --seed {draw.seed}"
        if added := self._rows.keys() - drawn:
            row_id = min(added)
            raise self._error(
                self._rows[row_id],
                f'"{row_id}" is not in the draw that the other rows are from ({flags}). Rows '
                "cannot be added. For more labels, draw with that seed and a larger --size.",
            )
        if missing := [row_id for row_id in drawn if row_id not in self._rows]:
            raise InputError(
                f"{self._path}: the file lacks {len(missing):,} of the {len(drawn):,} rows that "
                f"were drawn ({some_of(missing)}), so it is no longer a random draw. Put them "
                f"back: {_DRAW} writes them again, with {flags}."
            )
        if len(draw.cases) < FEWEST_LABELLED:
            raise InputError(
                f"{self._path}: a correction needs at least {FEWEST_LABELLED} labelled cases, "
                f"and the draw has {counted(len(draw.cases), 'case')}. Draw again with "
                f"--seed {draw.seed} and a larger --size, which starts with the same rows."
            )

    def _require_the_answers_drawn(self, draw: CasesDrawn) -> None:
        """This also shows a sheet in which only some columns were sorted."""
        for drawn in draw.answers:
            row = self._rows[drawn.id]
            if "answer" not in row.fields:
                continue
            cell = row.fields["answer"]
            text = "" if cell is None else as_text(cell)
            if drawn.shown not in map(answer_digest, _as_it_may_have_been(text)):
                raise self._error(
                    row,
                    f'the answer is not the one that was drawn as "{drawn.id}". If a spreadsheet '
                    "only changed a date, a number or the encoding, delete the answer column.",
                )

    def _require_every_label(self) -> None:
        blank = [row for row in self._rows.values() if expects_nothing(row.fields)]
        if blank:
            raise self._error(
                blank[0],
                f"this row is unlabelled ({len(blank):,} of {len(self._rows):,} are). Fill in "
                "expected.passed in every row: without the hard ones, the draw is not random.",
            )

    def _label(self, row: Row, mark: DecimalMark) -> bool:
        try:
            return _passes(read_expectations(row.fields, mark), self._grader)
        except ValueError as error:
            raise self._error(row, str(error)) from None


def _labels_path(experiment: Experiment, name: str) -> Path:
    try:
        return table_beside(experiment.file, ("decide", "labels"), name)
    except InputError as error:
        raise InputError(f"{error} To make it, run without this key, and then {_DRAW}.") from None


def _as_it_may_have_been(cell: str) -> Iterator[str]:
    """An editor may have taken the guarding apostrophe off, or stored accents another way."""
    for text in (cell, unguarded(cell)):
        yield text
        yield unicodedata.normalize("NFC", text)
        yield unicodedata.normalize("NFD", text)


def _passes(expected: Mapping[str | None, Expectation], grader: FrozenGrader) -> bool:
    """As under a rubric, an answer passes if every assertion does. Raises ValueError."""
    whole = expected.get(None, Expectation()).passed
    ids = [assertion.id for assertion in grader.assertions]
    parts = {key: each.passed for key, each in expected.items() if key is not None}
    failed = [key for key in ids if parts.get(key) is False]
    if whole and failed:
        raise ValueError(f'expected.passed is yes, but the assertion "{failed[0]}" fails.')
    if whole is not None:
        return whole
    if unknown := parts.keys() - ids:
        key = min(unknown)
        raise ValueError(
            f'expected.passed is blank, and "{grader.name}" has no assertion "{key}". '
            f"{suggest(key, ids)}"
        )
    if failed:
        return False
    if ids and all(parts.get(key) for key in ids):
        return True
    raise ValueError("the label does not say whether the answer passes. Fill in expected.passed.")

"""One row of an export, from its cells."""

from datetime import datetime, time

from msgspec import Struct

from .....journal.prices import DAY_MS
from .....journal.usage import Usage
from ....errors import InputError
from ....files.jsontext import field_text
from ....files.numbers import DecimalMark, truth
from ....files.tables.read_table import DataTable, Row
from ..export_dates import Span, day_of, read_moment, unix_ms
from . import figures, sums
from .figures import Amount
from .layout import Cells, Columns, Layout

_NAMING_KEYS = ("id", "attempt", "model", "day")
_NULLS = ("null", "none", "nan")
"""As a script writes them, when it turns JSON into a table."""
_HOUR_MS = DAY_MS // 24


class ExportRow(Struct, frozen=True):
    """What the provider says that it billed. None stands for a blank cell or a missing column."""

    line: int
    id: str | None
    """The provider's own, for the request or its reply."""
    attempt: str | None
    """Our attempt id, which each request carries in a header."""
    model: str | None
    day: str | None
    """As YYYY-MM-DD, in UTC."""
    cost: int | None
    cost_step: int
    """The cost may be out by half of this, in picodollars. Usually it is its last digit."""
    input: int | None
    output: int | None
    cached: Usage | None = None
    """The cache's share of `input`, if the export gives it."""
    unplaced: int = 0
    """Cached tokens that may be inside `input` or beside it."""
    requests: int | None = None
    bucket: Span | None = None
    """The time that the row sums, if the export gives its end."""
    is_fee: bool = False
    """`model` names a charge that is no model's, such as for searching the web."""
    has_upstream: bool = False
    """The cost is a gateway's fee, and what the user's own key was charged behind it."""
    cancelled: bool = False
    doubt: str = ""
    """Why the row gives no cost, if it has a figure that could be mistaken for one."""

    @property
    def has_id(self) -> bool:
        return self.id is not None or self.attempt is not None

    @property
    def has_figures(self) -> bool:
        return (self.cost, self.input, self.output) != (None, None, None)

    @property
    def is_idle(self) -> bool:
        """It gives a time, and nothing that happened in it."""
        says_more = self.has_id or self.has_figures or self.model or self.requests or self.doubt
        return self.day is not None and not says_more

    def contradicts(self, cost: int) -> bool:
        """Whether the row has a cost, and that is not a rounding of this one."""
        return self.cost is not None and 2 * abs(self.cost - cost) > self.cost_step


class RowReader:
    def __init__(self, table: DataTable, layout: Layout, columns: Columns, chosen: Columns) -> None:
        self._table = table
        self._layout = layout
        self._columns = columns
        money = [columns[key] for key in ("cost", "cents", "upstream") if key in columns]
        self._decimal_mark: DecimalMark = table.decimal_mark(*money)
        self.in_cents = self._is_in_cents(chosen)
        """None if nothing shows the unit. The amounts are then read as dollars."""

    def _is_in_cents(self, chosen: Columns) -> bool | None:
        if "cost" not in self._columns:
            return "cents" in self._columns
        column = self._columns["cost"]
        if figures.marks_dollars(field_text(row.fields.get(column)) for row in self._table.rows):
            return False
        in_cents = self._layout.in_cents(column, self._table.columns)
        if in_cents is None and "cost" in chosen:
            return False
        return in_cents

    def read_rows(self) -> tuple[list[ExportRow], list[int]]:
        """The rows, and the lines of those that only sum the others."""
        naming_columns = [self._columns[key] for key in _NAMING_KEYS if key in self._columns]
        rows: list[ExportRow] = []
        sum_lines: list[int] = []
        for row in self._table.rows:
            if sums.is_labelled_sum(row, naming_columns):
                sum_lines.append(row.line)
                continue
            try:
                rows.append(self._read(row))
            except ValueError as error:
                raise InputError(f"{self._table.path}:{row.position}: {error}.") from None
        if _ends_in_a_bare_sum(rows):
            sum_lines.append(rows.pop().line)
        return rows, sum_lines

    def _read(self, row: Row) -> ExportRow:
        cells: Cells = {}
        for key, name in self._columns.items():
            text = field_text(row.fields.get(name)).strip()
            if text and text.casefold() not in _NULLS:
                cells[key] = text
        self._layout.interpret(cells)

        charge = self._charge(cells)
        upstream = self._upstream(cells)
        cost = None
        cost_step = 0
        if charge is not None:
            cost = charge.pico + upstream.pico
            cost_step = min(charge.step, upstream.step)
        elif upstream.pico:
            cells["doubt"] = "it used your own key, and the fee for that is missing"
        tokens = figures.read_tokens(cells, self._columns)
        start = read_moment(cells["day"]) if "day" in cells else None
        return ExportRow(
            line=row.line,
            id=cells.get("id"),
            attempt=cells.get("attempt"),
            model=cells.get("model"),
            day=day_of(unix_ms(start)) if start else None,
            cost=cost,
            cost_step=cost_step,
            input=tokens.input,
            output=tokens.output,
            cached=tokens.cached,
            unplaced=tokens.unplaced,
            requests=self._requests(cells),
            bucket=self._bucket(start, cells) if start else None,
            is_fee="fee" in cells,
            has_upstream=upstream.pico != 0,
            cancelled=truth(cells.get("cancelled", "no")),
            doubt=cells.get("doubt", ""),
        )

    def _charge(self, cells: Cells) -> Amount | None:
        text = cells.get("cost") or cells.get("cents")
        if text is None:
            return None
        figures.check_column(self._columns.get("cost") or self._columns.get("cents", ""))
        # A column that names its own currency may have been converted from the one beside it.
        if "currency" in cells and "usd" not in self._columns.get("cost", "").casefold():
            figures.check_currency(cells["currency"])
        return figures.read_amount(text, self._decimal_mark, bool(self.in_cents))

    def _upstream(self, cells: Cells) -> Amount:
        return figures.read_amount(cells.get("upstream", "0"), self._decimal_mark, in_cents=False)

    def _requests(self, cells: Cells) -> int | None:
        """In a file of no known provider, a column of that name could hold anything."""
        if self._layout.provider is None:
            return None
        return figures.read_count(cells.get("requests"), "requests")

    def _bucket(self, start: datetime, cells: Cells) -> Span | None:
        start_ms = unix_ms(start)
        if "end" not in cells:
            # A day that starts at midnight in some other zone is not a UTC day.
            is_local_day = bool(start.utcoffset()) and start.time() == time()
            return Span(start_ms, start_ms + DAY_MS) if is_local_day else None
        end_ms = unix_ms(read_moment(cells["end"]))
        if self._layout.provider is None and end_ms - start_ms < _HOUR_MS:
            return None  # These are the times of one request.
        if end_ms <= start_ms:
            raise ValueError(
                f'the bucket ends at "{cells["end"]}", which is not after its start. '
                "Use the export as the provider wrote it"
            )
        return Span(start_ms, end_ms)


def _ends_in_a_bare_sum(rows: list[ExportRow]) -> bool:
    """Only the last row names nothing, and its figures are those of the rest together."""
    if len(rows) < 2:
        return False
    *others, last = rows
    if _is_named(last) or not last.has_figures:
        return False
    # A row without an id may well be a charge of its own, and equal to the only other one.
    if len(others) == 1 and others[0].has_id:
        return False
    if not all(map(_is_named, others)):
        return False
    same_input = last.input in (None, sum(row.input or 0 for row in others))
    same_output = last.output in (None, sum(row.output or 0 for row in others))
    rounding = sum(row.cost_step for row in rows) // 2
    cost = sum(row.cost or 0 for row in others)
    same_cost = last.cost is None or abs(last.cost - cost) <= rounding
    return same_cost and same_input and same_output


def _is_named(row: ExportRow) -> bool:
    return row.has_id or row.model is not None or row.day is not None

"""The times that an export covers, and the periods that its totals are compared in.

A period is a UTC day, which takes in the hours and minutes inside it. A bucket that runs past
midnight in UTC cannot be divided between two days, so it is a period of its own.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from ....journal.prices import DAY_MS
from ....projections.formatting import timestamp
from .export_dates import Span, day_of, read_moment, unix_ms
from .exports.rows import ExportRow


class Spans:
    """In order, and joined where they overlap."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self.all: list[Span] = []
        for span in sorted(set(spans)):
            if self.all and span.start < self.all[-1].end:
                last = self.all.pop()
                span = Span(last.start, max(last.end, span.end))
            self.all.append(span)
        self._starts = [span.start for span in self.all]

    def around(self, at: int) -> Span | None:
        index = bisect_right(self._starts, at) - 1
        if index >= 0 and at < self.all[index].end:
            return self.all[index]
        return None


def covered(rows: Sequence[ExportRow], lists_idle_time: bool) -> Spans | None:
    """None if the rows do not all say when they were."""
    if not rows or not all(row.day for row in rows):
        return None
    days = {row.day for row in rows if row.day and row.bucket is None}
    spans = [row.bucket for row in rows if row.bucket]
    spans += [whole_day(unix_ms(read_moment(day))) for day in days]
    if lists_idle_time:
        return Spans(spans)
    return Spans([Span(min(spans).start, max(span.end for span in spans))])


def whole_day(at: int) -> Span:
    midnight = at - at % DAY_MS
    return Span(midnight, midnight + DAY_MS)


class Periods:
    """Names each period. Every name is None if the rows do not all say when they were."""

    def __init__(self, rows: Sequence[ExportRow]) -> None:
        self._dated = all(row.day for row in rows)
        buckets = [row.bucket for row in rows if row.bucket]
        self._past_midnight = Spans(
            bucket for bucket in buckets if bucket.end > whole_day(bucket.start).end
        )

    def of_row(self, row: ExportRow) -> str | None:
        if row.bucket:
            return self.at(row.bucket.start)
        return row.day if self._dated else None

    def at(self, at: int) -> str | None:
        if not self._dated:
            return None
        if span := self._past_midnight.around(at):
            return f"{_minute(span.start)} to {_minute(span.end)}"
        return day_of(at)


def _minute(at: int) -> str:
    return timestamp(at)[: len("YYYY-MM-DDTHH:MM")].replace("T", " ")

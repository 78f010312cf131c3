"""The lines of JSON that `assets/data.js` reads: the cases, or else a metered program's calls.

Images and marks are shared, so each has a line of its own before the first case that needs it.
The last line says what can be filtered by.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ....engine.queries.show import Showing, TranscribedCase
from ....engine.queries.transcripts import TranscribedCall, Transcript
from ....projections.grades.agreement import PANEL
from ....projections.views.case_index import CaseIndex, Mark
from ....projections.views.history import HistoryRow
from ....projections.views.report import Report
from ....projections.views.spending.dearest import Dearest
from .. import details
from ..transcripts import charge
from . import links, page_words
from .answers import answer_data, earlier_data, transcript_data

Line = Mapping[str, object]

_MOST_CHARACTERS_OF_IMAGES = 100_000_000
"""A browser cannot hold much more in one text."""
_RESULTS = ("failed", "passed", "ungraded", "skipped")
_CHANGES = ("regressed", "improved", "lost_a_grade", "gained_a_grade")
_SIDES = ("win", "loss", "tie", "both_bad")


class Sources(Struct, frozen=True):
    showing: Showing
    index: CaseIndex
    dearest: Dearest
    history: list[HistoryRow] = []


class PageData:
    def __init__(self, report: Report, sources: Sources) -> None:
        self._report = report
        self._showing = sources.showing
        self._index = sources.index
        self._dearest = sources.dearest
        self._runs = [] if report.cases else self._index.runs_with_calls()
        self._marks: dict[Mark, int] = {}
        self._images: set[str] = set()
        self._room_for_images = _MOST_CHARACTERS_OF_IMAGES

    @property
    def lists(self) -> str | None:
        """What the page has a list of."""
        if self._report.cases:
            return "case"
        return "call" if self._runs else None

    def lines(self) -> Iterator[Line]:
        return self._of_cases() if self._report.cases else self._of_calls()

    def _of_cases(self) -> Iterator[Line]:
        for case in self._showing.cases():
            yield from self._new_images(case.transcripts)
            marks = list(self._index.marks(case))
            for mark in marks:
                if mark not in self._marks:
                    self._marks[mark] = len(self._marks)
                    yield {"mark": mark}
            yield self._case(case, marks)
        yield self._setup(self._case_filters())

    def _case(self, case: TranscribedCase, marks: Sequence[Mark]) -> Line:
        cost = self._dearest.of_case(case.case)
        data: dict[str, object] = {
            "id": case.case,
            "marks": [self._marks[mark] for mark in marks],
            "cost": page_words.short_cost(cost.totals),
            "committed": cost.committed,
            "fields": details.field_rows(case),
            "answers": list(map(answer_data, case.answers)),
            "attempts": details.attempts_table(case.attempts).rows,
        }
        if slices := self._index.slices(case.case):
            data["groups"] = {
                links.slice_filter(column): list(map(links.slice_value, values))
                for column, values in slices.items()
            }
        if case.transcripts:
            data["transcripts"] = list(map(transcript_data, case.transcripts))
        if case.against:
            data["earlier"] = earlier_data(case.against, case.answers)
        return data

    def _case_filters(self) -> Iterator[Line]:
        report = self._report
        graders = [*self._index.graders, PANEL] if report.panel else self._index.graders
        causes = {cause for mark in self._marks for cause in mark.cause}
        yield _filter("arm", "Arm", [arm.arm for arm in report.arms])
        yield _filter("grader", "Grader", graders)
        yield _filter("result", "Result", (*_RESULTS, *_SIDES) if report.panel else _RESULTS)
        yield _filter("cause", "Cause", sorted(causes))
        if report.comparisons:
            yield _filter("versus", "Against the baseline", ("worse", "better", "different"))
        if report.against:
            yield _filter("since", f"Against {report.against.other}", _CHANGES)
        for column, values in self._index.columns.items():
            options = map(links.slice_value, values)
            yield _filter(links.slice_filter(column), f"Slice: {column}", options)

    def _of_calls(self) -> Iterator[Line]:
        seen: dict[str, dict[str, None]] = {"run": {}, "model": {}, "outcome": {}}
        for run in self._runs:
            for transcript in self._showing.run(run).transcripts:
                yield from self._new_images([transcript])
                for call in transcript.calls:
                    groups = {"run": str(run), "model": call.model, "outcome": call.outcome}
                    for name, value in groups.items():
                        seen[name][value] = None
                    yield self._call(transcript, call, groups)
        yield self._setup(_filter(name, name.capitalize(), seen[name]) for name in seen)

    def _call(self, whole: Transcript, call: TranscribedCall, groups: Mapping[str, str]) -> Line:
        return {
            "id": call.attempt,
            "title": f"Run {call.run}, call {call.number}",
            "marks": [],
            "cost": charge(call),
            "committed": self._dearest.of_attempt(call.attempt),
            "fields": [["model", call.model], ["started", call.at], ["outcome", call.outcome]],
            "answers": [],
            "attempts": [],
            "groups": {name: [value] for name, value in groups.items()},
            "transcripts": [transcript_data(replace(whole, calls=[call]))],
        }

    def _setup(self, filters: Iterable[Line]) -> Line:
        report = self._report
        usable = [each for each in filters if each["values"]]
        scored = report.main_grader if report.measure == "score" else None
        by_passes = [name for name in self._index.graders if name != scored]
        setup = {
            "lists": self.lists,
            "arms": [arm.arm for arm in report.arms],
            "baseline": self._index.baseline,
            "repeats": report.repeats,
            "comparedByPasses": by_passes,
            "against": report.against.other if report.against else None,
            "filters": usable,
        }
        return {"setup": setup}

    def _new_images(self, transcripts: Iterable[Transcript]) -> Iterator[Line]:
        for transcript in transcripts:
            for call in transcript.calls:
                for digest in filter(None, (part.image for part in call.sent)):
                    yield from self._image_if_new(digest)

    def _image_if_new(self, digest: str) -> Iterator[Line]:
        if digest in self._images or self._room_for_images <= 0:
            return
        self._images.add(digest)
        if image := self._showing.image(digest):
            self._room_for_images -= len(image.base64)
            yield {"image": digest, "url": f"data:{image.media_type};base64,{image.base64}"}


def _filter(name: str, label: str, values: Iterable[str]) -> Line:
    return {"name": name, "label": label, "values": list(values)}

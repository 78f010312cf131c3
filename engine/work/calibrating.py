"""The work of `calibrate`: each candidate rubric grades each labelled answer on each profile."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...journal.design import Calibration, FrozenCandidate, Selection
from ...journal.units import Grade
from ...journal.value import digest
from ...projections.calibration.evidence import metric_names
from ...projections.formatting import Notice
from ...projections.views.warnings import about_labels
from ..errors import Place, suggest
from ..experiment.candidates import Candidate
from ..experiment.cases import Case
from ..experiment.labels import CASE_PREFIX, Label, read_labels
from ..experiment.templates import Template
from ..paying.planned_call import PlannedCall
from .answering import input_fields
from .catalog import Catalog
from .context import History, RunContext
from .grading.asking import copies
from .grading.graders import Target
from .grading.rubric import RubricGrader
from .workload import Task, TaskState, Workload


class Calibrating(Workload):
    def __init__(self, catalog: Catalog, selection: Selection) -> None:
        self.catalog, self.selection, experiment = catalog, selection, catalog.experiment
        if (spec := experiment.settings.calibrate) is None:
            raise experiment.error(
                (), "add a calibrate section, with labels, candidates and profiles."
            )
        for name in spec.require:
            if name not in (metrics := (*metric_names(), "cost_usd")):
                raise experiment.error(
                    ("calibrate", "require", name), f"unknown metric. {suggest(name, metrics)}"
                )
        self._repeats, self._profiles = spec.repeats, spec.profiles
        candidates = [Candidate(experiment, name, path) for name, path in spec.candidates.items()]
        # The labels name the rubrics, and the rubrics say which of the labels' columns are needed.
        labels = read_labels(experiment, ())
        for candidate in candidates:
            candidate.load_for(labels)
            candidate.require_assertions_of(candidates[0], spec.allow_added)
        self._graders = {candidate.name: self._build_graders(candidate) for candidate in candidates}
        graders = [
            g
            for each in self._graders.values()
            for by_name in each.values()
            for g in by_name.values()
        ]
        prompted = self._prompted_fields()
        labels = read_labels(
            experiment,
            [*prompted, *catalog.simulated_fields, *(f for g in graders for f in g.fields)],
        )
        hidden = [arm.column for arm in experiment.settings.arms.values() if arm.column]
        columns = {name for label in labels for name in label.case.fields}
        shown = input_fields(prompted, hidden, columns)
        for grader in graders:
            grader.asking.show(shown, columns)
        self._labels = {label.case.id: label for label in labels}
        self.cases = [_with_answer(label) for label in labels]
        self.selected = [label.case for label in labels if selection.includes(label.frozen)]
        if not self.selected:
            raise experiment.error(("calibrate", "labels"), _nothing_selected(labels, selection))
        catalog.check_simulated(self.selected)
        self.design = self._design = Calibration(
            tuple(label.frozen for label in labels),
            tuple(self._freeze(candidate) for candidate in candidates),
            tuple(spec.profiles),
            spec.repeats,
            spec.score_tolerance,
            spec.require,
        )
        self.included = {
            "rubrics": {candidate.name: candidate.settings for candidate in candidates}
        }
        self.notices = list(about_labels(self.design))
        if (absent := sorted({*prompted} - {*columns, *hidden})) and any(
            g.asking.uses_input for g in graders
        ):
            said = f"The labels lack {', '.join(absent)}, which the experiment's judges are shown"
            self.notices.append(
                Notice("other_input", f"{said}, so this does not calibrate its graders.")
            )

    def _prompted_fields(self) -> list[str]:
        """So that a judge sees what it would in the experiment that this file also describes."""
        experiment = self.catalog.experiment
        return [
            field
            for name, arm in experiment.settings.arms.items()
            for key, source in (("system", arm.system), ("prompt", arm.prompt))
            for field in Template(Place(experiment.file, ("arms", name, key)), source or "").fields
        ]

    def _build_graders(self, candidate: Candidate) -> dict[str, dict[str, RubricGrader]]:
        judges = [self.catalog.model(profile) for profile in self._profiles]
        return {
            profile: {
                name: RubricGrader(file, (), candidate.name, rubric, [judge], first_copy=copy)
                for name, (file, rubric) in candidate.rubrics.items()
            }
            for profile, judge, copy in zip(self._profiles, judges, copies(judges), strict=True)
        }

    def _freeze(self, candidate: Candidate) -> FrozenCandidate:
        graders = {
            profile: {name: grader.frozen for name, grader in by_name.items()}
            for profile, by_name in self._graders[candidate.name].items()
        }
        return FrozenCandidate(candidate.name, digest(candidate.settings), candidate.size, graders)

    def tasks(self, case: Case) -> Iterator[Task]:
        label = self._labels[case.id]
        for repeat in range(self._repeats):
            for candidate in self._design.candidates:
                for profile in self._profiles:
                    spec = candidate.graders[profile][label.frozen.rubric].spec
                    grader = self._graders[candidate.name][profile][label.frozen.rubric]
                    yield _UnitTask(grader, Target(spec, case, repeat, None, label.answer))


def _with_answer(label: Label) -> Case:
    fields = {f"{CASE_PREFIX}{k}" if k == "answer" else k: v for k, v in label.case.fields.items()}
    return replace(label.case, fields=fields | {"answer": label.answer})


def _nothing_selected(labels: Sequence[Label], selection: Selection) -> str:
    tagged = f" with the tag {' or '.join(selection.tags)}" if selection.tags else ""
    splits = ", ".join(sorted({label.frozen.split for label in labels}))
    tags = ", ".join(sorted({tag for label in labels for tag in label.frozen.tags})) or "none"
    return f"no label is in the {selection.split} split{tagged}. Its splits are: {splits}. Its tags are: {tags}."


class _UnitTask(Task):
    strict = True

    def __init__(self, grader: RubricGrader, target: Target) -> None:
        self._grader, self._target, self.case = grader, target, target.case

    def standing(self, books: History) -> TaskState:
        unit = books.state.units.get(
            Grade, self._target.spec, self.case.content, self._target.repeat
        )
        return "new" if unit is None else "failed" if unit.retry else "done"

    def owed(self, books: History) -> list[PlannedCall]:
        return self._grader.owed(books, self._target)

    async def do(self, desk: RunContext) -> None:
        desk.recorder.append(await self._grader.grade(desk, self._target))

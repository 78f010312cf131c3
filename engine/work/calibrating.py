"""The work of `calibrate`: each candidate rubric grades each labelled answer on each profile."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...journal.calibration import Calibration, FrozenCandidate, Selection
from ...journal.design import FrozenGrader
from ...journal.units import Grade
from ...journal.value import digest
from ...projections.calibration.evidence import metric_names
from ...projections.folds.state import State
from ...projections.formatting import Notice
from ...projections.views.warnings.grades import about_labels
from ..endpoints.endpoint import Endpoint
from ..errors import Place, suggest
from ..experiment.candidates import Candidate
from ..experiment.cases import Case
from ..experiment.images import ImageFinder
from ..experiment.labels import CASE_PREFIX, Label, LabelFile
from ..experiment.load import Experiment
from ..experiment.settings import CalibrateSettings
from .catalog import Catalog
from .context import Context
from .grading.asking import copy_numbers
from .grading.grader import AnswerToGrade, Columns, as_read_by, judges_input
from .grading.rubric import RubricGrader
from .prompt import prompt_of
from .workload import Task, TaskState, Workload, state_of_units


class _GraderKey(Struct, frozen=True):
    """One of a candidate's rubrics, on one profile."""

    candidate: str
    profile: str
    rubric: str
    """As labels name it."""


class Calibrating(Workload):
    def __init__(self, experiment: Experiment, catalog: Catalog, selection: Selection) -> None:
        settings = experiment.settings.calibrate
        if settings is None:
            message = "add a calibrate section, with labels, candidates and profiles."
            raise experiment.place.error(message)
        place = experiment.place.at("calibrate")
        _require_known_metrics(place, settings)
        self.selection = selection

        # The labels name the rubrics, and the rubrics say which of the labels' columns are needed.
        # So the labels are read twice.
        candidates = _load_candidates(experiment, settings)
        self._graders = _build_graders(candidates, catalog.models(settings.profiles))
        prompted = _prompted_fields(experiment)
        needed = [*prompted, *catalog.simulated_fields]
        for grader in self._graders.values():
            needed += grader.fields
        label_file = LabelFile(experiment, needed)
        labels = label_file.labels

        # A judge sees what it would in the experiment that this file also describes.
        answer_columns = [arm.column for arm in experiment.settings.arms.values() if arm.column]
        names = {name for label in labels for name in label.case.fields}
        self._columns = Columns(names, judges_input(prompted, answer_columns, names))
        self._frozen = {key: grader.freeze(self._columns) for key, grader in self._graders.items()}

        self._labels = {label.case.id: label for label in labels}
        self.cases = [_with_answer(label) for label in labels]
        self.selected = [label.case for label in labels if selection.includes(label.frozen)]
        if not self.selected:
            raise place.at("labels").error(_nothing_selected(labels, selection))
        catalog.check_simulated(self.selected)

        design = Calibration(
            labels=tuple(label.frozen for label in labels),
            candidates=tuple(self._freeze(candidate) for candidate in candidates),
            profiles=tuple(settings.profiles),
            repeats=settings.repeats,
            score_tolerance=settings.score_tolerance,
            require=settings.require,
        )
        self.design = design
        self._repeats = range(design.repeats)
        self.included = {"rubrics": {each.name: each.settings for each in candidates}}
        absent = set(prompted) - names - set(answer_columns)
        about_encodings = [*experiment.notices, *label_file.notices]
        for candidate in candidates:
            about_encodings += candidate.notices
        self.notices = [
            *dict.fromkeys(about_encodings),  # A grader's rubric file may be a candidate too.
            *about_labels(design),
            *self._about_input(sorted(absent)),
        ]

    def tasks(self, case: Case) -> Iterator[Task]:
        label = self._labels[case.id]
        for repeat in self._repeats:
            for key, grader in self._graders.items():
                if key.rubric == label.frozen.rubric:
                    spec = self._frozen[key].spec
                    answer = as_read_by(grader, label.answer)
                    target = AnswerToGrade(spec, case, self._columns, repeat, None, answer)
                    yield _LabelTask(grader, target)

    def _freeze(self, candidate: Candidate) -> FrozenCandidate:
        by_profile: dict[str, dict[str, FrozenGrader]] = {}
        for key, frozen in self._frozen.items():
            if key.candidate == candidate.name:
                by_profile.setdefault(key.profile, {})[key.rubric] = frozen
        content = digest(candidate.settings)
        return FrozenCandidate(candidate.name, content, candidate.size, by_profile)

    def _about_input(self, absent_fields: Sequence[str]) -> Iterator[Notice]:
        if absent_fields and any(grader.prompt.shows_input for grader in self._graders.values()):
            yield Notice(
                "other_input",
                f"The labels lack {', '.join(absent_fields)}, which the experiment's judges are "
                "shown, so this does not calibrate its graders.",
            )


class _LabelTask(Task):
    strict = True

    def __init__(self, grader: RubricGrader, target: AnswerToGrade) -> None:
        self._grader = grader
        self._target = target
        self.case = target.case

    def state_in(self, state: State) -> TaskState:
        grade = state.units.get(Grade, self._target.spec, self.case.content, self._target.repeat)
        return state_of_units(state, [grade])

    async def do(self, context: Context) -> None:
        await self._grader.grade(context, self._target)


def _require_known_metrics(place: Place, settings: CalibrateSettings) -> None:
    known = [*metric_names(), "cost_usd"]
    for name in settings.require:
        if name not in known:
            raise place.at("require", name).error(f"unknown metric. {suggest(name, known)}")


def _load_candidates(experiment: Experiment, settings: CalibrateSettings) -> list[Candidate]:
    candidates = [Candidate(experiment, name, path) for name, path in settings.candidates.items()]
    labels = LabelFile(experiment, ()).labels
    for candidate in candidates:
        candidate.load_for(labels)
        candidate.require_assertions_of(candidates[0], settings.allow_added)
    return candidates


def _build_graders(
    candidates: Sequence[Candidate], profiles: dict[str, Endpoint]
) -> dict[_GraderKey, RubricGrader]:
    copies = copy_numbers(list(profiles.values()))
    graders: dict[_GraderKey, RubricGrader] = {}
    for candidate in candidates:
        for (profile, judge), copy in zip(profiles.items(), copies, strict=True):
            for name, (file, rubric) in candidate.rubrics.items():
                grader = RubricGrader(Place(file), candidate.name, rubric, [judge], first_copy=copy)
                graders[_GraderKey(candidate.name, profile, name)] = grader
    return graders


def _prompted_fields(experiment: Experiment) -> list[str]:
    """Read from the settings, since building the arms would need their keys and their code."""
    fields: list[str] = []
    for name, arm in experiment.settings.arms.items():
        place = experiment.place.at("arms", name)
        fields += prompt_of(place, arm, ImageFinder(experiment)).fields
    return fields


def _with_answer(label: Label) -> Case:
    """A label is frozen as a case, with the labelled answer among its fields."""
    fields: dict[str, object] = {}
    for name, value in label.case.fields.items():
        fields[CASE_PREFIX + name if name == "answer" else name] = value
    fields["answer"] = label.answer
    return replace(label.case, fields=fields)


def _nothing_selected(labels: Sequence[Label], selection: Selection) -> str:
    tagged = f" with the tag {' or '.join(selection.tags)}" if selection.tags else ""
    splits = sorted({label.frozen.split for label in labels})
    tags = sorted({tag for label in labels for tag in label.frozen.tags})
    return (
        f"no label is in the {selection.split} split{tagged}. "
        f"Its splits are: {', '.join(splits)}. Its tags are: {', '.join(tags) or 'none'}."
    )

"""Who did the judging: fingerprints, the models really served, and how they did against labels.

A fingerprint is a digest of what a judge is asked and who is asked. A calibration is evidence about
an experiment's judge when the two have the same fingerprint.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ...journal.calibration import Calibration, FrozenCandidate, Selection, Split
from ...journal.design import Design, FrozenGrader
from ..folds.ledger import Ledger
from ..folds.state import State
from ..grades.agreement import PANEL
from .evidence import GradedLabel, all_metrics, graded_labels

_MOST_TRUSTED_FIRST: tuple[Split, ...] = ("test", "validation", "train")


class JudgeCalibration(Struct, frozen=True, kw_only=True):
    """What a calibration in this journal says of one of a grader's judges."""

    judge: str
    candidate: str
    split: str
    labels: int
    agreement: float | None
    cohen_kappa: float | None
    stale: str | None
    """Why it may no longer apply."""


class JudgeHistory(Struct, frozen=True, kw_only=True):
    grader: str
    models: list[str]
    fingerprint: str
    earlier_fingerprints: list[str]
    served_models: list[str]
    calibration: list[JudgeCalibration]


def judge_histories(state: State, design: Design) -> list[JudgeHistory]:
    """A history for each grader that has judges, and one for the panel."""
    designs = [each.design for each in state.revisions.all if isinstance(each.design, Design)]
    served = _served_by_model(state)
    graders = {grader.name: grader for grader in design.graders if grader.fingerprint}

    histories: list[JudgeHistory] = []
    for name, fingerprint in _fingerprints(design).items():
        if name in graders:
            models = list(graders[name].judges)
            calibration = list(_calibrations(state, graders[name], designs, served))
        else:
            assert design.panel is not None
            models = [seat.model for seat in design.panel.seats]
            calibration = []
        served_as: set[str] = set()
        for model in models:
            served_as.update(served.get(model, []))
        history = JudgeHistory(
            grader=name,
            models=models,
            fingerprint=fingerprint,
            earlier_fingerprints=_other_fingerprints(designs, name, fingerprint),
            served_models=sorted(served_as),
            calibration=calibration,
        )
        histories.append(history)
    return histories


def served_models(ledger: Ledger) -> dict[tuple[str, str], list[str]]:
    """By model and identity, the names that the provider answered under, in order of appearance."""
    seen: list[tuple[int, str, str]] = []
    for digest, earliest in ledger.served.items():
        seen += [(attempt, digest, name) for name, attempt in earliest.items()]
    served: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for _, digest, name in sorted(seen):
        # A change of price gives an endpoint a new digest, but leaves its identity alone.
        endpoint = ledger.endpoints[digest]
        names = served[endpoint.model, endpoint.identity]
        if name not in names:
            names.append(name)
    return dict(served)


def _served_by_model(state: State) -> dict[str, list[str]]:
    """The names served for each model, under the settings that it was last run with."""
    served = served_models(state.ledger)
    revision = state.revisions.numbered(state.revisions.design_revision or 1)
    return {
        endpoint.model: served.get((endpoint.model, endpoint.identity), [])
        for endpoint in revision.endpoints.values()
    }


def _fingerprints(design: Design) -> dict[str, str]:
    found = {grader.name: grader.fingerprint for grader in design.graders if grader.fingerprint}
    if design.panel:
        found[PANEL] = design.panel.fingerprint
    return found


def _other_fingerprints(designs: Sequence[Design], grader: str, current: str) -> list[str]:
    """Those that the grader has had, oldest first."""
    others: list[str] = []
    for design in designs:
        fingerprint = _fingerprints(design).get(grader)
        if fingerprint and fingerprint != current and fingerprint not in others:
            others.append(fingerprint)
    return others


def _calibrations(
    state: State, grader: FrozenGrader, designs: Sequence[Design], served: dict[str, list[str]]
) -> Iterator[JudgeCalibration]:
    """For each judge, a calibration of the grader as it is, or failing that as it once was."""
    for judge, fingerprint in zip(grader.judges, grader.judge_fingerprints, strict=True):
        found = _best_calibration(state, judge, fingerprint)
        served_as = served.get(judge, [])
        if found is None:
            found = _calibration_before_edit(state, judge, grader.name, designs)
        elif len(served_as) > 1:
            found = replace(found, stale=f"the provider has served it as {' and '.join(served_as)}")
        if found is not None:
            yield found


def _calibration_before_edit(
    state: State, judge: str, grader_name: str, designs: Sequence[Design]
) -> JudgeCalibration | None:
    for design in reversed(designs):
        for grader in design.graders:
            if grader.name != grader_name or judge not in grader.judges:
                continue
            if not grader.judge_fingerprints:  # It was not a rubric then.
                continue
            fingerprint = grader.judge_fingerprints[grader.judges.index(judge)]
            if found := _best_calibration(state, judge, fingerprint):
                return replace(found, stale="the grader has been edited since")
    return None


def _best_calibration(state: State, judge: str, fingerprint: str) -> JudgeCalibration | None:
    """From the latest run that graded with this fingerprint, on the most trusted split."""
    for split, design in _calibration_runs(state):
        for candidate in design.candidates:
            graded = _graded_with(fingerprint, state, design, candidate, split)
            if not graded:
                continue
            metrics = all_metrics(graded, candidate.rubric_bytes)
            return JudgeCalibration(
                judge=judge,
                candidate=candidate.name,
                split=split,
                labels=len({each.label.id for each in graded}),
                agreement=metrics["agreement"],
                cohen_kappa=metrics["cohen_kappa"],
                stale=None,
            )
    return None


def _calibration_runs(state: State) -> Iterator[tuple[Split, Calibration]]:
    """The most trusted split first, and within a split the latest run first."""
    for split in _MOST_TRUSTED_FIRST:
        for run in reversed(state.runs.all):
            if run.selection and run.selection.split == split:
                design = state.revisions.numbered(run.revision).design
                assert isinstance(design, Calibration)
                yield split, design


def _graded_with(
    fingerprint: str, state: State, design: Calibration, candidate: FrozenCandidate, split: Split
) -> list[GradedLabel]:
    """The split's labels that were graded with this fingerprint, on the first profile with any."""
    for profile, graders in candidate.graders.items():
        rubrics = {name for name, grader in graders.items() if grader.fingerprint == fingerprint}
        if not rubrics:
            continue
        graded = graded_labels(state, design, candidate, profile, Selection(split))
        matching = [each for each in graded if each.label.rubric in rubrics]
        if matching:
            return matching
    return []

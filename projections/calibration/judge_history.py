"""Who did the judging: fingerprints, the models really served, and their standing against labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...journal.design import Calibration, Design, FrozenGrader, Selection
from ..folds.ledger import Ledger
from ..folds.state import State
from ..grades.agreement import PANEL
from .evidence import all_metrics, graded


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


def fingerprints(design: Design) -> dict[str, str]:
    found = {grader.name: grader.fingerprint for grader in design.graders if grader.fingerprint}
    return found | ({PANEL: design.panel.fingerprint} if design.panel else {})


def served_models(ledger: Ledger) -> dict[tuple[str, str], list[str]]:
    """By model and its settings, the names that the provider answered under, in order of appearance."""
    served: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    seen = {(entry.endpoint, entry.served_model): None for entry in ledger.entries.values()}
    for digest, name in seen:
        if name:
            endpoint = ledger.endpoints[digest]
            served[endpoint.model, endpoint.identity][name] = None
    return {key: list(names) for key, names in served.items()}


def judges(state: State, design: Design) -> list[JudgeHistory]:
    earlier = [r.design for r in state.revisions.all if isinstance(r.design, Design)]
    endpoints = state.revisions.all[(state.revisions.design_revision or 1) - 1].endpoints.values()
    every = served_models(state.ledger)
    served = {e.model: every.get((e.model, e.identity), []) for e in endpoints}
    graders = {grader.name: grader for grader in design.graders if grader.fingerprint}
    seats = [seat.model for seat in design.panel.seats] if design.panel else []
    found: list[JudgeHistory] = []
    for name, fingerprint in fingerprints(design).items():
        grader = graders.get(name)
        models = list(grader.judges) if grader else seats
        others = dict.fromkeys(fingerprints(old).get(name) for old in earlier)
        found.append(
            JudgeHistory(
                grader=name,
                models=models,
                fingerprint=fingerprint,
                earlier_fingerprints=[other for other in others if other and other != fingerprint],
                served_models=sorted({each for model in models for each in served.get(model, [])}),
                calibration=list(_standings(state, grader, earlier, served)) if grader else [],
            )
        )
    return found


def _standings(
    state: State, grader: FrozenGrader, earlier: Sequence[Design], served: dict[str, list[str]]
) -> Iterator[JudgeCalibration]:
    former = [
        old for design in reversed(earlier) for old in design.graders if old.name == grader.name
    ]
    for judge, fingerprint in zip(grader.judges, grader.judge_fingerprints, strict=True):
        drifted = len(served.get(judge, [])) > 1
        stale = f"the provider has served it as {' and '.join(served[judge])}" if drifted else None
        standing = _standing(state, judge, fingerprint, stale)
        for old in former:
            if standing is None and judge in old.judges:
                edited = "the grader has been edited since"
                standing = _standing(
                    state, judge, old.judge_fingerprints[old.judges.index(judge)], edited
                )
        if standing:
            yield standing


def _standing(
    state: State, judge: str, fingerprint: str, stale: str | None
) -> JudgeCalibration | None:
    """From the latest run that graded with this fingerprint, preferring test to validation to train."""
    order = {"test": 0, "validation": 1, "train": 2}
    runs = [(run.selection, run.revision) for run in reversed(state.runs.all) if run.selection]
    for selection, revision in sorted(runs, key=lambda run: order[run[0].split]):
        design = state.revisions.all[revision - 1].design
        assert isinstance(design, Calibration)
        for candidate in design.candidates:
            for profile, graders in candidate.graders.items():
                rubrics = {
                    name for name, grader in graders.items() if grader.fingerprint == fingerprint
                }
                whole = Selection(selection.split)
                units = graded(state, design, candidate, profile, whole) if rubrics else []
                if units := [unit for unit in units if unit.label.rubric in rubrics]:
                    metrics = all_metrics(state, units, candidate.rubric_bytes)
                    return JudgeCalibration(
                        judge=judge,
                        candidate=candidate.name,
                        split=selection.split,
                        labels=len({unit.label.id for unit in units}),
                        agreement=metrics["agreement"],
                        cohen_kappa=metrics["cohen_kappa"],
                        stale=stale,
                    )
    return None

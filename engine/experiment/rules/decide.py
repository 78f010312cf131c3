"""The rules among the keys of `decide`, and between them and the deciding grader."""

from ....projections.comparison.measures import are_shares
from ...errors import Place
from ...files.yaml_file import Scalar, YamlFile
from ..settings import DecideSettings, GraderSettings


def check_decide_keys(place: Place, decide: DecideSettings, grader: GraderSettings | None) -> None:
    """`grader` is the one that decides, or None for the panel."""
    if grader is None:
        _check_for_panel(place, decide)
    measures_anything = grader and grader.python is not None and grader.threshold is not None
    if not (decide.measure == "score" and measures_anything):
        _require_share(place.at("margin"), decide.margin, decide)
        _require_share(place.at("at_least"), decide.at_least, decide)
        if decide.confident and decide.at_least == 1:
            raise place.at("confident").error(
                "no number of cases can show that an arm never fails. "
                "Lower at_least, or remove this key."
            )
    if decide.confident and decide.at_least is None:
        raise place.at("confident").error(
            "this holds an interval to a bar, and there is none. Add at_least, such as 90%."
        )
    if decide.labels is not None:
        _check_labels(place.at("labels"), decide, grader)
    if decide.stop_early:
        _check_early_stopping(place.at("stop_early"), decide)
    if decide.bars_alone:
        for key in decide.given("max_cost_ratio", "max_time_ratio"):
            raise place.at(key).error(
                "this is a ratio to the baseline's, but with at_least and no baseline or margin "
                "the bars alone decide. Name a baseline, or remove this key."
            )


def percentages_in(file: YamlFile) -> tuple[str, ...]:
    """Those of `margin` and `at_least` that are written with a percent sign."""
    written = file.root.get("decide") if isinstance(file.root, dict) else None
    if not isinstance(written, dict):
        return ()
    found: list[str] = []
    for key in ("margin", "at_least"):
        node = written.get(key)
        if isinstance(node, Scalar) and node.text.strip().endswith("%"):
            found.append(key)
    return tuple(found)


def check_percentages(file: YamlFile, decide: DecideSettings, grader: GraderSettings) -> None:
    """Where only the scores will show that they have no bounds, the report warns instead."""
    if decide.measure != "score" or are_shares(grader.threshold, decide.margin, decide.at_least):
        return
    for key in percentages_in(file):
        raise Place(file, ("decide", key)).error(
            "a percentage needs scores from 0 to 1, and the threshold, bar or margin is outside "
            "that. Give a plain number, in the scores' own units."
        )


def _check_early_stopping(place: Place, decide: DecideSettings) -> None:
    if decide.measure == "score":
        raise place.error(
            "only pass rates and the panel can stop early, since one extreme score among the "
            'cases to come could change a mean. Remove this key, or "measure: score".'
        )
    if decide.at_least is not None:
        raise place.error(
            "only a comparison with the baseline can stop early, and at_least is a bar on all "
            "the cases. Remove this key, or at_least."
        )


def _check_labels(place: Place, decide: DecideSettings, grader: GraderSettings | None) -> None:
    if not (decide.labels or "").strip():
        raise place.error(
            "this is empty. Name the filled-in file from `evalledger label --by-case`, "
            "or remove this key."
        )
    if grader is None:
        raise place.error(
            "a label passes or fails one answer, so it cannot correct the panel, which compares "
            "two. Set decide.grader to one of the graders, or remove this key."
        )
    if decide.measure == "score":
        raise place.error(
            'labels correct pass rates, and not scores. Remove this key, or "measure: score".'
        )
    if decide.stop_early:
        raise place.error(
            "a run would stop where the uncorrected judge looked sure, which no correction can "
            "undo. Remove stop_early, or this key."
        )


def _check_for_panel(place: Place, decide: DecideSettings) -> None:
    for key in decide.given("at_least", "measure"):
        raise place.at(key).error(
            "the panel only compares two answers, so an arm has no pass rate or score under it. "
            "Set decide.grader to one of the graders, or remove this key."
        )


def _require_share(place: Place, value: float | None, decide: DecideSettings) -> None:
    if value is None or 0 <= value <= 1:
        return
    if value < 0:
        raise place.error(f"{value:.15g} is too small; the least is 0.")
    problem = f"{value:.15g} is too large; the most is 1."
    if decide.measure == "score":
        problem += " Only a Python grader with a threshold scores more; a rubric's scale does not."
    elif value <= 100:
        problem += f" For a percentage, write {value:g}% or {value / 100:g}."
    raise place.error(problem)

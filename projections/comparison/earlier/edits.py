"""What was edited between two stints: the settings, and all that the settings only point to."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from ....journal.design import Design, FrozenArm, FrozenEndpoint
from ....journal.money import dollars, to_usd
from ...folds.revisions import Revisions
from ...folds.stints import Stint
from ...formatting import some_of
from ...grades.table import GradeTable
from .earlier_results import HideSecrets
from .setting_edits import Edit, setting_edits


class CaseEdits(Struct, frozen=True):
    """Ids, in their files' order."""

    added: list[str]
    removed: list[str]
    edited: list[str]


def case_edits(revisions: Revisions, then: Design, now: Design) -> CaseEdits:
    if then.cases == now.cases:
        return CaseEdits([], [], [])
    old = dict(zip(revisions.case_ids(then), then.cases, strict=True))
    new = dict(zip(revisions.case_ids(now), now.cases, strict=True))
    added = [case for case in new if case not in old]
    removed = [case for case in old if case not in new]
    edited = [case for case, content in new.items() if old.get(case, content) != content]
    return CaseEdits(added, removed, edited)


def edits(revisions: Revisions, then: Stint, now: Stint, hide: HideSecrets = dict) -> list[Edit]:
    """All that shows without reading any answer."""
    old = _settings(hide(revisions.numbered(then.revision).settings))
    new = _settings(hide(revisions.numbered(now.revision).settings))
    in_settings = list(setting_edits(old, new))
    if any(run.in_full for run in (*then.runs, *now.runs)):
        # The flag turns it off for a run, which is no edit.
        in_settings = [edit for edit in in_settings if edit.key != "decide.stop_early"]
    renamed = renamed_arms(revisions, then.revision, now.revision)
    in_settings = list(_with_renames(in_settings, renamed))
    found = [*in_settings, *_behind_the_settings(then.design, now.design, new, in_settings)]
    found += _prices(revisions, then.revision, now.revision, in_settings)
    if note := _about_cases(case_edits(revisions, then.design, now.design)):
        found.append(Edit("cases", note=note))
    if then.design.round != now.design.round:
        found.append(Edit("round", then.design.round, now.design.round))
    if then.runs[-1].edition != now.runs[-1].edition:
        found.append(Edit("edition", note="this release reads some replies differently"))
    return found


def renamed_arms(revisions: Revisions, then: int, now: int) -> dict[str, str]:
    """For each added arm that has a removed arm's settings, the removed arm's name."""
    old = _settings(revisions.numbered(then).settings).get("arms", {})
    new = _settings(revisions.numbered(now).settings).get("arms", {})
    removed = [name for name in old if name not in new]
    renamed: dict[str, str] = {}
    for name, settings in new.items():
        alike = [each for each in removed if not any(setting_edits(old[each], settings))]
        if alike and name not in old:
            renamed[name] = alike[0]
            removed.remove(alike[0])
    return renamed


def _with_renames(found: Sequence[Edit], renamed: dict[str, str]) -> Iterator[Edit]:
    old_names = {f"arms.{new}": old for new, old in renamed.items()}
    gone = {f"arms.{old}" for old in renamed.values()}
    for edit in found:
        if edit.key in old_names:
            yield Edit(edit.key, note=f"renamed from {old_names[edit.key]}")
        elif edit.key not in gone:
            yield edit


def _settings(frozen: dict[str, Any]) -> dict[str, Any]:
    # A running engine has tuples where a replay has lists.
    settings: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(frozen))
    cases = settings.pop("cases", None)
    if isinstance(cases, str):
        settings["cases"] = {"file": cases}
    elif not isinstance(cases, list):  # Inline cases are compared by id, like any others.
        settings["cases"] = cases
    return settings


def _is_edited(found: Sequence[Edit], section: str) -> bool:
    return any(f"{edit.key}.".startswith(f"{section}.") for edit in found)


def _behind_the_settings(
    then: Design, now: Design, settings: dict[str, Any], found: Sequence[Edit]
) -> Iterator[Edit]:
    """A spec that changed with no setting to explain it."""
    old = _specs(then)
    for (section, name), spec in _specs(now).items():
        key = f"{section}.{name}"
        if old.get((section, name), spec) == spec or _is_edited(found, key):
            continue
        own: dict[str, Any] = settings.get(section, {}).get(name, {})
        models = [own["model"]] if "model" in own else own.get("judges") or own.get("models")
        if models is None and "python" in own:
            models = settings.get("models", ())
        unpriced = [edit for edit in found if "price" not in edit.key.split(".")]
        if not any(_is_edited(unpriced, f"models.{model}") for model in models or ()):
            yield Edit(key, note=_likely_cause(own))
    old_labels = then.decide.labels if then.decide else None
    if old_labels and now.decide and now.decide.labels not in (None, old_labels):
        yield Edit("labels", note="the labels in decide.labels changed")


def _specs(design: Design) -> dict[tuple[str, str], str]:
    specs = {("arms", arm.name): arm.plain_spec for arm in design.arms}
    return specs | {("graders", grader.name): grader.spec for grader in design.graders}


def _likely_cause(own: dict[str, Any]) -> str:
    tools = own.get("tools", ())
    if "python" in own or (not isinstance(tools, str) and any("python" in each for each in tools)):
        return "its Python source changed"
    if "judges" in own:
        return "what its judges are shown changed"
    return "a file, a variable or a column that it uses changed"


def _prices(revisions: Revisions, then: int, now: int, found: Sequence[Edit]) -> Iterator[Edit]:
    """Those that came from the price table. One in the file is a setting."""
    old = {each.model: each for each in revisions.numbered(then).endpoints.values()}
    for new in revisions.numbered(now).endpoints.values():
        key = f"models.{new.model}.price"
        if new.model in old and not _is_edited(found, key):
            old_rates = _rates(old[new.model])
            if old_rates != _rates(new):
                yield Edit(key, old_rates, _rates(new))


def _rates(endpoint: FrozenEndpoint) -> str | None:
    if endpoint.price is None:
        return None
    rates = endpoint.price.tariffs[0].rates
    return f"{dollars(to_usd(rates.input))} in, {dollars(to_usd(rates.output))} out"


def _about_cases(cases: CaseEdits) -> str:
    parts: list[str] = []
    for what, ids in msgspec.structs.asdict(cases).items():
        if ids:
            parts.append(f"{len(ids):,} {what} ({some_of(ids)})")
    return "; ".join(parts)


def served_model_edits(table: GradeTable, other: GradeTable) -> Iterator[Edit]:
    """A provider may put another model behind the same name, which is the usual cause of drift."""
    unedited = {arm.plain_spec: arm for arm in other.design.arms}
    for arm in table.design.arms:
        earlier = unedited.get(arm.plain_spec)
        if earlier is None or earlier.spec == arm.spec:
            continue
        old = _served_models(other, earlier)
        new = _served_models(table, arm)
        if old and new and old != new:
            yield Edit(f"arms.{arm.name}", note=f"was served by {old}, and now by {new}")


def _served_models(table: GradeTable, arm: FrozenArm) -> str:
    entries = table.state.ledger.entries
    names: set[str | None] = set()
    for answers in table.answers(arm):
        for answer in answers:
            names.update(entries[attempt].served_model for attempt in answer.attempts)
    return ", ".join(sorted(filter(None, names)))

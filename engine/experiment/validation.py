"""The rules that span several keys of the experiment file."""

import re
from collections.abc import Iterable, Mapping

from ..errors import KeyPath, suggest
from ..files.jsontext import as_dict
from ..files.yaml_file import YamlFile
from .settings import (
    ArmSettings,
    EndpointSettings,
    GraderSettings,
    ModelSettings,
    RubricSettings,
    Section,
    Settings,
)

_METERED = {"priced_as", "max_usd", "max_tokens", "version", "timeout", "attempts", "concurrency"}
_COMMAND = _METERED | {"answer", "usage", "cost"}
_PROMPT = {"prompt", "prompt_file", "system"}
_TEXT_CHECK = {"extract", "ignore_case"}

# For each kind of thing, the keys that may stand beside the one that names the kind.
MODEL_KINDS = {
    "provider": set(ModelSettings.__struct_fields__)
    - {"command", "priced_as", "max_usd", "answer", "usage", "cost"},
    "command": _COMMAND | {"family", "name", "price", "rpm", "tpm"},
}
_ANY_ARM = {"skip", "approve", "family", "version"}
ARM_KINDS = {
    "model": _ANY_ARM | _PROMPT | {"grade_truncated"},
    "column": _ANY_ARM,
    "python": _ANY_ARM | {"models", "timeout"},
    "command": _ANY_ARM | _PROMPT | _COMMAND,
    "job": _ANY_ARM | _METERED,
}
GRADER_KINDS = {
    "equals": _TEXT_CHECK,
    "contains": _TEXT_CHECK,
    "regex": _TEXT_CHECK,
    "number": _TEXT_CHECK | {"tolerance"},
    "json": {"extract", "path"},
    "python": {"extract", "models", "version", "timeout"},
    "judges": set(RubricSettings.__struct_fields__) | {"rubric"},
}
_RESERVED_PARAMS = {
    **dict.fromkeys(
        ("max_tokens", "max_completion_tokens", "max_output_tokens"), "Set the model's max_tokens"
    ),
    **dict.fromkeys(("maxOutputTokens", "n_predict"), "Set the model's max_tokens"),
    **dict.fromkeys(("n", "candidateCount", "candidate_count", "best_of"), "Use repeats"),
    **dict.fromkeys(("model", "models"), "Set the model's name"),
    **dict.fromkeys(("messages", "input", "contents"), "Use the arm's prompt"),
    **dict.fromkeys(("stream", "background"), "Remove it"),
}


def validate(file: YamlFile, settings: Settings) -> None:
    for name, model in settings.models.items():
        _model(file, ("models", name), model, settings)
    for name, arm in settings.arms.items():
        _arm(file, ("arms", name), arm, settings)
    for name, grader in settings.graders.items():
        _grader(file, ("graders", name), grader, settings)
    if panel := settings.panel:
        _models(file, ("panel", "seats"), panel.seats, settings)
        if len(settings.arms) < 2:
            raise file.error(("panel",), "a panel compares arms, so it needs at least two.")
        if not panel.given("criteria", "prompt", "prompt_file"):
            raise file.error(("panel",), "add criteria, or a prompt of your own.")
        if panel.parse is not None and not {"A", "B"} <= set(panel.parse) <= {
            "A",
            "B",
            "tie",
            "both_bad",
        }:
            raise file.error(
                ("panel", "parse"), "give patterns for A and B, and optionally tie and both_bad."
            )
        if "panel" in settings.graders:
            raise file.error(("graders", "panel"), "this name is the panel's own. Choose another.")
    if decide := settings.decide:
        graders = [*settings.graders, *(["panel"] if settings.panel else [])]
        _known(file, ("decide", "baseline"), "arm", decide.baseline, settings.arms)
        _known(file, ("decide", "grader"), "grader", decide.grader, graders)
        if not graders:
            raise file.error(("decide",), "there is no grader or panel to decide by. Add one.")
    if calibrate := settings.calibrate:
        _models(file, ("calibrate", "profiles"), calibrate.profiles, settings)
        if len(set(calibrate.profiles)) < len(calibrate.profiles):
            raise file.error(
                ("calibrate", "profiles"), "a profile is listed twice. Use repeats instead."
            )
        if not calibrate.candidates:
            raise file.error(
                ("calibrate", "candidates"), "name at least one rubric file or folder."
            )


def validate_rubric(file: YamlFile, place: KeyPath, rubric: RubricSettings) -> None:
    if not rubric.assertions:
        raise file.error(
            place, 'add assertions, such as  assertions: {correct: "Agrees with {{ reference }}"}'
        )
    if not any(assertion.weight for assertion in rubric.spelled_out.values()):
        raise file.error((*place, "assertions"), "every weight is 0. Give at least one a weight.")
    if rubric.scale is not None and (len(rubric.scale) != 2 or rubric.scale[0] >= rubric.scale[1]):
        raise file.error(
            (*place, "scale"), "give the lowest and the highest score, such as [1, 10]."
        )
    if isinstance(rubric.parse, dict) and not (set(rubric.parse) & {"score", "pass", "fail"}):
        raise file.error(
            (*place, "parse"), "give a pattern for score, or patterns for pass and fail."
        )
    for key in rubric.parse if isinstance(rubric.parse, dict) else ():
        _known(file, (*place, "parse", key), "verdict", key, ("score", "pass", "fail", "n/a"))
    if rubric.given("parse", "scale") and not rubric.given("prompt", "prompt_file"):
        raise file.error(
            place, "parse and scale read the replies to a prompt of your own. Add prompt."
        )


def kind_of(section: Section, kinds: Mapping[str, set[str]]) -> str:
    return next(kind for kind in kinds if getattr(section, kind) is not None)


def _one_kind(
    file: YamlFile, place: KeyPath, section: Section, kinds: Mapping[str, set[str]]
) -> str:
    found = [kind for kind in kinds if getattr(section, kind) is not None]
    if len(found) != 1:
        has = f"it has {' and '.join(found)}" if found else "it has none"
        raise file.error(place, f"give exactly one of {', '.join(kinds)}; {has}.")
    for key in section.given():
        if key != found[0] and key not in kinds[found[0]]:
            raise file.error((*place, key), f"this key has no effect beside {found[0]}. Remove it.")
    return found[0]


def _known(
    file: YamlFile, place: KeyPath, what: str, name: str | None, names: Iterable[str]
) -> None:
    if name is not None and name not in (names := list(names)):
        raise file.error(place, f'there is no {what} "{name}". {suggest(name, names)}')


def _models(file: YamlFile, place: KeyPath, names: list[str], settings: Settings) -> None:
    if not names:
        raise file.error(place, "name at least one model.")
    for name in names:
        _known(file, place, "model", name, settings.models)


def _metered(file: YamlFile, place: KeyPath, section: EndpointSettings, settings: Settings) -> None:
    _known(file, (*place, "priced_as"), "model", section.priced_as, settings.models)
    if section.priced_as and settings.models[section.priced_as].priced_as:
        raise file.error((*place, "priced_as"), "name a model that has a price of its own.")
    if section.command == []:
        raise file.error(
            (*place, "command"), "give the program and its arguments, such as [my-agent, --json]."
        )


def _model(file: YamlFile, place: KeyPath, model: ModelSettings, settings: Settings) -> None:
    _metered(file, place, model, settings)
    if _one_kind(file, place, model, MODEL_KINDS) == "command":
        return
    if not model.name and model.provider != "simulated":
        raise file.error(place, "add name, the provider's name for the model.")
    if model.api_key_env and not re.fullmatch(
        r"[A-Z_][A-Z0-9_]*|[A-Za-z_]\w{0,29}", model.api_key_env
    ):
        cure = (
            "give the name of an environment variable, such as MY_API_KEY, and not the key itself."
        )
        raise file.error((*place, "api_key_env"), cure)
    nested = [
        key
        for name in ("generationConfig", "generation_config")
        for key in as_dict(model.params.get(name))
    ]
    for key in (*model.params, *nested):
        if key in _RESERVED_PARAMS and not (key == "stream" and model.params[key] is False):
            cure = _RESERVED_PARAMS[key]
            raise file.error(
                (*place, "params", key), f"a call's cost could not be bounded with this. {cure}."
            )


def _arm(file: YamlFile, place: KeyPath, arm: ArmSettings, settings: Settings) -> None:
    kind = _one_kind(file, place, arm, ARM_KINDS)
    _metered(file, place, arm, settings)
    _known(file, (*place, "model"), "model", arm.model, settings.models)
    for name in arm.models or ():
        _known(file, (*place, "models"), "model", name, settings.models)
    if kind == "model" and not arm.given("prompt", "prompt_file"):
        raise file.error(place, 'add prompt or prompt_file, such as  prompt: "{{ question }}"')
    if arm.job and not arm.job.done:
        raise file.error((*place, "job", "done"), "list the statuses that mean the job is done.")


def _grader(file: YamlFile, place: KeyPath, grader: GraderSettings, settings: Settings) -> None:
    _one_kind(file, place, grader, GRADER_KINDS)
    for name in grader.models or ():
        _known(file, (*place, "models"), "model", name, settings.models)
    if grader.judges is not None:
        _models(file, (*place, "judges"), grader.judges, settings)
        if grader.rubric is None:
            validate_rubric(file, place, grader)
        elif both := grader.given(*RubricSettings.__struct_fields__):
            raise file.error((*place, both[0]), "this belongs in the rubric file. Move it there.")
    if grader.contains == []:
        raise file.error((*place, "contains"), "give the text to look for.")
    if grader.json is False:
        raise file.error((*place, "json"), "give true, or the JSON that is expected.")

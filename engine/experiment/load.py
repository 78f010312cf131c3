"""An experiment file, read and checked."""

import os
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from ...projections.formatting import Notice
from ..errors import InputError, KeyPath, Place
from ..files.jsontext import as_dict, as_list
from ..files.text import read_decoded
from ..files.typed import convert
from ..files.yaml_file import YamlFile
from .budget_file import is_budget
from .encoding_notices import encoding_notices
from .grids import with_grids_expanded
from .rules.graders import validate_rubric
from .settings import (
    ArmSettings,
    GraderSettings,
    PanelSettings,
    RubricSettings,
    Settings,
    TurnSettings,
)
from .tools import tools_in_file
from .validation import validate

Prompted = TypeVar("Prompted", bound=ArmSettings | PanelSettings | RubricSettings)


class Experiment(Struct, frozen=True):
    """The settings, with prompt and rubric files read in. Planning reads the cases and labels."""

    file: YamlFile
    settings: Settings
    notices: tuple[Notice, ...] = ()
    """About the encodings of this file, and of its prompt and rubric files."""

    @property
    def path(self) -> Path:
        return self.folder / self.file.path.name

    @property
    def folder(self) -> Path:
        return self.file.folder

    @property
    def place(self) -> Place:
        """The top of the file."""
        return Place(self.file)

    def budget_file(self) -> Path | None:
        """That of `limits.shared`. Raises InputError if it is not there."""
        shared = self.settings.limits.shared
        if shared is None:
            return None
        keys = ("limits", "shared")
        path = beside(self.file, keys, shared)
        if not path.is_file():
            raise self.error(keys, f"{path} is not a file. Name the budget's, such as team.yaml.")
        return path

    def error(self, place: KeyPath, message: str) -> InputError:
        return self.file.error(place, message)


class RubricFile(NamedTuple):
    file: YamlFile
    settings: RubricSettings


def load(path: str | os.PathLike[str]) -> Experiment:
    """Read an experiment file. Raises InputError, which names the place and the cure."""
    return Loader().experiment(Path(path))


class Loader:
    """Reads files of settings and the files that they name, and keeps the notices about them."""

    def __init__(self) -> None:
        self.notices: list[Notice] = []

    def experiment(self, path: Path) -> Experiment:
        file = with_grids_expanded(self._yaml_file(path))
        _refuse_budgets_file(file)
        _refuse_promptfoos_file(file)
        _refuse_turns_as_prompt(file)
        settings = convert(_without_inline_cases(file), Settings)
        validate(file, settings)
        arms = {
            name: self._with_arms_files(file, ("arms", name), arm)
            for name, arm in settings.arms.items()
        }
        graders = {
            name: self._with_files(file, ("graders", name), grader)
            for name, grader in settings.graders.items()
        }
        panel = settings.panel
        if panel is not None:
            panel = self._with_prompt(file, ("panel",), panel)
        settings = replace(settings, arms=arms, graders=graders, panel=panel)
        return Experiment(file, settings, tuple(self.notices))

    def rubric(self, path: Path) -> RubricFile:
        file = self._yaml_file(path)
        settings = convert(file, RubricSettings)
        validate_rubric(Place(file), settings)
        return RubricFile(file, self._with_prompt(file, (), settings))

    def _with_arms_files(self, file: YamlFile, keys: KeyPath, arm: ArmSettings) -> ArmSettings:
        """Its prompt, turns and tools may each be in a file of their own."""
        if listed := self._list_file(file, (*keys, "messages"), arm.messages):
            arm = replace(arm, messages=convert(listed, list[TurnSettings | str]))
        if listed := self._list_file(file, (*keys, "tools"), arm.tools):
            arm = replace(arm, tools=tools_in_file(listed))
        return self._with_prompt(file, keys, arm)

    def _list_file(self, file: YamlFile, keys: KeyPath, given: object) -> YamlFile | None:
        if isinstance(given, str) and given.lower().endswith(".jsonl"):
            raise file.error(keys, "the file must hold one list, as JSON or YAML. Save it so.")
        if isinstance(given, str) and given.lower().endswith((".json", ".yaml", ".yml")):
            given = given.removeprefix("file://")
            return self._yaml_file(beside(file, keys, given))
        return None

    def _with_prompt(self, file: YamlFile, keys: KeyPath, section: Prompted) -> Prompted:
        if section.prompt_file is None:
            return section
        if section.prompt is not None:
            raise file.error(keys, "give prompt or prompt_file, not both.")
        path = beside(file, (*keys, "prompt_file"), section.prompt_file)
        decoded = read_decoded(path)
        self._note_encoding(path, decoded.encoding)
        # Editors end a file with a line break that is no part of the prompt.
        return replace(section, prompt=decoded.text.removesuffix("\n"), prompt_file=None)

    def _with_files(self, file: YamlFile, keys: KeyPath, grader: GraderSettings) -> GraderSettings:
        if isinstance(grader.json_schema, str):
            schema = self._schema(beside(file, (*keys, "json_schema"), grader.json_schema))
            return replace(grader, json_schema=schema)
        if grader.rubric is None:
            return self._with_prompt(file, keys, grader)
        rubric = self.rubric(beside(file, (*keys, "rubric"), grader.rubric))
        return replace(grader, **asdict(rubric.settings))

    def _schema(self, path: Path) -> dict[str, Any]:
        from .json_schemas import Schema  # Most runs need no jsonschema.

        file = self._yaml_file(path)
        contents = convert(file, dict[str, Any])
        Schema(Place(file), contents)  # Here a mistake can be given its line.
        return contents

    def _yaml_file(self, path: Path) -> YamlFile:
        file = YamlFile(path)
        self._note_encoding(path, file.encoding)
        return file

    def _note_encoding(self, path: Path, encoding: str) -> None:
        for notice in encoding_notices(path, encoding):
            if notice not in self.notices:  # Several arms may share a file.
                self.notices.append(notice)


def _refuse_budgets_file(file: YamlFile) -> None:
    if is_budget(file):
        raise file.error(
            (),
            "this is a shared budget, and cannot be run. Name it in an experiment, with  "
            f"limits: {{shared: {file.path.name}}}",
        )


def _refuse_promptfoos_file(file: YamlFile) -> None:
    if as_dict(file.root).keys() >= {"providers", "prompts"}:
        raise file.error(
            ("providers",),
            "this looks like a file for promptfoo. Here its providers are models, its prompts are "
            "arms and its tests are cases. docs/migrating.md maps the other keys.",
        )


def _refuse_turns_as_prompt(file: YamlFile) -> None:
    """Other tools take a list of turns for a prompt, so that mistake has a message of its own."""
    for name, arm in as_dict(as_dict(file.root).get("arms")).items():
        if any("role" in as_dict(item) for item in as_list(as_dict(arm).get("prompt"))):
            message = "a prompt is text. Give a list of turns under messages."
            raise file.error(("arms", name, "prompt"), message)


def _without_inline_cases(file: YamlFile) -> YamlFile:
    """Settings are journaled with every revision, and a case only once."""
    top = file.root
    if isinstance(top, dict) and isinstance(top.get("cases"), list):
        return file.rearranged({**top, "cases": []}, origins={})
    return file


def beside(file: YamlFile, keys: KeyPath, name: str) -> Path:
    """A path that the file gives, which must exist. It may have been written on Windows."""
    for spelling in (name, name.replace("\\", "/")):
        path = file.folder / os.path.expanduser(spelling)
        if os.path.exists(path):
            return path
    raise file.error(
        keys, f"there is no file {file.folder / name}. Paths are relative to this file."
    )


def table_beside(file: YamlFile, keys: KeyPath, name: str) -> Path:
    """A table may also be a pattern for its shards, which its reader looks for."""
    if "*" in name:
        return file.folder / os.path.expanduser(name.replace("\\", "/"))
    return beside(file, keys, name)

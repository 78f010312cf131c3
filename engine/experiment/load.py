"""An experiment file, read and checked."""

import os
from decimal import Decimal
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from ...journal.limits import Limit, Measure, Scope
from ...journal.money import to_pico
from ..errors import InputError, KeyPath, Place
from ..files.text import read_text
from ..files.typed import convert
from ..files.yaml_file import YamlFile
from .settings import (
    ArmSettings,
    CapsSettings,
    GraderSettings,
    LimitsSettings,
    PanelSettings,
    RubricSettings,
    Settings,
)
from .validation import validate, validate_rubric

Prompted = TypeVar("Prompted", bound=ArmSettings | PanelSettings | RubricSettings)


class Experiment(Struct, frozen=True):
    """The settings, with prompt and rubric files read in. Cases and labels are read when it is planned."""

    file: YamlFile
    settings: Settings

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

    def error(self, place: KeyPath, message: str) -> InputError:
        return self.file.error(place, message)


def load(path: str | os.PathLike[str]) -> Experiment:
    """Read an experiment file. Raises InputError, which names the place and the cure."""
    file = YamlFile(Path(path))
    settings = convert(file, Settings)
    validate(file, settings)
    return Experiment(
        file,
        replace(
            settings,
            arms={
                name: _with_prompt(file, ("arms", name), arm) for name, arm in settings.arms.items()
            },
            graders={
                name: _with_rubric(file, name, grader) for name, grader in settings.graders.items()
            },
            panel=settings.panel and _with_prompt(file, ("panel",), settings.panel),
        ),
    )


def load_rubric(path: Path) -> tuple[YamlFile, RubricSettings]:
    file = YamlFile(path)
    rubric = convert(file, RubricSettings)
    validate_rubric(file, (), rubric)
    return file, _with_prompt(file, (), rubric)


def beside(file: YamlFile, place: KeyPath, name: str) -> Path:
    """A path that the file gives, which must exist."""
    for spelling in (name, name.replace("\\", "/")):
        if os.path.exists(path := file.folder / os.path.expanduser(spelling)):
            return path
    raise file.error(
        place, f"there is no file {file.folder / name}. Paths are relative to this file."
    )


def limits_of(limits: LimitsSettings, usd: Decimal | None) -> tuple[Limit, ...]:
    """Every limit that is set, with `usd` in place of `limits.usd` if it is given."""
    sections: dict[Scope, CapsSettings] = {
        "": limits if usd is None else replace(limits, usd=usd),
        "per_run": limits.per_run,
        "panel": limits.panel,
        "panel.per_run": limits.panel.per_run,
    }
    measures: tuple[Measure, ...] = ("usd", "calls", "tokens", "seconds", "unknown")
    return tuple(
        Limit(scope, measure, to_pico(value) if measure == "usd" else round(value * scale))
        for scope, caps in sections.items()
        for measure in measures
        if (value := getattr(caps, measure, None)) is not None
        for scale in [1000 if measure == "seconds" else 1]
    )


def _with_prompt(file: YamlFile, place: KeyPath, section: Prompted) -> Prompted:
    if section.prompt_file is None:
        return section
    if section.prompt is not None:
        raise file.error(place, "give prompt or prompt_file, not both.")
    text = read_text(beside(file, (*place, "prompt_file"), section.prompt_file))
    return replace(section, prompt=text.removesuffix("\n"), prompt_file=None)


def _with_rubric(file: YamlFile, name: str, grader: GraderSettings) -> GraderSettings:
    if grader.rubric is None:
        return _with_prompt(file, ("graders", name), grader)
    _, rubric = load_rubric(beside(file, ("graders", name, "rubric"), grader.rubric))
    return replace(grader, **asdict(rubric))

"""Candidate rubrics: a rubric file, or a folder of them that labels choose from."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec

from ..errors import InputError, suggest
from ..files.yaml_file import YamlFile
from .labels import Label
from .load import Experiment, beside, load_rubric
from .settings import RubricSettings

_SUFFIXES = (".yaml", ".yml", ".json")


class Candidate:
    def __init__(self, experiment: Experiment, name: str, path: str) -> None:
        self.name, self._experiment = name, experiment
        self._place = "calibrate", "candidates", name
        self._path = beside(experiment.file, self._place, path)
        self._loaded: dict[Path, tuple[YamlFile, RubricSettings]] = {}
        self.rubrics: dict[str, tuple[YamlFile, RubricSettings]] = {}
        """By the name that labels give."""

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self._loaded)

    @property
    def settings(self) -> dict[str, object]:
        return {name: msgspec.to_builtins(rubric) for name, (_, rubric) in self.rubrics.items()}

    def load_for(self, labels: Sequence[Label]) -> None:
        for label in labels:
            if label.frozen.rubric not in self.rubrics:
                path = self._file_for(label)
                self._loaded[path] = self._loaded.get(path) or load_rubric(path)
                self.rubrics[label.frozen.rubric] = self._loaded[path]

    def _file_for(self, label: Label) -> Path:
        name, where = label.frozen.rubric.replace("\\", "/"), label.case.where
        folder = self._path.resolve() if self._path.is_dir() else None
        files = sorted(p.name for p in folder.iterdir() if p.suffix in _SUFFIXES) if folder else []
        if folder and not name:
            default = (
                files
                if len(files) == 1
                else [file for file in files if Path(file).stem == "rubric"]
            )
            if len(default) != 1:
                raise InputError(
                    f'{where}: "{self.name}" is a folder of {len(files)} rubrics. Name one in rubric.'
                )
            name = default[0]
        escapes = PureWindowsPath(name).anchor or ".." in PurePosixPath(name).parts
        if escapes or (folder and not (folder / name).resolve().is_relative_to(folder)):
            raise InputError(
                f'{where}: the rubric "{name}" leaves the folder of "{self.name}". Move it inside.'
            )
        if folder and not (folder / name).is_file():
            raise InputError(
                f'{where}: "{self.name}" has no rubric "{name}". {suggest(name, files)}'
            )
        return self._path / name if folder else self._path

    def require_assertions_of(self, baseline: "Candidate", allow_added: Sequence[str]) -> None:
        """A candidate that dropped a hard assertion would look better without being so."""
        for name, (file, rubric) in self.rubrics.items():
            theirs = baseline.rubrics[name][1].assertions
            missing = [key for key in theirs if key not in rubric.assertions]
            added = [
                key for key in rubric.assertions if key not in theirs and key not in allow_added
            ]
            if missing or added:
                raise self._experiment.error(
                    self._place,
                    f'{file.path} must keep the assertion ids of the baseline, "{baseline.name}". '
                    f"Missing: {', '.join(missing) or 'none'}. Added: {', '.join(added) or 'none'}. "
                    "Restore what is missing, and list additions under calibrate.allow_added.",
                )

"""Candidate rubrics: a rubric file, or a folder of them that labels choose from."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec

from ...projections.formatting import Notice
from ..errors import InputError, suggest
from .labels import Label
from .load import Experiment, Loader, RubricFile, beside
from .templates import wordings
from .templates.placeholders import unfilled_notices

_RUBRIC_SUFFIXES = (".yaml", ".yml", ".json")


class Candidate:
    def __init__(self, experiment: Experiment, name: str, path: str) -> None:
        self.name = name
        self.rubrics: dict[str, RubricFile] = {}
        """By the name that labels give."""
        keys = ("calibrate", "candidates", name)
        self._place = experiment.place.at(*keys)
        self._path = beside(experiment.file, keys, path)
        self._loader = Loader()
        self._by_path: dict[Path, RubricFile] = {}
        self._columns: set[str] = set()

    @property
    def size(self) -> int:
        """The bytes in the rubric files that labels use."""
        return sum(path.stat().st_size for path in self._by_path)

    @property
    def settings(self) -> dict[str, object]:
        return {name: msgspec.to_builtins(rubric.settings) for name, rubric in self.rubrics.items()}

    @property
    def notices(self) -> list[Notice]:
        """About the files that `load_for` has read: their encodings, and fields left unfilled."""
        notices = list(self._loader.notices)
        for path, rubric in self._by_path.items():
            for key, source in wordings.of_rubric(rubric.settings):
                notices += unfilled_notices(f"{path}: {key}", source, self._columns)
        return notices

    def load_for(self, labels: Sequence[Label]) -> None:
        for label in labels:
            self._columns.update(label.case.fields)
            if label.frozen.rubric in self.rubrics:
                continue
            path = self._file_for(label)
            if path not in self._by_path:
                self._by_path[path] = self._loader.rubric(path)
            self.rubrics[label.frozen.rubric] = self._by_path[path]

    def require_assertions_of(self, baseline: "Candidate", allow_added: Sequence[str]) -> None:
        """A candidate that dropped a hard assertion would look better without being so."""
        for name, rubric in self.rubrics.items():
            ours = rubric.settings.assertions
            theirs = baseline.rubrics[name].settings.assertions
            missing = [key for key in theirs if key not in ours]
            added = [key for key in ours if key not in theirs and key not in allow_added]
            if missing or added:
                raise self._place.error(
                    f"{rubric.file.path} must keep the assertion ids of the baseline, "
                    f'"{baseline.name}". Missing: {_listed(missing)}. Added: {_listed(added)}. '
                    "Restore what is missing, and list additions under calibrate.allow_added."
                )

    def _file_for(self, label: Label) -> Path:
        """Labels are data, so the name that one gives must not lead outside the folder."""
        name = label.frozen.rubric.replace("\\", "/")
        where = label.case.where
        if not self._path.is_dir():
            if _is_absolute_or_climbs(name):
                raise self._leaves_folder(name, where)
            return self._path

        folder = self._path.resolve()
        files = sorted(path.name for path in folder.iterdir() if path.suffix in _RUBRIC_SUFFIXES)
        name = name or self._default_among(files, where)
        # Resolving follows links, which may also lead outside.
        if _is_absolute_or_climbs(name) or not (folder / name).resolve().is_relative_to(folder):
            raise self._leaves_folder(name, where)
        if not (folder / name).is_file():
            raise InputError(
                f'{where}: "{self.name}" has no rubric "{name}". {suggest(name, files)}'
            )
        return self._path / name

    def _default_among(self, files: list[str], where: str) -> str:
        """For a label that names no rubric: the only file, or else the one called `rubric`."""
        if len(files) == 1:
            return files[0]
        called_rubric = [file for file in files if Path(file).stem == "rubric"]
        if len(called_rubric) == 1:
            return called_rubric[0]
        raise InputError(
            f'{where}: "{self.name}" is a folder of {len(files)} rubrics. Name one in rubric.'
        )

    def _leaves_folder(self, name: str, where: str) -> InputError:
        return InputError(
            f'{where}: the rubric "{name}" leaves the folder of "{self.name}". Move it inside.'
        )


def _is_absolute_or_climbs(name: str) -> bool:
    # A Windows path knows both kinds of anchor: `/` and `C:`.
    return bool(PureWindowsPath(name).anchor) or ".." in PurePosixPath(name).parts


def _listed(ids: list[str]) -> str:
    return ", ".join(ids) or "none"

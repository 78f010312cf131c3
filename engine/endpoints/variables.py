"""An experiment's `.env`, laid under the process's environment for as long as it is in use.

Users' Python, their libraries and every process that we start read `os.environ`, so that is where
the variables go. They are taken out again afterwards, or they would reach the next experiment.
"""

import os
import threading
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from ...projections.formatting import Notice
from ..errors import InputError, Place
from ..experiment.hosting import located
from ..experiment.settings import ModelSettings
from ..files.env_file import NAME, EnvFile, read_env_file

_UNREAD = "env_file_unread"


class AppliedFile:
    def __init__(self, folder: Path) -> None:
        self.notices: list[Notice] = []
        self.given: dict[str, str] = {}
        """Its variables that the environment did not have."""
        self.is_loaded_by_user = False
        """The user's own Python calls `load_dotenv`, and so would have set them anyway."""
        # It may be another program's, or encrypted, and then the environment has all that we need.
        try:
            self.file = read_env_file(folder)
        except InputError as error:
            self.file = EnvFile(folder / NAME)
            problem = str(error).partition(". ")[0].rstrip(".")
            self.notices.append(Notice(_UNREAD, f"{problem}. No variable was taken from it."))
        if self.file.unread_lines:
            self.notices.append(Notice(_UNREAD, self.file.cannot_read(min(self.file.unread_lines))))


_in_use: list[AppliedFile] = []
"""More than one when a program runs several experiments at once."""
_changing = threading.RLock()
_current: ContextVar[AppliedFile | None] = ContextVar("env_file", default=None)


@contextmanager
def env_file_applied(folder: Path) -> Generator[AppliedFile]:
    applied = AppliedFile(folder)
    with _changing:
        applied.given = _missing_from_environment(applied.file)
        _require_no_clash(applied)
        _in_use.append(applied)
        os.environ.update(applied.given)
    token = _current.set(applied)
    try:
        yield applied
    finally:
        with _changing:
            _in_use.remove(applied)
            for name in applied.given.keys() - from_files().keys():
                os.environ.pop(name, None)
        _current.reset(token)


def _missing_from_environment(file: EnvFile) -> dict[str, str]:
    own = own_environment()
    # A proxy's variable can be written in either case, and Windows ignores the case of all.
    in_any_case = {name.upper() for name in own if os.name == "nt" or _is_for_proxies(name)}
    return {
        # In UTF-8 whatever the locale, which may have no way to write the value.
        name: os.fsdecode(value.encode())
        for name, value in file.values.items()
        if name not in own and name.upper() not in in_any_case
    }


def _is_for_proxies(name: str) -> bool:
    return name.lower().endswith("_proxy")


def _require_no_clash(applied: AppliedFile) -> None:
    for other in _in_use:
        for name, value in applied.given.items():
            if other.given.get(name, value) != value:
                raise InputError(
                    f"{applied.file.path}: {name} has another value in {other.file.path}, whose "
                    "experiment is running in this process. Run them one after the other, or in "
                    "processes of their own."
                )


def current_file() -> AppliedFile | None:
    """That of the experiment that is being planned or run."""
    return _current.get()


def from_files() -> dict[str, str]:
    """What only `.env` has given to the environment."""
    with _changing:
        return {name: value for applied in _in_use for name, value in applied.given.items()}


def own_environment() -> dict[str, str]:
    given = from_files()
    return {name: value for name, value in os.environ.items() if given.get(name) != value}


def first_set(names: Sequence[str]) -> str | None:
    """Of several names for one thing. Any that the environment has wins over those of `.env`."""
    for variables in (own_environment(), os.environ):
        for name in names:
            if name in variables:
                return name
    return None


def located_by_variables(place: Place, model: ModelSettings) -> ModelSettings:
    """A region has several names too, and one in `.env` must not move the model's saved calls."""
    return located(place, located(place, model, own_environment()), os.environ)


def is_another_experiments(name: str) -> bool:
    current = current_file()
    if current is None or name in current.given:
        return False
    return name in from_files()


def overridden_values() -> list[tuple[str, str]]:
    """What `.env` holds in vain. A key is a secret all the same."""
    with _changing:
        values = [pair for applied in _in_use for pair in applied.file.values.items()]
    return [(name, value) for name, value in values if os.environ.get(name) != value]


def how_to_set(name: str) -> str:
    """For a variable that is missing or empty."""
    current = current_file()
    if current and current.file.values.get(name) and name in own_environment():
        return f"It is empty there, and the environment wins over {NAME}. Run  unset {name}"
    if current and (unread := current.file.unread_setting([name])):
        return current.file.cannot_read(*unread)
    return f"Put it in a {NAME} file beside the experiment, or run  export {name}=..."

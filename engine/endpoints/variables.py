"""An experiment's `.env`, laid under the process's environment for as long as it is in use.

Users' Python, their libraries and every process that we start read `os.environ`, so that is where
the variables go. They are taken out again afterwards, or they would reach the next experiment.

An app that loads its own files must end with the values that it would have without us. A loader
leaves a variable that is set alone, so ours are kept out of its way, and only our models see them.
"""

import os
import threading
from collections import ChainMap
from collections.abc import Generator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path

from ...projections.formatting import Notice
from ..errors import InputError, Place
from ..experiment.hosting import located
from ..experiment.settings import ModelSettings
from ..files.env_file import NAME, EnvFile, read_env_file, rivals_of

_UNREAD = "env_file_unread"
CERTIFICATES_MISSING = "env_certificates_missing"
_CERTIFICATE_PATHS = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


class AppliedFile:
    def __init__(self, folder: Path) -> None:
        self.notices: list[Notice] = []
        self.given: dict[str, str] = {}
        """Its variables that the environment did not have."""
        self.withheld: set[str] = set()
        """Those of `given` that we have not put in `os.environ`."""
        self.set_by_user: set[str] = set()
        """Those of `given` that the user's Python has since set to the same value."""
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
        self.rival = next(rivals_of(self.file), None) if self.file.values else None
        """A file that an app may load in preference to this one."""

    def choose_variables(self, only_for_network: bool) -> None:
        self.given = _missing_from_environment(self.file)
        for name in _CERTIFICATE_PATHS:
            # It is likely to be a container's. To trust the usual authorities instead is safe.
            if _leads_nowhere(self.given.get(name, "")):
                del self.given[name]
                message = f"{name} in {self.file.path} names nothing that exists, and is ignored."
                self.notices.append(Notice(CERTIFICATES_MISSING, message))
        others = {name for name in self.given if not _is_for_network(name)}
        if only_for_network:
            self.given = {name: self.given[name] for name in self.given.keys() - others}
        elif self.rival:
            # All of them, or a key could go out without the address that belongs to it.
            self.withheld = others

    def notices_for_own_code(self) -> list[Notice]:
        if self.rival is None or not self.withheld or self.is_loaded_by_user:
            return []
        message = (
            f"{self.rival.name} and {self.file.path} give a variable different values, so your "
            f"code is left to load the one that it wants. Only models are given {NAME}'s variables."
        )
        return [Notice("env_file_withheld", message)]

    def exported(self) -> dict[str, str]:
        return {name: value for name, value in self.given.items() if name not in self.withheld}


def _leads_nowhere(paths: str) -> bool:
    return bool(paths) and not any(map(os.path.exists, paths.split(os.pathsep)))


_in_use: list[AppliedFile] = []
"""More than one when a program runs several experiments at once."""
_changing = threading.RLock()
_current: ContextVar[AppliedFile | None] = ContextVar("env_file", default=None)


def env_file_applied(folder: Path) -> AbstractContextManager[AppliedFile]:
    return applying(AppliedFile(folder))


@contextmanager
def applying(applied: AppliedFile, only_for_network: bool = False) -> Generator[AppliedFile]:
    with _changing:
        applied.choose_variables(only_for_network)
        _require_no_clash(applied)
        _in_use.append(applied)
        os.environ.update(applied.exported())
    token = _current.set(applied)
    try:
        yield applied
    finally:
        with _changing:
            _in_use.remove(applied)
            for name in applied.exported().keys() - from_files().keys():
                os.environ.pop(name, None)
        _current.reset(token)


@contextmanager
def giving_way() -> Generator[None]:
    """While the user's Python loads its own files. What it leaves unset is put back afterwards."""
    applied = current_file()
    if applied is None:
        yield
        return
    with _changing:
        needed = {name for other in _in_use if other is not applied for name in other.given}
        ours = applied.exported().keys() - applied.set_by_user - needed
        lifted = [name for name in ours if os.environ.get(name) == applied.given[name]]
        lifted = [name for name in lifted if not _is_for_network(name)]
        for name in lifted:
            del os.environ[name]
    try:
        yield
    finally:
        with _changing:
            applied.set_by_user.update(name for name in lifted if name in os.environ)
            for name in lifted:
                if os.environ.setdefault(name, applied.given[name]) != applied.given[name]:
                    del applied.given[name]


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


def _is_for_network(name: str) -> bool:
    return _is_for_proxies(name) or name in _CERTIFICATE_PATHS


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
        return {name: value for applied in _in_use for name, value in applied.exported().items()}


def for_models() -> Mapping[str, str]:
    """The environment, over what `.env` has not put in it."""
    current = current_file()
    return ChainMap(os.environ, current.given) if current and current.withheld else os.environ


def with_source(name: str) -> str:
    """For a message: a variable's name, and the file if that is where its value is from."""
    current = current_file()
    if current and name in current.given and for_models().get(name) == current.given[name]:
        return f"{name} in {current.file.path}"
    return name


def own_environment() -> dict[str, str]:
    given = from_files()
    return {name: value for name, value in os.environ.items() if given.get(name) != value}


def first_set(names: Sequence[str]) -> str | None:
    """Of several names for one thing. Any that the environment has wins over those of `.env`."""
    for variables in (own_environment(), for_models()):
        for name in names:
            if name in variables:
                return name
    return None


def located_by_variables(place: Place, model: ModelSettings) -> ModelSettings:
    """A region has several names too, and one in `.env` must not move the model's saved calls."""
    return located(place, located(place, model, own_environment()), for_models())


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

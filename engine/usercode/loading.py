"""Imports a user's function from beside the experiment file.

Python imports a module once in a process. But a notebook loads an experiment again after an edit,
or loads another whose modules have the same names. The code that runs must be the code whose source
is frozen, so we remember what each of the user's modules was imported from, and forget them all
when that no longer holds.
"""

import atexit
import gc
import importlib
import inspect
import sys
import traceback
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import Struct

from ..diagnostics import configure_for_users_code
from ..endpoints.secrets.secrets import Secrets
from ..endpoints.variables import current_file, giving_way
from ..errors import suggest
from .sources import SourceFile, file_of, source_files

_IMPORTED_LATE = (
    *("aiohappyeyeballs", "chardet", "httptools", "httpx", "regex", "structlog"),
    *("http", "idna", "mimetypes", "stringprep"),
    *("jinja2", "markupsafe", "pickle"),
    *("attr", "colorsys", "dataclasses", "faulthandler", "html", "pygments", "zstandard"),
)
"""Libraries that start-up does without, and what they import. No user's file may replace one."""

_imported: dict[str, SourceFile] = {}
"""Users' modules in this process, by name, each with what it was imported from."""
_added_to_path: list[str] = []


class UserFunction(Struct, frozen=True):
    reference: str
    """As the user wrote it, such as `app.rag:answer`."""
    folder: Path
    sources: dict[str, bytes]
    """By relative path: its module, and the modules in the folder that that one imports."""
    function: Callable[..., Any]

    def accepts(self, arguments: int) -> bool:
        """Whether it can be called with this many."""
        placeholders = [None] * arguments
        try:
            inspect.signature(self.function).bind(*placeholders)
        except (TypeError, ValueError):
            return False
        return True


def load_function(folder: Path, reference: str) -> UserFunction:
    """Raises ValueError, with a message for the user."""
    module_name, attribute = parts_of_reference(reference)
    folder = folder.resolve()
    files = source_files(folder, module_name)
    if _imports_are_stale(folder, files):
        _forget_imports()
    configure_for_users_code()
    _put_on_path(folder)
    loads_variables = any(b"dotenv" in file.content for file in files.values())
    with giving_way() if loads_variables else nullcontext():
        module = _import(module_name, folder)

    files = source_files(folder, module_name)  # Importing it may have added to the path.
    in_use = {name: file for name, file in files.items() if _was_imported_from(name, file.path)}
    if module_name in files and module_name not in in_use:
        raise ValueError(
            f'the module name "{module_name}" is taken by a library. Rename your file.'
        )
    _imported.update(in_use)

    function = _attribute(module, module_name, attribute)
    if not callable(function):
        raise ValueError(f'"{reference}" is not a function.')
    sources = {file.path.relative_to(folder).as_posix(): file.content for file in files.values()}
    if not sources and module.__file__:
        # It is in an installed package, and so has no path in the folder.
        sources = {"": Path(module.__file__).read_bytes()}
    if (applied := current_file()) and any(b"load_dotenv" in text for text in sources.values()):
        applied.is_loaded_by_user = True
    return UserFunction(reference, folder, sources, function)


def parts_of_reference(reference: str) -> tuple[str, str]:
    """The module's name and the function's. Raises ValueError."""
    module_or_file, _, attribute = reference.strip().rpartition(":")
    module_name = module_or_file.removesuffix(".py").removeprefix("./").replace("/", ".")
    if not module_name or not attribute:
        raise ValueError('give a module and a function, such as "app.rag:answer".')
    return module_name, attribute


def _imports_are_stale(folder: Path, files: dict[str, SourceFile]) -> bool:
    for name, imported in _imported.items():
        if not imported.path.is_relative_to(folder):
            return True
        if name in files and files[name] != imported:
            return True
    return False


def _forget_imports() -> None:
    """Whole packages go, since a module that stayed could hold on to one that went."""
    packages = {_top_package(name) for name in _imported}
    for name in list(sys.modules):
        if _top_package(name) in packages:
            del sys.modules[name]
    _imported.clear()


def _top_package(module_name: str) -> str:
    return module_name.partition(".")[0]


def _put_on_path(folder: Path) -> None:
    """In place of the folder of the experiment before."""
    for entry in _added_to_path:
        with suppress(ValueError):
            sys.path.remove(entry)
    for name in _IMPORTED_LATE:
        if file_of(name, [folder]):
            with suppress(ImportError):  # Not all of them need be installed.
                importlib.import_module(name)
    sys.path.insert(0, str(folder))
    _added_to_path[:] = [str(folder)]


def _import(module_name: str, folder: Path) -> ModuleType:
    # A file that the module leaves open is flushed only by the last collection of garbage.
    atexit.unregister(gc.freeze)
    importlib.invalidate_caches()
    # Bytecode is checked only by size and second, so a quick edit could otherwise run the old code.
    setting_before = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        return importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        place = _place_in_folder(error, folder)
        cause = Secrets().scrub_error(f"{type(error).__name__}: {error}")
        raise ValueError(
            f'"{module_name}" cannot be imported from {folder}{place}: {cause}'
        ) from None
    finally:
        sys.dont_write_bytecode = setting_before


def _place_in_folder(error: BaseException, folder: Path) -> str:
    """The last line of the user's own that the error passed through, as " at app.py:3"."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename.startswith(str(folder)):
            return f" at {Path(frame.filename).name}:{frame.lineno}"
    return ""


def _was_imported_from(module_name: str, path: Path) -> bool:
    module = sys.modules.get(module_name)
    module_file = getattr(module, "__file__", None) or ""
    return Path(module_file).resolve() == path.resolve()


def _attribute(module: ModuleType, module_name: str, attribute: str) -> Any:
    """It may have several parts, as in `app:agent.run`."""
    found: Any = module
    for part in attribute.split("."):
        if not hasattr(found, part):
            names = [name for name in dir(found) if not name.startswith("_")]
            raise ValueError(f'"{module_name}" has no "{attribute}". {suggest(part, names)}')
        found = getattr(found, part)
    return found

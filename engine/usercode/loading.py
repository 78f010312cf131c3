"""Imports a user's function from beside the experiment file."""

import ast
import importlib
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from ..errors import suggest

_imported: dict[str, tuple[Path, bytes]] = {}
"""Users' modules in this process, each with the file and the source that it was imported from."""
_added_to_path: list[str] = []


class UserFunction(Struct, frozen=True):
    reference: str
    folder: Path
    sources: dict[str, bytes]
    """Its module, and the modules beside the experiment file that that one imports, by relative path."""
    function: Callable[..., Any]

    def accepts(self, arguments: int) -> bool:
        try:
            inspect.signature(self.function).bind(*[None] * arguments)
        except (TypeError, ValueError):
            return False
        return True


def load_function(folder: Path, reference: str) -> UserFunction:
    """Raises ValueError, with a message for the user."""
    module_name, _, attribute = reference.strip().rpartition(":")
    module_name = module_name.removesuffix(".py").removeprefix("./").replace("/", ".")
    if not module_name or not attribute:
        raise ValueError('give a module and a function, such as "app.rag:answer".')
    folder = folder.resolve()
    files = _closure(folder, module_name)
    _switch_to(folder, files)
    importlib.invalidate_caches()
    # Bytecode is checked only by size and second, so a quick edit could otherwise run the old code.
    wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        frames = [
            f
            for f in traceback.extract_tb(error.__traceback__)
            if f.filename.startswith(str(folder))
        ]
        at = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f'"{module_name}" cannot be imported from {folder}{at}: {cause}') from None
    finally:
        sys.dont_write_bytecode = wrote_bytecode
    files = _closure(folder, module_name)  # Importing it may have added to the path.
    if module_name in files and not _is_from(module_name, files[module_name][0]):
        raise ValueError(
            f'the module name "{module_name}" is taken by a library. Rename your file.'
        )
    _imported.update({name: source for name, source in files.items() if _is_from(name, source[0])})
    found: Any = module
    for part in attribute.split("."):
        if not hasattr(found, part):
            names = [name for name in dir(found) if not name.startswith("_")]
            raise ValueError(f'"{module_name}" has no "{attribute}". {suggest(part, names)}')
        found = getattr(found, part)
    if not callable(found):
        raise ValueError(f'"{reference}" is not a function.')
    sources = {path.relative_to(folder).as_posix(): source for path, source in files.values()}
    if not sources and module.__file__:
        sources = {"": Path(module.__file__).read_bytes()}  # An installed package.
    return UserFunction(reference, folder, sources, found)


def _is_from(name: str, path: Path) -> bool:
    return Path(getattr(sys.modules.get(name), "__file__", None) or "").resolve() == path.resolve()


def _switch_to(folder: Path, files: dict[str, tuple[Path, bytes]]) -> None:
    """A notebook loads an experiment again after an edit, or another one with the same module names."""
    if any(
        not was[0].is_relative_to(folder) or files.get(name, was) != was
        for name, was in _imported.items()
    ):
        packages = {name.partition(".")[0] for name in _imported}
        for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
            del sys.modules[name]
        _imported.clear()
    for entry in _added_to_path:
        with suppress(ValueError):
            sys.path.remove(entry)
    sys.path.insert(0, str(folder))
    _added_to_path[:] = [str(folder)]


def _roots(folder: Path) -> list[Path]:
    """The folder, and those in it that are on the import path, such as `src`. Not those of installed packages."""
    entries = [path for entry in sys.path if (path := Path(entry).resolve()).is_relative_to(folder)]
    installed = Path(os.__file__).resolve().parent
    return [
        folder,
        *(p for p in entries if not p.is_relative_to(installed) and "site-packages" not in p.parts),
    ]


def _closure(folder: Path, start: str) -> dict[str, tuple[Path, bytes]]:
    files: dict[str, tuple[Path, bytes]] = {}
    pending, roots = [start], _roots(folder)
    while pending:
        name = pending.pop()
        bases = [root.joinpath(*name.split(".")) for root in roots]
        paths = (
            path
            for base in bases
            for path in (base / "__init__.py", base.with_name(f"{base.name}.py"))
        )
        path = next(filter(Path.is_file, paths), None)
        if "." in name:
            pending.append(name.rpartition(".")[0])
        if path and name not in files:
            files[name] = path, path.read_bytes()
            package = name if path.name == "__init__.py" else name.rpartition(".")[0]
            pending += filter(None, _imports(files[name][1], package))
    return files


def _imports(source: bytes, package: str) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # Importing it will say what is wrong.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                parents = (
                    package.split(".")[: len(package.split(".")) - node.level + 1]
                    if node.level
                    else []
                )
                module = ".".join(filter(None, [*parents, node.module]))
                yield module
                yield from (
                    f"{module}.{alias.name}".lstrip(".")
                    for alias in node.names
                    if alias.name != "*"
                )

"""A `.env` file, as python-dotenv reads it. A variable that the environment has wins over it."""

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import StringIO
from pathlib import Path

from msgspec import Struct

from ..diagnostics import log
from ..errors import InputError
from .text import read_text

NAME = ".env"
_NEVER_LOADED = re.compile(r"example|sample|template|dist|bak|backup|old|orig|swp")
_SECONDS_BEFORE_SAYING_SO = 2.0
_VARIABLES_NAME = re.compile(r"[\w.-]+", re.ASCII)
_LIKE_A_SETTING = re.compile(r"\s*(export\s+)?[A-Z][A-Z0-9_]*\s*=\s*[^=\s]")


class EnvFile(Struct, frozen=True):
    path: Path
    values: dict[str, str] = {}
    unread_lines: dict[int, str] = {}
    """By number, those that set nothing and are no comment. They may hold secrets."""

    def unread_setting(self, names: Iterable[str]) -> tuple[int, str] | None:
        """The first unread line that would set one of these in some shell, or in YAML."""
        for name in names:
            sets_it = re.compile(rf"\s*(\w+\s+|\$[Ee]nv:)?{name}\b")
            for number, line in self.unread_lines.items():
                if sets_it.match(line) and name not in self.values:
                    return number, name
        return None

    def cannot_read(self, number: int, name: str = "NAME") -> str:
        return (
            f"{self.path}:{number}: this line cannot be read. Write it as  {name}=..., "
            "and close any quotes on it and above it."
        )


def is_env_file(path: Path) -> bool:
    """A password manager may serve it through a named pipe. A folder is a virtual environment."""
    return path.is_file() or path.is_fifo()


def read_env_file(folder: Path, name: str = NAME) -> EnvFile:
    """Empty if there is none. Raises InputError."""
    path = folder / name
    if not is_env_file(path):
        return EnvFile(path)
    # These are the two steps of `load_dotenv`, which does not say which lines it passed over.
    from dotenv.main import resolve_variables
    from dotenv.parser import parse_stream

    settings: list[tuple[str, str]] = []
    unread_lines: dict[int, str] = {}
    for binding in parse_stream(StringIO(_text_of(path))):
        lines = enumerate(binding.original.string.split("\n"), binding.original.line)
        written = [(number, line) for number, line in lines if line.strip()]
        if binding.key and binding.value is not None and _can_be_set(binding.key, binding.value):
            settings.append((binding.key, binding.value))
            # A quote that was left open takes in the lines below it.
            unread_lines.update(each for each in written[1:] if _LIKE_A_SETTING.match(each[1]))
        elif binding.error or binding.key:
            unread_lines.update(written)
    resolved = resolve_variables(settings, override=False)
    return EnvFile(path, {name: value or "" for name, value in resolved.items()}, unread_lines)


def rivals_of(file: EnvFile) -> Iterator[Path]:
    """The files beside it, such as `.env.local`, that give one of its variables another value."""
    folder = file.path.parent
    for path in sorted([*folder.glob(f"{NAME}[._-]*"), *folder.glob(f"?*{NAME}")]):
        if not path.is_file() or any(map(_NEVER_LOADED.fullmatch, re.split(r"[._-]", path.name))):
            continue
        with suppress(InputError):
            values = read_env_file(folder, path.name).values
            if any(values.get(name, value) != value for name, value in file.values.items()):
                yield path


def _text_of(path: Path) -> str:
    if not path.is_fifo():
        return read_text(path)
    message = f"waiting for {path}, a named pipe; start or unlock the program that writes it"
    reminder = threading.Timer(_SECONDS_BEFORE_SAYING_SO, log.warning, [message])
    reminder.start()
    try:
        return read_text(path)
    finally:
        reminder.cancel()


def _can_be_set(name: str, value: str) -> bool:
    """dotenv takes any word for a name, such as PowerShell's `$env:NAME`."""
    return bool(_VARIABLES_NAME.fullmatch(name)) and "\0" not in value

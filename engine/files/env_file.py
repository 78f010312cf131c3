"""A `.env` file, as python-dotenv reads it. A variable that the environment has wins over it."""

import re
from collections.abc import Iterable
from io import StringIO
from pathlib import Path

from msgspec import Struct

from .text import read_text

NAME = ".env"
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


def read_env_file(folder: Path) -> EnvFile:
    """Empty if there is none, or if `.env` is a virtual environment. Raises InputError."""
    path = folder / NAME
    if not path.is_file():
        return EnvFile(path)
    # These are the two steps of `load_dotenv`, which does not say which lines it passed over.
    from dotenv.main import resolve_variables
    from dotenv.parser import parse_stream

    settings: list[tuple[str, str]] = []
    unread_lines: dict[int, str] = {}
    for binding in parse_stream(StringIO(read_text(path))):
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


def _can_be_set(name: str, value: str) -> bool:
    """dotenv takes any word for a name, such as PowerShell's `$env:NAME`."""
    return bool(_VARIABLES_NAME.fullmatch(name)) and "\0" not in value

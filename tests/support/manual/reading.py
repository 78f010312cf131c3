"""Follows a page from top to bottom."""

import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ruamel.yaml import YAML

from support import ROOT

from .matching import match, with_real_ids
from .pages import Command, Comment, PageError, parts_of
from .shell import Shell
from .stand_in import StandIn

_ORDINARY_EXITS = (0, 1, 3, 4)
_LEFTOVERS = shutil.ignore_patterns(".evalledger", "__pycache__")


@dataclass
class Step:
    command: Command
    exit_code: int
    printed: str
    problem: str | None


def follow(text):
    """A step for each command that is run, and for each file that is shown."""
    with ExitStack() as started:
        reader = None
        for part in parts_of(text):
            if isinstance(part, Comment) and part.name == "start":
                started.close()
                reader = started.enter_context(_Reader())
                reader.start(part)
                continue
            reader = reader or started.enter_context(_Reader())
            if isinstance(part, Comment):
                reader.obey(part)
            else:
                yield from reader.read(part)


class _Reader(ExitStack):
    def __init__(self):
        super().__init__()
        home = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._stand_in = StandIn()
        self.callback(self._stand_in.close)
        self._shell = self.enter_context(Shell(home, self._stand_in.variables(home)))
        self._real_ids = {}

    def start(self, comment):
        if comment.value in ("demo", "demo, run"):
            for name in ("support.yaml", "tickets.csv"):
                shutil.copy(ROOT / "cli/demo" / name, self._shell.folder)
        elif comment.value.startswith("examples/"):
            self._copy(ROOT / "docs" / comment.value)
        elif comment.value != "empty":
            raise PageError(comment.line, f'there is no start called "{comment.value}".')
        if comment.value == "demo, run":
            self._run_unseen(comment.line, "evalledger run support.yaml")

    def obey(self, comment):
        if comment.name == "run":
            self._run_unseen(comment.line, comment.value)
        elif comment.name == "reply":
            self._stand_in.reply = comment.value
        else:
            self._stand_in.hold_batches({"wait": True, "finish": False}[comment.value])

    def read(self, block):
        notes = block.notes
        if "outside" in notes or ("needs" in notes and not find_spec(notes["needs"])):
            return
        self._write(block)
        if "shows" in notes:
            command = Command(block.line, f"cat {notes['shows']}", block.text, 0)
            yield self._step(command, *self._shell.run(command.text))
        elif block.language == "console":
            for command in block.commands():
                yield self._step(command, *self._run(command, block))

    def _copy(self, folder):
        shutil.copytree(folder, self._shell.folder, ignore=_LEFTOVERS, dirs_exist_ok=True)

    def _run_unseen(self, line, command):
        code, printed = self._shell.run(with_real_ids(command, self._real_ids))
        if code not in _ORDINARY_EXITS:
            raise PageError(line, f"{command} exited {code}:\n{printed}")

    def _run(self, command, block):
        text = with_real_ids(command.text, self._real_ids)
        before, _, _ = text.partition(" #")
        if not before.rstrip().endswith(" &"):
            return self._shell.run(text)
        if "serves" not in block.notes:
            raise PageError(command.line, "say which port this serves.")
        return self._shell.serve(before.rstrip(" &"), int(block.notes["serves"]))

    def _step(self, command, code, printed):
        problem = None
        real_ids = match(command.shown.strip() or "...", printed)
        if real_ids is None:
            problem = "it prints something else"
        else:
            self._real_ids |= real_ids
        if code != command.exit_code:
            problem = f"it exits {code}, and not {command.exit_code}"
        return Step(command, code, printed, problem)

    def _write(self, block):
        for how in block.notes.keys() & {"file", "append", "merge", "replace"}:
            path = self._shell.folder / block.notes[how]
            path.parent.mkdir(parents=True, exist_ok=True)
            if how == "file":
                path.write_text(block.text)
            elif how == "append":
                path.write_text(path.read_text() + block.text)
            else:
                _edit_yaml(path, block, deep=how == "merge")


def settings_in(block):
    """A block's YAML, under the keys that it belongs to."""
    settings = _yaml().load(block.text)
    for key in reversed(block.notes.get("under", "").split(".")):
        if key:
            settings = {key: settings}
    return settings


def save_yaml(settings, path):
    _yaml().dump(settings, path)


def _yaml():
    yaml = YAML()
    yaml.preserve_quotes = True
    return yaml


def _edit_yaml(path, block, deep):
    settings = _yaml().load(path)
    _merge(settings, settings_in(block), deep)
    save_yaml(settings, path)


def _merge(settings, changes, deep):
    for key, value in changes.items():
        if value is None:
            settings.pop(key, None)
        elif deep and isinstance(value, dict) and isinstance(settings.get(key), dict):
            _merge(settings[key], value, deep)
        else:
            settings[key] = value

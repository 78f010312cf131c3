"""What can be checked of a block without running it."""

import re

from evalledger.engine.experiment.budget_file import is_budget, read_terms
from evalledger.engine.experiment.grids import with_grids_expanded
from evalledger.engine.experiment.settings import RubricSettings, Settings
from evalledger.engine.files.typed import convert
from evalledger.engine.files.yaml_file import YamlFile

from .pages import PageError
from .reading import save_yaml, settings_in

_SHELLS = ("sh", "bash", "shell", "zsh")
_LOOKS_LIKE_A_COMMAND = re.compile(r"^\$ |^evalledger [a-z]+ ", re.MULTILINE)


def check_block(block, folder):
    is_a_file = block.notes.keys() & {"file", "append", "shows"}
    if block.language == "python":
        compile(block.text, f"line {block.line}", "exec")
    elif block.language in ("yaml", "yml"):
        _check_settings(block, is_a_file, folder / f"line-{block.line}.yaml")
    elif block.language == "console" or "outside" in block.notes or is_a_file:
        return
    elif block.language in _SHELLS or _LOOKS_LIKE_A_COMMAND.search(block.text):
        raise PageError(block.line, "make this a console block, or say why it is outside.")


def _check_settings(block, is_a_file, path):
    if block.notes.keys() & {"not settings", "shows", "append"}:
        return
    settings = settings_in(block)
    keys = set(settings) if isinstance(settings, dict) else set()
    if is_a_file and not keys & {"arms", "models", "graders"}:
        return  # Cases, say, or a rubric. The command that reads it checks it.
    if block.notes.keys() & {"merge", "replace"}:
        _drop_nulls(settings)
    save_yaml(settings, path)
    file = with_grids_expanded(YamlFile(path))
    if is_budget(file):
        read_terms(path)
    else:
        convert(file, RubricSettings if "assertions" in keys else Settings)


def _drop_nulls(settings):
    for key, value in list(settings.items()):
        if value is None:
            del settings[key]
        elif isinstance(value, dict):
            _drop_nulls(value)

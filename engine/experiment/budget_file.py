"""A shared budget's file, such as team.yaml."""

from decimal import Decimal
from pathlib import Path

from ...journal.events import BudgetSet, Per
from ...journal.money import to_pico
from ..files.jsontext import as_dict
from ..files.typed import convert
from ..files.yaml_file import YamlFile
from .settings import Section

_EXAMPLE = "budget: {usd: 500, per: month}"


class _Amount(Section, frozen=True, kw_only=True):
    usd: Decimal
    per: Per | None = None


class _BudgetFile(Section, frozen=True, kw_only=True):
    budget: _Amount


def read_terms(path: Path) -> BudgetSet:
    """Raises InputError, which names the place and the cure."""
    file = YamlFile(path)
    keys = as_dict(file.root).keys()
    if keys & {"arms", "cases", "models", "calibrate"}:
        message = f"this is an experiment. A budget has a file of its own, with only  {_EXAMPLE}"
        raise file.error((), message)
    if not keys or keys & {"usd", "per", "limits"}:
        raise file.error((), f"a budget's file must read like  {_EXAMPLE}")
    budget = convert(file, _BudgetFile).budget
    return BudgetSet(to_pico(budget.usd), budget.per)


def is_budget(file: YamlFile) -> bool:
    return as_dict(file.root).keys() == {"budget"}

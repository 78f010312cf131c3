"""The cases of an experiment, each with an id and a digest of its content."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from msgspec import Struct

from ...journal.value import digest
from ..errors import InputError, suggest
from ..files.jsontext import field_text
from ..files.names import fold
from ..files.numbers import DecimalMark
from ..files.tables import DataTable, read_table
from .load import Experiment, beside
from .settings import CasesSettings

INPUT_FIELDS = ("question", "input", "prompt", "instruction")


class Case(Struct, frozen=True, gc=False):
    id: str
    content: str
    fields: dict[str, Any]
    where: str
    """Its file and line, for errors."""
    cluster: str | None = None


class CaseFile:
    def __init__(self, experiment: Experiment, needed: Collection[str]) -> None:
        given = experiment.settings.cases
        if given is None:
            raise experiment.error(
                (), "add cases, the table that the arms answer, such as  cases: cases.csv"
            )
        self._spec = spec = CasesSettings(file=given) if isinstance(given, str) else given
        named = [name for name in (spec.id, spec.cluster) if name]
        path = beside(experiment.file, ("cases",), spec.file)
        self._table = read_table(path, [*needed, *named], ("id", *INPUT_FIELDS), spec.sheet)
        self.columns = self._table.columns
        for key, name in (("id", spec.id), ("cluster", spec.cluster)):
            if name and name not in self.columns:
                raise experiment.error(
                    ("cases", key), f'{path} has no column "{name}". {suggest(name, self.columns)}'
                )
        self.cases = identify(self._table, spec.id or "id", spec.cluster)

    def mark(self, columns: Collection[str]) -> DecimalMark:
        return self._spec.decimal or self._table.mark(*columns)


def content_of(*parts: object, fields: Mapping[str, Any]) -> str:
    """Column names are folded, so that saving the file another way does not make new cases."""
    return digest(
        *parts, sorted([(fold(name), value) for name, value in fields.items()], key=lambda x: x[0])
    )


def identify(table: DataTable, id_column: str, cluster_column: str | None = None) -> list[Case]:
    cases: list[Case] = []
    lines: dict[str, int] = {}
    repeats: Counter[str] = Counter()
    for row in table.rows:
        where = f"{table.path}:{row.line}"
        if not (name := field_text(row.fields.get(id_column)).strip()):
            name = content_of(fields=row.fields)[:12]
            repeats[name] += 1
            name += f"-{repeats[name]}" if repeats[name] > 1 else ""
        if name in lines:
            raise InputError(
                f'{where}: duplicate id "{name}"; line {lines[name]} has it too. Make ids unique.'
            )
        lines[name] = row.line
        cluster = field_text(row.fields.get(cluster_column)).strip() if cluster_column else None
        if cluster == "":
            raise InputError(
                f'{where}: the cluster column "{cluster_column}" is empty. Give the row a cluster.'
            )
        cases.append(Case(name, content_of(name, fields=row.fields), row.fields, where, cluster))
    return cases

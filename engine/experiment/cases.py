"""The cases of an experiment, each with an id and a digest of its content."""

import difflib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from sys import intern
from typing import Any

from msgspec import Struct

from ...journal.value import digest
from ...projections.formatting import Notice
from ..errors import InputError, suggest
from ..files.jsontext import as_dict, field_text
from ..files.names import fold, trim
from ..files.numbers import DecimalMark
from ..files.tables.read_table import DataTable, read_table
from ..files.tables.reading import LayoutError, Reading
from ..files.tables.rows import Row, with_known_names
from ..files.tables.shards import folder_of
from ..files.tables.yaml_rows import rows_listed_at
from ..files.text import UTF_8, EncodingError
from ..files.yaml_file import Node
from .encoding_notices import encoding_notices
from .load import Experiment, table_beside
from .settings import CasesSettings

INPUT_FIELDS = ("question", "input", "prompt", "instruction")
"""The usual names for what a case asks."""

_USUAL_FIELDS = ("id", *INPUT_FIELDS)
DERIVED_ID_LENGTH = 12
Folded = list[tuple[str, Any]]


class Case(Struct, frozen=True, gc=False):
    id: str
    content: str
    """A digest of the id and the fields."""
    fields: dict[str, Any]
    source: str
    """Its file, which all the file's cases share. Without a `line`, its whole place."""
    cluster: str | None = None
    without_images: dict[str, Any] | None = None
    """Its fields with a digest in place of each image that they spell out, if there is any."""
    nodes: dict[str, Node] | None = None
    """From YAML, the fields in which a value such as `10.50` was kept as text, as written."""
    line: str | int | None = None

    @property
    def where(self) -> str:
        """Its file and line, for errors."""
        return self.source if self.line is None else f"{self.source}:{self.line}"

    @property
    def shown_fields(self) -> dict[str, Any]:
        """As judges are shown them, and as they are journaled."""
        return self.without_images or self.fields


class CaseFile:
    def __init__(self, experiment: Experiment, needed: Collection[str]) -> None:
        self._experiment = experiment
        self._settings = _cases_settings(experiment)
        self._check_given_columns()
        self._table = self._read(needed)
        self.columns = self._table.columns
        self._uses_some_column = not {*needed, *_USUAL_FIELDS}.isdisjoint(self.columns)
        self._require_column("id", self._settings.id)
        self._require_column("cluster", self._settings.cluster)
        self.cases = identify(self._table, self._settings.id or "id", self._settings.cluster)
        self._table.drop_rows()

    @property
    def notices(self) -> list[Notice]:
        """About the file's encoding, and rows that were left out or not read for certain."""
        if self._settings.encoding is None:
            comment = "If that is wrong, name its encoding in cases.encoding."
        else:
            comment = "That is set by cases.encoding."
        table = self._table
        return [*encoding_notices(table.path, table.encoding, comment), *table.notices]

    def require_header_for(self, fields: Sequence[str]) -> None:
        """A first row of words may be a case. If it names nothing that is needed, say so."""
        if not fields or not self._table.has_header:
            return
        field = fields[0]
        has_near_name = difflib.get_close_matches(fold(field), list(map(fold, self.columns)))
        if has_near_name or self._uses_some_column:
            return
        cure = f"If the file has no header, {self._cure('columns')}"
        if self._table.encoding != UTF_8 and not "".join(self.columns).isascii():
            example = self._cure("encoding", "windows-1251")
            cure = f"It is read as {self._table.encoding}. If that is wrong, {example}"
        raise InputError(
            f'{self.cases[0].where} has no field "{field}". {suggest(field, self.columns)} {cure}'
        )

    def decimal_mark(self, columns: Collection[str]) -> DecimalMark:
        """The decimal mark that these columns use."""
        return self._settings.decimal or self._table.decimal_mark(*columns)

    def _read(self, needed: Collection[str]) -> DataTable:
        if isinstance(self._experiment.settings.cases, list):
            return _inline_table(self._experiment, needed)
        settings = self._settings
        named_columns = [name for name in (settings.id, settings.cluster) if name]
        try:
            return read_table(
                table_beside(self._experiment.file, ("cases",), settings.file),
                needed=[*needed, *named_columns],
                optional=_USUAL_FIELDS,
                sheet=settings.sheet,
                encoding=settings.encoding,
                of_cases=True,
                columns=settings.columns,
                rows=settings.rows,
            )
        except LayoutError as error:
            if getattr(settings, error.key) is None:
                raise InputError(f"{error} Or {self._cure(error.key, error.example)}") from None
            raise self._experiment.error(
                ("cases", error.key), f"{error} Correct this key, or remove it."
            ) from None
        except EncodingError as error:
            if settings.encoding is None:
                raise InputError(
                    f"{error} If it is all in another encoding, name that in cases.encoding."
                ) from None
            raise self._experiment.error(
                ("cases", "encoding"), f"{error} Correct this key, or remove it."
            ) from None

    def _cure(self, key: str, example: str = "") -> str:
        value = example or "[question, answer]"
        return f"set cases.{key}, as in  cases: {{file: {self._settings.file}, {key}: {value}}}"

    def _check_given_columns(self) -> None:
        names = self._settings.columns
        if names is None:
            return
        place = self._experiment.place.at("cases", "columns")
        if not names or not all(map(trim, names)):
            raise place.error("give a name for each column, such as [question, answer].")
        for name, count in Counter(map(trim, names)).items():
            if count > 1:
                raise place.error(f'two columns are named "{name}". Rename one.')

    def _require_column(self, key: str, column: str | None) -> None:
        if column and column not in self.columns:
            raise self._experiment.error(
                ("cases", key),
                f'{self._table.path} has no column "{column}". {suggest(column, self.columns)}',
            )


def _inline_table(experiment: Experiment, needed: Collection[str]) -> DataTable:
    file = experiment.file
    nodes = as_dict(file.root)["cases"]
    reading = Reading(experiment.path, needed, _USUAL_FIELDS, of_cases=True)
    try:
        rows = rows_listed_at(reading, file, ("cases",), nodes)
    except LayoutError as error:
        raise InputError(
            f"{error} To read one file instead, write its name alone, as in  cases: cases.csv"
        ) from None
    if not rows:
        raise file.error(("cases",), "the list has no rows. Add some, such as  - question: ...")
    return DataTable(reading, with_known_names(reading, rows))


def cases_folder(experiment: Experiment) -> Path:
    """Where the cases are kept, and so where a path in one of them starts from."""
    return folder_of(table_beside(experiment.file, ("cases",), _cases_settings(experiment).file))


def content_of(*parts: object, fields: Mapping[str, Any]) -> str:
    """Column names are folded, so that saving the file another way does not make new cases."""
    return digest(*parts, _folded(fields))


def _folded(fields: Mapping[str, Any]) -> Folded:
    folded = [(fold(name), value) for name, value in fields.items()]
    folded.sort(key=itemgetter(0))  # Two names may fold alike, and values cannot all be compared.
    return folded


def identify(table: DataTable, id_column: str, cluster_column: str | None = None) -> list[Case]:
    cases: list[Case] = []
    row_by_id: dict[str, Row] = {}
    derived_ids: dict[str, int] = {}
    source = str(table.path)
    for row in table.rows:
        folded = _folded(row.fields)
        given_id = field_text(row.fields.get(id_column)).strip()
        case_id = given_id or _derive_id(folded, derived_ids)
        if first := row_by_id.get(case_id):
            other = first.place or f"line {first.position}"
            raise InputError(
                f'{source}:{row.position}: duplicate id "{case_id}"; {other} has it too. '
                "Make ids unique."
            )
        row_by_id[case_id] = row
        content = digest(case_id, folded)
        cluster = _cluster_of(row, cluster_column, source) if cluster_column else None
        nodes = table.kept_text.nodes_in(row.fields)
        line = row.line if row.place is None and row.number is None else row.position
        # The folds keep the same two strings for each case.
        names = intern(case_id), intern(content)
        cases.append(Case(*names, row.fields, source, cluster, nodes=nodes, line=line))
    return cases


def _derive_id(folded: Folded, times_derived: dict[str, int]) -> str:
    """From the content, so that it survives sorting the file. Equal rows get -2, -3 and so on."""
    derived = digest(folded, length=DERIVED_ID_LENGTH)
    times = times_derived[derived] = times_derived.get(derived, 0) + 1
    return derived if times == 1 else f"{derived}-{times}"


def _cluster_of(row: Row, column: str, source: str) -> str:
    cluster = field_text(row.fields.get(column)).strip()
    if not cluster:
        raise InputError(
            f'{source}:{row.position}: the cluster column "{column}" is empty. '
            "Give the row a cluster."
        )
    return cluster


def _cases_settings(experiment: Experiment) -> CasesSettings:
    given = experiment.settings.cases
    if given is None:
        raise experiment.place.error(
            "add cases, the table that the arms answer, such as  cases: cases.csv"
        )
    if isinstance(given, str):
        return CasesSettings(file=given)
    if isinstance(given, list):
        return CasesSettings(file=experiment.path.name)
    return given

import base64
import datetime
import gzip
import json
import random
import sys
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from evalledger.engine import InputError, load
from evalledger.engine.experiment.cases import CaseFile, cases_folder
from evalledger.engine.files.tables import parquet
from evalledger.engine.files.tables import read_table as tables
from evalledger.engine.files.tables.read_table import read_table

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
PNG_URL = "data:image/png;base64," + base64.b64encode(PNG).decode()
SOUND = b"RIFF\x24\0\0\0WAVEfmt "
TURNS = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": None}]
NINE = datetime.datetime(2024, 1, 2, 9)


@pytest.fixture
def save(tmp_path):
    def save(columns, name="a.parquet", pandas=None, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        metadata = {"pandas": json.dumps(pandas)} if pandas else None
        pq.write_table(pa.table(columns, metadata=metadata), path, **options)
        return path

    return save


def fields(path, *needed):
    return [row.fields for row in read_table(path, needed).rows]


def refusal(path, *needed, **options):
    with pytest.raises(InputError) as raised:
        read_table(path, needed, **options)
    return str(raised.value)


@pytest.mark.parametrize(
    ("stored", "kind", "read"),
    [
        ("007", pa.large_string(), "007"),
        (2**63, pa.uint64(), 2**63),
        (False, None, False),
        (0.1, pa.float32(), 0.1),
        (0.1 + 0.2, None, 0.1 + 0.2),
        (float("nan"), None, None),
        (float("-inf"), None, "-inf"),
        (Decimal("1.10"), None, "1.10"),
        (Decimal(0), pa.decimal128(12, 8), "0.00000000"),
        (NINE.date(), None, "2024-01-02"),
        (NINE.time(), None, "09:00:00"),
        (NINE, pa.timestamp("ns"), "2024-01-02T09:00:00"),
        (NINE.replace(hour=0), None, "2024-01-02"),
        (NINE, pa.timestamp("us", "Asia/Tokyo"), "2024-01-02T09:00:00Z"),
        (1, pa.timestamp("ns"), "1970-01-01T00:00:00.000000001"),
        (datetime.timedelta(minutes=1.5), None, 90),
        ("x", pa.dictionary(pa.int8(), pa.string()), "x"),
        (uuid.UUID(int=1).bytes, pa.uuid(), str(uuid.UUID(int=1))),
        ('{"a": [1]}', pa.json_(), {"a": [1]}),
        (TURNS, None, [TURNS[0], {"role": "assistant"}]),
        ([{"a": {"x": 1}}, {"a": {"y": 2}}], None, [{"a": {"x": 1}}, {"a": {"y": 2}}]),
        ([("a", None)], pa.map_(pa.string(), pa.int8()), {"a": None}),
        ([[0.1], [], None], pa.list_(pa.list_(pa.float32())), [[0.1], [], None]),
        ([(1, "a")], pa.map_(pa.int8(), pa.string()), {"1": "a"}),
        ("é".encode(), None, "é"),
        (PNG, None, PNG_URL),
        ([{"bytes": PNG, "path": "a.jpg"}], None, [PNG_URL]),
        ({"bytes": None, "path": "a.jpg"}, None, "a.jpg"),
    ],
)
def test_a_value_is_read_as_json_or_as_the_text_that_shows_it(save, stored, kind, read):
    path = save({"x": pa.array([stored, None, stored], kind)})
    assert fields(path) == [{"x": read}, {"x": None}, {"x": read}]


def test_nested_values_stay_with_their_rows_across_batches(save):
    chance = random.Random(0)
    choices = [None, [], [None], [{}], [{"a": [1, 2]}, {"a": []}]]
    rows = [{"n": number, "x": chance.choice(choices)} for number in range(700)]
    assert fields(save(pa.Table.from_pylist(rows).to_pydict(), row_group_size=300)) == rows


def test_other_binary_data_is_refused_if_it_is_used_and_otherwise_left_out(save):
    path = save({"q": ["a", "b"], "Clip": [{"bytes": data, "path": ""} for data in (PNG, SOUND)]})
    assert 'a.parquet:row 2: the column "clip" holds data that is not' in refusal(path, "clip")
    table = read_table(path, ["q"])
    assert table.columns == ["q"]
    assert [notice.code for notice in table.notices] == ["column_left_out"]


def test_the_index_of_a_pandas_frame_gives_ids_unless_it_only_numbers_the_rows(save):
    assert fields(save({"q": ["a"], "__index_level_0__": [7]})) == [{"q": "a"}]
    assert fields(save({"q": ["a"], "__index_level_0__": ["k"]})) == [{"id": "k", "q": "a"}]
    index = {"kind": "range", "name": "id", "start": 10, "stop": 610, "step": 2}
    path = save({"q": ["a"] * 300}, pandas={"index_columns": [index]})
    assert [row["id"] for row in fields(path)] == list(range(10, 610, 2))


def test_a_pandas_period_does_not_pass_for_a_number(save):
    notes = {"columns": [{"field_name": "month", "numpy_type": "period[M]"}]}
    assert 'the column "month"' in refusal(save({"month": [648]}, pandas=notes), "month")


def test_parquet_is_known_by_its_bytes_and_may_be_gzipped(save, tmp_path):
    (tmp_path / "download").write_bytes(gzip.compress(save({"q": ["a"]}).read_bytes()))
    assert fields(tmp_path / "download") == [{"q": "a"}]


def test_a_damaged_file_is_refused(save):
    path = save({"q": ["Why?", "How?"]}, write_page_checksum=True, compression="none")
    data = path.read_bytes()
    for damaged in (b"", data[:-9], bytes(len(data)), data.replace(b"Why", b"Who")):
        path.write_bytes(damaged)
        assert "a.parquet: the Parquet file is damaged" in refusal(path)


def test_a_small_file_that_unpacks_past_a_limit_is_refused(save, monkeypatch):
    path = save({"q": ["a" * 1000] * 1000})
    monkeypatch.setattr(tables, "MOST_BYTES", 100_000)
    assert "unpacks past the limit" in refusal(path)
    monkeypatch.setattr(parquet, "MOST_VALUES", 999)
    assert "more than the limit of 999 values" in refusal(path)


def test_keys_for_other_formats_are_refused(save):
    assert "names of their own" in refusal(save({"q": ["a"]}), columns=["x"])
    assert "only JSON and YAML" in refusal(save({"q": ["a"]}), rows="x")


def test_without_the_extra_the_command_to_install_it_is_given(save, monkeypatch):
    path = save({"q": ["a"]})
    for module in (parquet.__name__, parquet.values_of.__module__):
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert 'pip install ".[parquet]"' in refusal(path)


def test_a_folder_of_shards_is_one_table(save, tmp_path):
    save({"q": ["c"]}, "data/test-00002-of-00003.parquet")
    save({"q": ["a"]}, "data/test-00000-of-00003.parquet")
    (tmp_path / "data/._test-00000-of-00003.parquet").write_bytes(b"\0\5")
    [notice] = read_table(tmp_path / "data").notices
    assert "is one of 3 shards" in notice.message
    save({"q": ["b"]}, "data/test-00001-of-00003.parquet")
    assert fields(tmp_path / "data") == [{"q": "a"}, {"q": "b"}, {"q": "c"}]
    assert not read_table(tmp_path / "data").notices
    save({"q": ["z"]}, "data/train-00000-of-00001.parquet")
    assert "Choose with a pattern, as in data/test*.parquet" in refusal(tmp_path / "data")


def test_a_pattern_chooses_the_shards_of_an_experiment(save, project):
    for name in ("law/test-0", "law/train-0", "math/test-0"):
        save({"id": [name], "question": ["Why?"]}, f"data/{name}.parquet")
    project.setup().edit(cases="data/*/test-*.parquet")
    case_file = CaseFile(load(project.file), ())
    assert [case.id for case in case_file.cases] == ["law/test-0", "math/test-0"]
    assert cases_folder(load(project.file)) == project.folder / "data"

    save({"id": ["law/test-0"], "question": ["How?"]}, "data/math/test-1.parquet")
    duplicate = 'row 1 of math/test-1.parquet: duplicate id "law/test-0"; row 1 of law/test-0'
    assert duplicate in project.refused()
    assert "no Parquet file matches" in project.edit(cases="data/*.csv").refused()


def test_labels_may_be_parquet(save, project):
    label = {"id": "a", "split": "validation", "question": "Why?", "answer": "So"}
    label["expected"] = {"passed": True, "score": None}
    save(pa.Table.from_pylist([label]).to_pydict(), "labels.parquet")
    project.write("r.yaml", "assertions: {right: Is right}")
    calibrate = {"labels": "labels.parquet", "candidates": {"r": "r.yaml"}, "profiles": ["j"]}
    project.setup(calibrate=calibrate).run(command="calibrate", code=None)
    assert len(project.server.requests) == 1

import json

import pytest

from evalledger import engine
from evalledger.engine.experiment.cases import CaseFile


def test_saving_cases_another_way_buys_nothing_and_equal_rows_are_separate_cases(project, server):
    project.write("a.csv", "question,note\nSame,1\nSame,1\n")
    project.write("b.csv", "Title\n\nNote; Question\n1; Same\n1; Same\n")
    assert [project.setup().edit(cases=name).run()["cases"] for name in ("a.csv", "b.csv")] == [
        2,
        2,
    ]
    assert len(server.requests) == 4


def test_a_decimal_comma_is_read_where_the_column_shows_it_and_refused_where_it_is_ambiguous(
    project,
):
    project.setup(arms={"a": {"column": "said"}}, graders={"g": {"number": "{{ final }}"}}).edit(
        cases="a.csv"
    )
    project.write("a.csv", "said;final\n1.234;1,234\n2.5;2,5\n")
    assert project.run()["scores"][0]["passed"] == 2
    project.write("a.csv", "said;final\n1234;1,234\n")
    assert 'a.csv:2, "1,234" is ambiguous' in project.refused()
    assert project.edit(cases={"file": "a.csv", "decimal": "."}).run()["scores"][0]["passed"] == 1


def test_a_mistake_in_the_last_case_is_found_before_the_first_call_even_in_a_pilot(project):
    project.setup([{"question": "Fine"}, {"other": "Not fine"}])
    assert "cases.jsonl:2 has no field" in project.refused("--pilot", 1)


JAPANESE = "id,question\n1,日本の首都はどこですか\n"


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **keys):
        (tmp_path / "a.csv").write_bytes(text.encode(saved_as))
        (tmp_path / "exp.yaml").write_text(json.dumps({"cases": {"file": "a.csv", **keys}}))
        return CaseFile(engine.load(tmp_path / "exp.yaml"), needed=["question"])

    return read


def ids(case_file):
    return [case.id for case in case_file.cases]


def test_an_id_is_the_trimmed_text_of_its_column(read):
    assert ids(read("ID,question\n 007 ,x\n")) == ["007"]
    assert ids(read('{"id": 0, "question": "x"}')) == ["0"]
    assert ids(read("id,Key,question\n1,k,x\n", id="key")) == ["k"]


def test_a_row_with_no_id_keeps_the_one_from_its_content_when_the_file_is_sorted(read):
    first, second = ids(read("question\nx\ny\n"))
    assert ids(read("question\ny\nx\n")) == [second, first]
    assert first != second and len(first) == 12


def test_equal_rows_with_no_id_are_numbered(read):
    [only] = ids(read("question\nx\n"))
    assert ids(read("question\nx\nx\nx\n")) == [only, f"{only}-2", f"{only}-3"]


def test_content_follows_the_cells_and_not_the_order_or_spelling_of_columns(read):
    def content(text):
        return read(text).cases[0].content

    original = content("id,question,Full Name\n1,x,Ann\n")
    assert content("FULL_NAME;Question;id\nAnn;x;1\n") == original
    assert content("id,question,Full Name\n1,x,ann\n") != original
    assert content("id,question,Nickname\n1,x,Ann\n") != original


def test_equal_rows_have_different_content_so_that_each_is_answered(read):
    first, second = read("question\nx\nx\n").cases
    assert first.content != second.content


def test_a_case_knows_its_line_and_its_cluster(read, tmp_path):
    [case] = read("question,doc\n\nx, d1 \n", cluster="doc").cases
    assert (case.where, case.cluster) == (f"{tmp_path / 'a.csv'}:3", "d1")
    assert read("question,doc\nx,d1\n").cases[0].cluster is None


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"id": "dok"}, r'cases.id: .*a.csv has no column "dok". Did you mean "doc"'),
        ({"cluster": "dok"}, r'cases.cluster: .*a.csv has no column "dok"'),
        ({"cluster": "doc"}, r'a.csv:3: the cluster column "doc" is empty'),
        ({"id": "question"}, r'a.csv:3: duplicate id "x"; line 2 has it too'),
    ],
)
def test_ids_and_clusters_must_be_usable(read, keys, said):
    with pytest.raises(engine.InputError, match=said):
        read("question,doc\nx,d1\nx, \n", **keys)


def test_the_decimal_key_overrides_what_the_column_shows(read):
    assert read("question;n\nx;2,5\n").decimal_mark(["n"]) == ","
    assert read("question;n\nx;2,5\n", decimal=".").decimal_mark(["n"]) == "."


def test_a_detected_encoding_is_named_with_the_key_that_overrides_it(read, tmp_path):
    [notice] = read("question\ncafé\n", saved_as="cp1252").notices
    assert notice.code == "encoding"
    assert notice.message == (
        f"{tmp_path / 'a.csv'} is read as Windows-1252. "
        "If that is wrong, name its encoding in cases.encoding."
    )


def test_the_encoding_key_gives_the_same_cases_as_utf8_does(read):
    named = read(JAPANESE, saved_as="shift_jis", encoding="shift_jis")
    assert named.cases == read(JAPANESE).cases
    [notice] = named.notices
    assert notice.message.endswith("a.csv is read as shift_jis. That is set by cases.encoding.")


def test_cases_in_utf8_are_not_remarked_on(read):
    assert read(JAPANESE).notices == []
    assert read(JAPANESE, encoding="utf8").notices == []


def test_bytes_that_the_named_encoding_lacks_are_refused_at_the_key_and_at_their_line(read):
    said = r"exp.yaml:1: cases.encoding: .*a.csv:2: this is not utf-8 text. Correct this key"
    with pytest.raises(engine.InputError, match=said):
        read(JAPANESE, saved_as="shift_jis", encoding="utf-8")


def test_cases_that_cannot_be_decoded_point_to_the_encoding_key(read):
    with pytest.raises(engine.InputError, match=r"a.csv:2: .*UTF-8.* name that in cases.encoding"):
        read("question\nはい、そうです。\n", saved_as="shift_jis")

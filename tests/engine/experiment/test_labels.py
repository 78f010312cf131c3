import json
import re

import pytest

from evalledger import engine
from evalledger.engine.experiment.labels import LabelFile, answer_digest
from evalledger.journal.calibration import Expectation

LABEL = {"id": "a", "split": "test", "answer": "42", "expected.passed": "yes"}


@pytest.fixture
def read_file(tmp_path):
    def read_file(text, saved_as="utf-8", **keys):
        calibrate = {"labels": "labels.txt", "candidates": {"c": "r"}, "profiles": ["m"], **keys}
        settings = {"models": {"m": {"provider": "simulated"}}, "calibrate": calibrate}
        (tmp_path / "exp.yaml").write_text(json.dumps(settings))
        (tmp_path / "labels.txt").write_bytes(text.encode(saved_as))
        return LabelFile(engine.load(tmp_path / "exp.yaml"), needed=["reference"])

    return read_file


@pytest.fixture
def read(read_file):
    """Reads one label for each set of changes to `LABEL`."""

    def read(*changes, **keys):
        return read_file("\n".join(json.dumps(LABEL | each) for each in changes), **keys).labels

    return read


def test_a_labels_own_columns_are_kept_apart_from_its_cases_fields(read):
    own = {"id": " a ", "split": " Test ", "rubric": " r.yaml ", "feedback": "Good"}
    [label] = read(own | {"Reference": "x", "case.answer": "y"})
    frozen = label.frozen
    assert (frozen.id, frozen.split, frozen.rubric, frozen.feedback) == (
        "a",
        "test",
        "r.yaml",
        "Good",
    )
    assert label.answer == "42"
    assert label.case.fields == {"reference": "x", "answer": "y"}


@pytest.mark.parametrize(
    "cells",
    [
        {
            "expected.score": "80%",
            "Expected.Assertions.a.b.Passed": "no",
            "expected.assertions.c.score": " ",
        },
        {"expected": {"passed": False, "score": 0.8, "assertions": {"a.b": {"passed": False}}}},
        {"expected": '{"score": 0.8, "assertions": {"a.b": {"passed": false}}}'},
    ],
)
def test_expectations_may_be_columns_or_nested_and_a_column_wins(read, cells):
    [label] = read(cells)
    assert label.frozen.expected == Expectation(passed=True, score=0.8)
    assert label.frozen.assertions == {"a.b": Expectation(passed=False)}


@pytest.mark.parametrize(("written", "score"), [("1,000", 1), ("0,25", 0.25), ("0", 0)])
def test_a_score_may_have_a_decimal_comma(read_file, written, score):
    [label] = read_file(f"id;split;answer;expected.score\na;test;x;{written}\n").labels
    assert label.frozen.expected == Expectation(score=score)


@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        ("a, b;c|d,", "abcd"),
        (["a", " b "], "ab"),
        ('["a", "b"]', "ab"),
        ([], ""),
        ("[]", ""),
        (None, ""),
    ],
)
def test_tags_are_a_list_or_are_parted_by_punctuation(read, cell, tags):
    assert read({"tags": cell})[0].frozen.tags == tuple(tags)


def test_correcting_a_label_keeps_its_content_and_editing_its_answer_or_case_does_not(read):
    def content(changes):
        return read(changes)[0].frozen.content

    assert content({"expected.passed": "no", "split": "train", "tags": "x"}) == content({})
    assert content({"answer": "43"}) != content({})
    assert content({"question": "Why?"}) != content({})


@pytest.mark.parametrize(
    ("cell", "drawn"), [("'=1+1", "=1+1"), ("=1+1", "=1+1"), ("''=1", "'=1"), ("'=1", "'=1")]
)
def test_a_drawn_answer_comes_back_whether_or_not_the_spreadsheet_kept_its_guard(read, cell, drawn):
    [label] = read({"answer": cell, "answer_digest": answer_digest(drawn), "question": "'-x"})
    assert label.answer == drawn
    assert label.case.fields == {"question": "-x"}


def test_an_apostrophe_in_a_file_written_by_hand_is_no_guard(read):
    assert read({"answer": "'=1+1"})[0].answer == "'=1+1"


def test_an_answers_digest_ignores_spacing_and_is_never_a_number():
    assert answer_digest(" a\r\nb ") == answer_digest("a\nb") != answer_digest("ab")
    assert re.fullmatch("d[0-9a-f]{11}", answer_digest("a"))


def test_cells_that_were_drawn_as_json_get_their_types_back(read):
    cells = {"answer": '{"a": 1}', "hard": "TRUE", "note": "", "n": "1"}
    [label] = read(cells | {"json_columns": '["answer", "hard", "note"]'})
    assert label.answer == {"a": 1}
    assert label.case.fields == {"hard": True, "note": None, "n": "1"}


def test_an_empty_answer_is_an_answer(read):
    assert read({"answer": ""})[0].answer == ""


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"id": " "}, 'the label has no "id"'),
        ({"split": ""}, 'the label has no "split"'),
        ({"answer": None}, 'the label has no "answer"'),
        ({"split": "Tests"}, '"Tests" is not a split. Did you mean "test"?'),
        ({"answer_digest": answer_digest("43")}, "the answer is not the one that was drawn"),
        ({"expected.passed": ""}, "the label expects nothing"),
        ({"expected.passed": "maybe"}, 'expected.passed: "maybe" is neither yes nor no.'),
        ({"expected.score": 1.1}, "expected.score: 1.1 is not between 0 and 1."),
        ({"expected.score": -0.1}, "expected.score: -0.1 is not between 0 and 1."),
        ({"expected.grade": 1}, '"expected.grade" is not something a label can expect'),
        ({"id": "first"}, 'duplicate id "first"; '),
        ({"id": "first", "split": "train"}, 'duplicate id "first" in the splits test and train; '),
        ({"split": "train", "answer": " 42"}, '"a" (train) has the same answer as "first" (test)'),
    ],
)
def test_a_bad_label_is_refused_with_its_line(read, changes, said):
    with pytest.raises(engine.InputError, match=re.escape(f"labels.txt:2: {said}")):
        read({"id": "first"}, changes)


def test_an_answer_may_repeat_across_splits_only_if_allowed_and_for_another_case(read):
    other_case = {"id": "b", "split": "train", "question": "Other"}
    assert len(read({}, other_case, allow_repeated_answers=True)) == 2
    with pytest.raises(engine.InputError, match="would leak"):
        read({}, other_case)
    with pytest.raises(engine.InputError, match="would leak"):
        read({"question": "Other"}, other_case, allow_repeated_answers=True)


def test_labels_that_are_not_utf8_are_remarked_on(read_file):
    text = "id,split,answer,expected.passed\na,test,café,yes\n"
    assert read_file(text).notices == []
    [notice] = read_file(text, saved_as="utf-16").notices
    assert "labels.txt is read as UTF-16." in notice.message

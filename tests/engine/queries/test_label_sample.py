import itertools

import pytest

from evalledger.engine.errors import InputError
from evalledger.engine.experiment.labels import answer_digest
from evalledger.engine.queries.label_sample import draw
from evalledger.engine.queries.read import snapshot
from evalledger.journal.design import Design, FrozenArm, FrozenAssertion, FrozenCase, FrozenGrader
from evalledger.journal.events import CasesFrozen, RevisionFrozen, RunStarted, UnitWritten
from evalledger.journal.units import Answer

CHECK = FrozenGrader("check", "check")
TONE = FrozenGrader("tone", "tone", (FrozenAssertion("kind", 1, 0.5),))
FACTS = FrozenGrader("facts", "facts", (FrozenAssertion("right", 1, 0.5),))


@pytest.fixture
def experiment(write_journal):
    names = itertools.count()

    def experiment(answers, graders=(), fields=None, judged=("question",)):
        """`answers` has each arm's answer to each case, with None for one that failed."""
        size = len(answers["a"])
        fields = fields or [{"question": f"Q{n}"} for n in range(size)]
        cases = tuple(FrozenCase(f"c{n}", f"content-{n}", fields[n]) for n in range(size))
        arms = tuple(FrozenArm(name, name) for name in answers)
        design = Design(tuple(case.content for case in cases), 1, arms, graders, "a", judged)
        events = [CasesFrozen(cases), RevisionFrozen(1, "", design, {}, {}), RunStarted(1, 1)]
        for arm, texts in answers.items():
            for case, text in zip(cases, texts, strict=True):
                result = {"cause": "error"} if text is None else {"digest": str(text)}
                answer = Answer(spec=arm, content=case.content, case=case.id, repeat=0, **result)
                events.append(UnitWritten(answer, value=text))
        return write_journal(f"journal-{next(names)}", *events)

    return experiment


def sample(folder, size=100, seed=0, split="train", grader=None):
    with snapshot(folder) as seen:
        return draw(seen, size, seed, split, grader)


def questions(rows):
    return [row["question"] for row in rows]


def test_a_row_shows_what_a_grader_sees_and_blanks_to_fill_but_no_arm(experiment):
    fields = [{"question": "Why?", "hidden": "x"}]
    [row] = sample(experiment({"a": ["So"]}, (CHECK, TONE), fields), split="test")
    assert row.pop("id").startswith("L")
    assert list(row.items()) == [
        ("split", "test"),
        ("question", "Why?"),
        ("answer", "So"),
        ("expected.passed", ""),
        ("expected.score", ""),
        ("expected.assertions.kind.passed", ""),
        ("feedback", ""),
        ("tags", ""),
        ("answer_digest", answer_digest("So")),
    ]


def test_assertions_get_columns_only_from_the_rubric_that_is_named_or_alone(experiment):
    folder = experiment({"a": ["So"]}, (CHECK, TONE, FACTS))

    def assertion_columns(grader):
        return [column for column in sample(folder, grader=grader)[0] if "assertions" in column]

    assert assertion_columns(None) == []
    assert assertion_columns("facts") == ["expected.assertions.right.passed"]
    with pytest.raises(InputError, match='no rubric grader "check"'):
        assertion_columns("check")


def test_each_distinct_answer_to_a_case_is_drawn_once_and_a_failed_one_never(experiment):
    rows = sample(experiment({"a": ["same", "same", None], "b": ["same", "other", [1]]}))
    assert sorted((row["question"], row["answer"]) for row in rows) == [
        ("Q0", "same"),
        ("Q1", "other"),
        ("Q1", "same"),
        ("Q2", "[1]"),
    ]


def test_a_field_with_a_labels_own_name_is_renamed_and_data_is_marked_as_json(experiment):
    fields = [{"answer": "42", "facts": [1]}, {"answer": "43"}]
    rows = sample(experiment({"a": ["x", "y"]}, fields=fields, judged=("answer", "facts")))
    cells = [(row["answer"], row["case.answer"], row["facts"], row["json_columns"]) for row in rows]
    assert sorted(cells) == [("x", "42", "[1]", '["facts"]'), ("y", "43", "", "")]


def test_the_seed_alone_decides_the_order(experiment):
    folder = experiment({"a": ["x"] * 12})
    drawn = questions(sample(folder))
    assert drawn != [f"Q{n}" for n in range(12)]
    assert drawn == questions(sample(folder))
    assert drawn != questions(sample(folder, seed=1))
    assert drawn[:5] == questions(sample(folder, size=5))


def test_draws_for_different_splits_do_not_overlap_until_they_must(experiment):
    folder = experiment({"a": ["x"] * 12})
    everything = sorted(f"Q{n}" for n in range(12))
    drawn = []
    for split in ("train", "validation", "test"):
        drawn += questions(sample(folder, size=4, split=split))
    assert sorted(drawn) == everything
    assert sorted(questions(sample(folder, split="test"))) == everything


def test_with_nothing_to_label_the_draw_is_refused(experiment, write_journal):
    with pytest.raises(InputError, match="no experiment has been run here"):
        sample(write_journal("empty"))
    with pytest.raises(InputError, match="no answers to label yet"):
        sample(experiment({"a": [None]}))

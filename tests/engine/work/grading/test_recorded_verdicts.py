"""Real judges' free-text replies, read back to their published verdicts."""

import pytest

from evalledger.engine.work.grading.patterns import Matcher
from evalledger.journal.design import Parsing
from support import needs_data, rows_of
from support.verdicts import read_score, read_winner

RATING = Parsing({"score": r"\[\[(\d+(?:\.\d+)?)\]\]"}, (1, 10))


@needs_data
def test_free_text_ratings_are_read_or_left_ungraded():
    def rating(row):
        found = read_score(row["raw"], RATING, Matcher())
        return found and round(found.score * 9 + 1, 6)

    assert all(
        rating(row) == row["upstream_score"] for row in rows_of("judge-replies/gpt4_rating.jsonl")
    )
    # Model-labelled: these quote the format, give two ratings, or have none in double brackets.
    no_rating = {
        "q107-t2",
        "q152-t1",
        "q159-t1",
        "q96-t1",
        "q103-t1",
        "q124-t1",
        "q127-t1",
        "q127-t2",
    }
    for row in rows_of("judge-replies/mtbench_rating_messy.jsonl"):
        assert rating(row) == (None if row["id"] in no_rating else row["upstream_score"]), row["id"]


@needs_data
@pytest.mark.parametrize(
    ("name", "patterns", "sides", "unread"),
    [
        (
            "gpt4_pairwise_ja",
            {"A": r"\[\[A]]", "B": r"\[\[B]]", "tie": r"\[\[C]]"},
            ("model_1", "model_2"),
            0,
        ),
        ("llmbar_cot", {"A": r"Output \(a\) is better", "B": r"Output \(b\) is better"}, (1, 2), 4),
    ],
)
def test_free_text_preferences_are_read_or_left_ungraded(name, patterns, sides, unread):
    rows = rows_of(f"judge-replies/{name}.jsonl")
    read = [
        (row, found)
        for row in rows
        if (found := read_winner(row["raw"], Parsing(patterns), Matcher()))
    ]
    for row, found in read:
        shown = dict(zip("AB", sides if row["order"] == "original" else sides[::-1], strict=True))
        assert shown.get(found.winner, "tie") == row["upstream_winner"]
    assert len(rows) - len(read) == unread

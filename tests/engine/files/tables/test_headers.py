import pytest

from evalledger.engine.files.tables.headers import RawRow, find_header, header_quality


def rows(*lines):
    return [RawRow(number, line.split(",")) for number, line in enumerate(lines, start=1)]


@pytest.mark.parametrize(
    ("lines", "index"),
    [
        (["id", "ID,Question", "id,question"], 1),
        (["id,id,id", "id,question"], 1),
        (["x,y,z", "question"], 1),
        (["Title,,", "x,y,z", "1,2,3"], 1),
        (["Made,today, ,", "w,x,y,z"], 1),
        (["x,y,", "1,2,3"], 0),
        (["note"] * 29 + ["question"], 29),
        (["note"] * 30 + ["question"], 0),
    ],
)
def test_the_header_has_the_most_known_names_or_else_is_the_first_full_row(lines, index):
    assert find_header(rows(*lines), known={"id", "question"}) == index


def test_quality_is_known_names_then_even_rows_then_width():
    worst_first = [
        rows(),
        rows("a", "1", "2"),
        rows("Title", "a,b,c", "1", "2"),
        rows("a,b,c", "1", "2"),
        rows("a,b", "1,2", "cut short"),
        rows("id", "1", "2"),
    ]
    qualities = [header_quality(each, known={"id"}) for each in worst_first]
    assert qualities == sorted(set(qualities))

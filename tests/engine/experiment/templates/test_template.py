import pytest

CHECK = {"g": {"contains": "42"}}


@pytest.mark.parametrize(
    ("skip", "skipped"),
    [
        ("level == 3", 1),
        ("level > 2", 2),
        ("level in [1, 10]", 2),
        ("level == '3'", 1),
        ("hard", 1),
        ("not hard and level > 1", 1),
        ("hard == false", 2),
    ],
)
def test_a_spreadsheets_cells_are_read_as_what_they_are_compared_with(project, skip, skipped):
    project.setup(graders=CHECK, arms={"a": {"column": "said", "skip": skip}}).edit(
        cases="cases.csv"
    )
    project.write("cases.csv", "said,level,hard\n42,1,no\n42,3,FALSE\n42,10,yes\n")
    assert project.run()["scores"][0]["skipped"] == skipped


@pytest.mark.parametrize(
    "prompt", ["{{ order.items }}", "{{ case.values }}", "{{ case.get('values') }}"]
)
def test_a_field_that_shares_its_name_with_a_method_is_the_field(project, server, prompt):
    rows = [{"order": {"items": "pens"}, "values": "pens"}]
    project.setup(rows, arms={"a": {"model": "m", "prompt": prompt}}, graders=CHECK).run()
    assert server.requests[0].prompt == "pens"


def test_a_method_is_never_sent_in_place_of_a_missing_field(project):
    project.setup([{"order": {}}], arms={"a": {"model": "m", "prompt": "{{ order.items }}"}})
    assert 'no field "items"' in project.refused()


def test_a_cell_that_is_no_number_is_named_when_it_must_be_one(project):
    project.setup(
        [{"said": "42", "level": "N/A"}],
        graders=CHECK,
        arms={"a": {"column": "said", "skip": "level == 2"}},
    )
    assert project.run()["scores"][0]["graded"] == 1
    message = project.edit(arms={"a": {"column": "said", "skip": "level > 2"}}).refused()
    assert "cases.jsonl:1" in message and '"N/A" is not a number' in message

import pytest

from evalledger.engine.audit.reconciling.usage_export import ExportRow, read_export
from evalledger.engine.errors import InputError

DOLLAR = 10**12
CENT = DOLLAR // 100


@pytest.fixture
def read(tmp_path):
    def read(*lines, **chosen):
        path = tmp_path / "usage.csv"
        path.write_text("\n".join(lines))
        return read_export(path, chosen).rows

    return read


@pytest.mark.parametrize(
    "header",
    [
        "Request ID,Attempt,Model,Date,Cost (USD),Input tokens,Output tokens",
        "generation_id,client_request_id,model_permaslug,created_at,cost_total,"
        "tokens_prompt,tokens_completion",
        "id,attempt_id,model_version,usage_date_utc,amount,prompt_tokens,completion_tokens",
    ],
)
def test_columns_are_found_by_the_names_that_providers_use(read, header):
    assert read(header, "req-1,ab12-7,gpt,04.03.2026,0.25,100,20") == [
        ExportRow(
            line=2,
            id="req-1",
            attempt="ab12-7",
            model="gpt",
            day="2026-03-04",
            cost=25 * CENT,
            cost_step=CENT,
            input=100,
            output=20,
        )
    ]


def test_a_blank_cell_or_a_missing_column_says_nothing(read):
    [row] = read("id,cost,note", " , ,hello")
    assert row == ExportRow(2, None, None, None, None, None, 0, None, None)
    assert not row.has_id


def test_the_more_exact_name_wins_and_the_users_choice_wins_over_both(read):
    lines = "id,request_id,cost,Charge", "1,req-1,1,2"
    assert [(row.id, row.cost) for row in read(*lines)] == [("req-1", DOLLAR)]
    assert [(row.id, row.cost) for row in read(*lines, cost="Charge")] == [("req-1", 2 * DOLLAR)]


def test_a_choice_of_something_that_is_not_read_is_refused(read):
    with pytest.raises(InputError, match="--column price=cost: give one of id, attempt, model"):
        read("id,cost", "a,1", price="cost")


def test_a_choice_of_a_column_that_is_not_there_is_refused(read):
    with pytest.raises(InputError, match="Charge"):
        read("id,cost", "a,1", cost="Charge")


@pytest.mark.parametrize("column", ["note", "input", "output"])
def test_an_export_needs_a_cost_or_both_counts(read, column):
    assert read("input,output", "1,2")[0].cost is None
    with pytest.raises(InputError, match=f"no column holds a cost .* are id, {column}"):
        read(f"id,{column}", "a,1")


@pytest.mark.parametrize(
    ("written", "cost", "step"),
    [
        ("0.0002", 200_000_000, 100_000_000),
        ("0.000200", 200_000_000, 1_000_000),
        ("2.5E-07", 250_000, 10_000),
        ("0.0000000000014", 1, 1),
        ("0", 0, CENT),
        ("0.5", 50 * CENT, CENT),
        ('"$1,200"', 1200 * DOLLAR, CENT),
        ("(0.25)", -25 * CENT, CENT),
    ],
)
def test_a_cost_is_exact_and_its_step_is_its_last_digit_but_at_most_a_cent(
    read, written, cost, step
):
    [row] = read("id,cost", f"a,{written}")
    assert (row.cost, row.cost_step) == (cost, step)


def test_other_costs_in_the_column_show_what_a_comma_means(read):
    rows = read("id;cost", "a;1,250", "b;0,5")
    assert [row.cost for row in rows] == [125 * CENT, 50 * CENT]


def test_a_row_contradicts_only_a_cost_that_is_more_than_half_a_step_away(read):
    [row, blank] = read("id,cost", "a,0.01", "b,")
    costs = [CENT // 2 - 1, CENT // 2, 3 * CENT // 2, 3 * CENT // 2 + 1]
    assert [row.contradicts(cost) for cost in costs] == [True, False, False, True]
    assert not blank.contradicts(DOLLAR)


@pytest.mark.parametrize(
    ("written", "tokens"),
    [("0", 0), ("1234", 1234), ("1.234", 1234), ('"1,234"', 1234), ("12.0", 12), ("12.0000", 12)],
)
def test_a_count_is_whole_so_any_mark_in_it_is_for_thousands(read, written, tokens):
    [row] = read("input,output", f"{written},{written}")
    assert (row.input, row.output) == (tokens, tokens)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("free,1,2026-03-04", '"free" is not a number'),
        ("1,1.5,2026-03-04", '"1.5" is not a number of tokens'),
        ("1,-1,2026-03-04", '"-1" is not a number of tokens'),
        ("1,1,03/04/2026", 'the date "03/04/2026" is ambiguous'),
        ("1,1,0001-01-01T00:00+05:00", "out of range"),
    ],
)
def test_a_cell_that_cannot_be_read_is_refused_with_its_line(read, line, cause):
    with pytest.raises(InputError, match=f"usage.csv:3: .*{cause}"):
        read("cost,input,date", "1,1,2026-03-04", line)


@pytest.mark.parametrize("column", ["Cost (EUR)", "amount_gbp", "Spend in euros", "Cost JPY"])
def test_a_column_named_for_another_currency_is_not_read_as_dollars(read, column):
    with pytest.raises(InputError, match="not in US dollars"):
        read(f"model,date,{column}", "gpt,2026-03-04,0.25", cost=column)

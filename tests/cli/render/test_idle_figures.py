"""Figures that would say nothing are left to the JSON."""

from evalledger.cli.render.report.pass_k import pass_k_tables
from evalledger.cli.render.report.slices import difference
from evalledger.projections.comparison.pass_k import pass_ks
from evalledger.projections.comparison.slices import slices
from evalledger.projections.comparison.slicing import slicing
from support.graded import Graded


def table_of(cases):
    graded = Graded(cases)
    for arm in ("old", "new"):
        graded.results(arm, "y" * cases)
    return graded.table()


def test_pass_at_1_has_no_table():
    results = pass_ks(table_of(2), [1])
    assert results and not list(pass_k_tables(results))


def test_a_slice_of_a_few_cases_has_no_interval_for_its_difference():
    rows = slices(table_of(42), [slicing("size", [["few"]] * 2 + [["many"]] * 40)])
    shown = {row.value: difference(row) for row in rows if row.arm == "new"}
    assert shown["few"].endswith("(too few cases)") and shown["many"].endswith("(-8 to +8)")

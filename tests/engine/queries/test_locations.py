from pathlib import Path

import pytest

from evalledger.engine.errors import InputError
from evalledger.engine.queries.locations import find_journal, journal_for, journals_under


def refusal(*arguments):
    with pytest.raises(InputError) as raised:
        find_journal(*arguments)
    return str(raised.value)


def test_a_journal_is_beside_its_file_unless_the_user_names_one():
    file = Path("evals/support.v2.yaml")
    assert journal_for(file) == Path("evals/.evalledger/support.v2")
    assert journal_for(file, simulate=True) == Path("evals/.evalledger/support.v2.simulated")
    assert journal_for(file, "elsewhere", simulate=True) == Path("elsewhere")


def test_a_journal_is_found_by_its_folder_or_by_a_file_that_may_be_gone(tmp_path, write_journal):
    folder = write_journal(".evalledger/exp")
    other = write_journal("other")
    assert find_journal(str(folder)) == folder
    assert find_journal(tmp_path / "exp.yaml") == folder
    assert find_journal(tmp_path / "exp.yaml", other) == other
    assert find_journal(folder, other) == other


def test_a_folder_that_is_no_journal_is_refused_with_a_way_to_list_it(tmp_path):
    assert f"is not a journal. `evalledger list {tmp_path}`" in refusal(tmp_path)


def test_a_file_that_does_not_exist_is_refused(tmp_path):
    assert refusal(tmp_path / "exp.yaml").endswith("exp.yaml: there is no such file or journal.")


def test_a_file_that_has_not_been_run_is_refused_and_its_rehearsal_named(tmp_path, write_journal):
    file = tmp_path / "exp.yaml"
    file.write_text("cases: cases.csv")
    assert refusal(file).endswith(f"Use `evalledger run {file}`.")
    rehearsal = write_journal(".evalledger/exp.simulated")
    assert refusal(file).endswith(f"Its rehearsal is {rehearsal}.")


def test_journals_are_found_in_order_but_not_in_tools_own_folders(tmp_path, write_journal):
    hidden = (".cache/qa", ".evalledger/z", ".github/evals/.evalledger/x")
    found = [write_journal(path) for path in (*hidden, "a/deep/down", "b/.evalledger/a", "c")]
    write_journal(".git/exp")
    write_journal("env/lib/site-packages/exp")
    write_journal(".venv/exp")
    write_journal("a/node_modules/exp")
    assert journals_under(tmp_path) == found
    assert journals_under(found[0]) == found[:1]

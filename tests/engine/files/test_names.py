import pytest

from evalledger.engine.files.names import fold


@pytest.mark.parametrize(
    "name",
    ["Full Name", "full-name", " FULL _ NAME ", "\ufefffull\u00a0name\u200b", "\uff26ull name"],
)
def test_case_spacing_and_invisible_characters_do_not_matter_in_a_name(name):
    assert fold(name) == "full_name"

"""Public names are imported on first use, so a module that moves breaks nothing until then."""

from importlib import import_module

import pytest


@pytest.mark.parametrize("name", ["engine", "journal", "projections"])
def test_every_public_name_can_be_imported(name):
    package = import_module(f"evalledger.{name}")
    assert package.__all__
    assert [each for each in package.__all__ if not hasattr(package, each)] == []

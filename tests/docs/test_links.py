"""The manual's links lead somewhere."""

import re

import pytest

from support.manual import PAGES


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, _, anchor in (
        link.partition("#") for link in re.findall(r"]\((?!http)([^)]+)\)", page.read_text())
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.+)", target.read_text()) if anchor else []
        assert not anchor or anchor in [
            heading.lower().replace(" ", "-") for heading in headings
        ], anchor

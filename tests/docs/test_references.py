"""The manual names all that the code has, and its links lead somewhere."""

import re

import pytest

from evalledger.cli import main
from evalledger.engine.experiment import settings
from evalledger.projections.calibration.evidence import metric_names
from evalledger.projections.views.log import EVENT_TYPES
from support.manual import PAGES

MANUAL = "\n".join(page.read_text() for page in PAGES)


def test_every_key_command_event_and_metric_is_in_the_manual():
    sections = [
        each
        for each in vars(settings).values()
        if isinstance(each, type) and issubclass(each, settings.Section)
    ]
    names = {
        *(key for section in sections for key in section.__struct_fields__),
        *main.commands,
        *EVENT_TYPES,
        *metric_names(),
    }
    assert [name for name in names if not re.search(rf"[`.]{name}\b|\b{name}:", MANUAL)] == []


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

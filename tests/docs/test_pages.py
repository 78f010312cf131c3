"""Every page of the manual, followed as a reader would. `support.manual` says how."""

from contextlib import closing

import pytest

from support import ROOT
from support.manual import PAGES
from support.manual.blocks import check_block
from support.manual.pages import blocks_of
from support.manual.reading import follow

each_page = pytest.mark.parametrize(
    "page",
    PAGES,
    ids=lambda page: str(page.relative_to(ROOT)).replace("-", "_"),
)


@each_page
def test_every_command_prints_what_the_page_shows(page):
    with closing(follow(page.read_text())) as steps:
        for step in steps:
            command = step.command
            if step.problem:
                pytest.fail(
                    f"{page}:{command.line}: {step.problem}\n$ {command.text}\n{step.printed}\n"
                    f"The page shows:\n{command.shown}",
                    pytrace=False,
                )


@each_page
def test_settings_are_valid_and_no_command_is_left_unrun_without_a_reason(page, tmp_path):
    for block in blocks_of(page.read_text()):
        check_block(block, tmp_path)

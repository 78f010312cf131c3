from types import SimpleNamespace

import pytest

from evalledger.cli.render.layout.blocks import GAP, Paragraph, TextTable
from evalledger.cli.render.layout.terminal import has_colour, lay_out


def lines(*blocks, width=80, colour=False):
    return list(lay_out(blocks, width, colour))


def test_a_paragraph_wraps_and_hangs_beside_its_lead():
    paragraph = Paragraph("one two three four five six seven", lead="note", indent=2)
    assert lines(paragraph, GAP, width=31) == [
        "  note  one two three four five",
        "        six seven",
        "",
    ]
    assert lines(paragraph, width=30)[0] == "  note  one two three four"


def test_a_lead_is_measured_in_the_cells_that_it_takes():
    assert lines(Paragraph("a\nb", lead="中文")) == ["中文  a", "      b"]


def test_a_long_lead_does_not_squeeze_its_text_to_a_word_a_line():
    shown = lines(Paragraph("one two three four five", lead="x" * 30), width=30)
    assert [line[32:] for line in shown] == ["one two three four", "five"]


@pytest.mark.parametrize("word", ["f" * 64, "/home/some-one/a-long-folder/and-another/file.yaml"])
def test_a_long_path_or_hash_outside_a_table_stays_whole(word):
    assert lines(Paragraph(f"see {word} now"), width=30) == ["see", word, "now"]


def test_line_breaks_are_kept_and_tabs_become_spaces():
    assert lines(Paragraph("a\r\n\nb\tc", indent=2)) == ["  a", "", "  b   c"]


@pytest.mark.parametrize(
    ("tone", "codes"),
    [
        ("title", "\x1b[1m"),
        ("quiet", "\x1b[2m"),
        ("good", "\x1b[32m\x1b[1m"),
        ("bad", "\x1b[31m\x1b[1m"),
        ("warn", "\x1b[33m\x1b[1m"),
    ],
)
def test_a_tone_goes_to_the_lead_if_there_is_one_and_else_to_the_text(tone, codes):
    assert lines(Paragraph("text", tone), colour=True) == [f"{codes}text\x1b[0m"]
    assert lines(Paragraph("text", tone, "lead"), colour=True) == [f"{codes}lead  \x1b[0mtext"]
    assert lines(Paragraph("text", tone, "lead")) == ["lead  text"]


def test_only_a_tables_header_is_bold():
    table = TextTable(["name", "note"], [["a", "b"]])
    assert lines(table, colour=True) == ["\x1b[1mname  note\x1b[0m", "a     b"]


@pytest.mark.parametrize("colour", [False, True])
def test_users_text_is_shown_and_never_interpreted(colour):
    text = "[red]x[/red] [/oops] :smile: 12 https://a.example \x1b[2J\x07\r\u202e"
    shown = r"[red]x[/red] [/oops] :smile: 12 https://a.example \x1b[2J\x07\r\u202e"
    assert lines(Paragraph(text), colour=colour) == [shown]
    assert lines(TextTable([""], [[text]]), colour=colour) == [shown]
    assert lines(TextTable([text], [])) == [shown]
    assert lines(Paragraph(lead=text)) == [shown]


@pytest.mark.parametrize(
    ("is_terminal", "no_color", "term", "coloured"),
    [
        (True, "", "xterm", True),
        (False, "", "xterm", False),
        (True, "1", "xterm", False),
        (True, "", "dumb", False),
    ],
)
def test_colour_is_for_terminals_that_want_it(monkeypatch, is_terminal, no_color, term, coloured):
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", term)
    assert has_colour(SimpleNamespace(isatty=lambda: is_terminal)) == coloured

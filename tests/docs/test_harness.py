"""The tests of the pages are only as good as what follows them."""

import pytest

from evalledger.engine.errors import InputError
from support.manual.blocks import check_block
from support.manual.matching import match
from support.manual.pages import PageError, blocks_of
from support.manual.reading import follow

EXPERIMENT = """
<!-- file: exp.yaml -->
```yaml
cases: [{id: a, question: Why?}]
models:
  one: {provider: openai, name: gpt-4o-mini, max_tokens: 20}
  two: {provider: anthropic, name: claude-haiku-4-5, max_tokens: 20}
arms:
  one: {model: one, prompt: "{{ question }}"}
  two: {model: two, prompt: "{{ question }}"}
graders:
  right: {judges: [one], assertions: {right: Is right}}
```
"""


def console(text):
    return f"```console\n{text}\n```\n"


def problems(page):
    return [step.problem for step in follow(page)]


@pytest.mark.parametrize(
    ("shown", "printed", "is_same"),
    [
        ("a  b\nc", "a b   c\n", True),
        ("a b", "a b c", False),
        ("b c", "a b c", False),
        ("...\nb\n...\nd", "a b c d", True),
        ("...\nd\n...\nb\n...", "a b c d", False),
        ("... 5 passed", "15 passed", False),
        ("2026-01-02T03:04:05Z took 99 ms", "2031-11-12T13:14:15Z took 1.2 s", True),
        ("10f49575-6 settled", "12345678-17 settled", True),
        ("$0.00000589", "$0.00000590", False),
        ("40 of 40", "39 of 40", False),
    ],
)
def test_only_spacing_gaps_times_and_ids_may_differ(shown, printed, is_same):
    assert (match(shown, printed) is not None) == is_same


def test_wrong_output_and_an_unexpected_exit_code_are_problems():
    page = console("$ echo one\ntwo\n$ evalledger status nothing.yaml\n$ echo one\none")
    assert problems(page) == ["it prints something else", "it exits 2, and not 0", None]


def test_the_folder_and_variables_carry_over_until_the_next_start():
    page = console("$ mkdir a && cd a\n$ export B=c\n$ echo $PWD $B\n/home/you/project/a c")
    page += "<!-- start: empty -->\n" + console("$ echo $PWD $B *\n/home/you/project *")
    assert problems(page) == [None] * 4


def test_real_providers_are_answered_by_the_stand_in_and_a_shown_id_can_be_used():
    page = f"{EXPERIMENT}<!-- reply: Because. -->\n" + console(
        "$ evalledger run exp.yaml --yes\n... pass rate 100.0% ... 100.0% ...\n"
        "$ evalledger show exp.yaml a\n... Because. ... abcdef01-6 one ...\n"
        "$ evalledger show exp.yaml abcdef01-6\n... gpt-4o-mini ..."
    )
    assert problems(page) == [None] * 3


def test_a_server_that_the_page_did_not_start_is_not_reached(server):
    fragment = f"```yaml\nbase_url: {server.url}/v1\n```\n"
    page = f"{EXPERIMENT}<!-- merge: exp.yaml -->\n<!-- under: models.one -->\n{fragment}"
    page += console(f"$ grep -c {server.url} exp.yaml\n1\n$ evalledger run exp.yaml --yes")
    assert problems(page) == [None] * 2
    assert server.requests == []


def test_a_program_that_ignores_the_proxy_is_stopped_before_it_looks_up_a_host():
    # This only raises the event that Python raises before a look-up.
    program = "import sys; sys.audit('socket.getaddrinfo', 'elsewhere', 443)"
    page = console(f'$ python -c "{program}"\n... may not reach elsewhere')
    assert problems(f"<!-- exit: 1 -->\n{page}") == [None]


@pytest.mark.parametrize(
    "page",
    [
        "```sh\nls\n```",
        "~~~ bash title=x\nls\n~~~",
        "```text\n$ ls\n```",
        "```\nevalledger run exp.yaml\n```",
        "```yaml\nlimits: {dollars: 1}\n```",
        "<!-- outside: -->\n```sh\nls\n```",
        "<!-- exits: 1 -->",
    ],
)
def test_a_hidden_command_a_wrong_key_and_a_mistyped_comment_are_refused(page, tmp_path):
    with pytest.raises((PageError, InputError)):
        for block in blocks_of(page):
            check_block(block, tmp_path)

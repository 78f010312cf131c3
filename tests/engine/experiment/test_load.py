from decimal import Decimal

import pytest

from evalledger import engine
from evalledger.engine.experiment.limits import limits_of
from evalledger.engine.experiment.settings import (
    CapsSettings,
    LimitsSettings,
    PanelCapsSettings,
    TimedCapsSettings,
)
from evalledger.journal.limits import Limit


def test_an_experiment_file_is_read_as_it_was_meant(tmp_path):
    text = (
        "arms:\n\tno:\t{column: 007}\n\t3.10: {column: on}\n"
        "graders:\n\tg: {equals: no, ignore_case: yes}\n"
        "limits:\n\tusd: $25\n\tcalls: 1e3\n\ttokens: 5,000,000\ndecide: {margin: 3%}\n"
    )
    (tmp_path / "a.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    settings = engine.load(tmp_path / "a.yaml").settings
    assert {name: arm.column for name, arm in settings.arms.items()} == {"no": "007", "3.10": "on"}
    assert (
        settings.graders["g"].equals,
        settings.graders["g"].ignore_case,
        settings.decide.margin,
    ) == (
        "no",
        True,
        0.03,
    )
    assert (settings.limits.usd, settings.limits.calls, settings.limits.tokens) == (
        Decimal(25),
        1000,
        5_000_000,
    )


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


ARM = "cases: cases.jsonl\nmodels: {m: {provider: simulated}}\narms:\n  a: "


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "the file is empty"),
        ("limits:\n  usdd: 5", 'exp.yaml:2: limits.usdd: unknown key "usdd". Did you mean "usd"?'),
        ("repeats: 1\nrepeats: 2", "exp.yaml:2: repeats: duplicate key; line 1"),
        ("limits: {usd: -1}", "limits.usd: -1 is too small"),
        ("limits: {usd: .inf}", "not a number"),
        ("limits: {usd: €25}", "US dollars"),
        ("limits:\n  usd:\n", "limits.usd: it has no value"),
        ("limits: {usd: 1,000}", 'unknown key "000"'),
        ("repeats: 1.5", "not a whole number"),
        ("arms: [a]", "arms: expected keys and values, but found a list"),
        ("a: b: c", "exp.yaml:1: this is not valid YAML"),
        ("models: {m: {provider: opnai, name: x}}", 'Did you mean "openai"'),
        ("models: {m: {provider: openai, name: x, params: {n: 4}}}", "Use repeats"),
        ("models: {m: {provider: openai, name: x, api_key_env: sk-abc123}}", "not the key itself"),
        (ARM + "{model: mm, prompt: x}", 'arms.a.model: there is no model "mm"'),
        (ARM + "{model: m, column: x}", "exactly one of"),
        (ARM + "{column: id, prompt: x}", "has no effect"),
        (ARM + "{model: m, prompt: {{ question }}}", "needs quotes"),
        (ARM + "{model: m, prompt: '{{ question'}", "the template is not valid"),
        (ARM + "{model: m, prompt: '{{ question.__class__ }}'}", "unsafe"),
        (ARM + "{model: m, prompt_file: gone.txt}", "there is no file"),
        (
            ARM + "{column: id}\ngraders: {g: {number: '{{ question }}'}}",
            'cases.jsonl:1, "Question 0?" is not a number',
        ),
        (ARM + "{column: id}\ngraders: {g: {number: n/a}}", '"n/a" is not a number'),
        (ARM + "{column: id}\ngraders: {g: {regex: '('}}", "not valid"),
        (BOMB, "aliases expand"),
        ("a: &a [*a]", "nested more than 100 deep"),
        ("a: " + "[" * 100_000, "nested more than 100 deep"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_experiment_file_names_the_place_and_the_cure(project, text, said):
    project.cases(1)
    project.file.write_text(text)
    assert said in project.refused() and not project.journal.exists()


WITH_FILES = """
models: {m: {provider: simulated}}
arms:
  a: {model: m, prompt_file: prompts/a.txt}
  b: {model: m, prompt_file: prompts/a.txt}
graders: {g: {judges: [m], rubric: 'prompts\\rubric.yaml'}}
panel: {seats: [m], prompt_file: panel.txt}
# Café
"""


def load_with_files(folder, encoding):
    (folder / "prompts").mkdir()
    files = {
        "exp.yaml": WITH_FILES,
        "prompts/a.txt": "Café {{ question }}\r\n\r\n",
        "prompts/rubric.yaml": "assertions: {right: Is a café}\nprompt_file: judge.txt\n",
        "prompts/judge.txt": "Judge the café\n",
        "panel.txt": "Compare the cafés",
    }
    for name, text in files.items():
        (folder / name).write_bytes(text.encode(encoding))
    return engine.load(folder / "exp.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_prompt_and_rubric_files_are_read_in_from_beside_the_file_that_names_them(
    tmp_path, encoding
):
    settings = load_with_files(tmp_path, encoding).settings
    assert settings.arms["a"].prompt == "Café {{ question }}\n"
    assert settings.arms["a"].prompt_file is None
    assert settings.graders["g"].assertions == {"right": "Is a café"}
    assert settings.graders["g"].prompt == "Judge the café"
    assert settings.panel.prompt == "Compare the cafés"


def test_each_file_that_is_not_utf8_is_named_once(tmp_path):
    notices = load_with_files(tmp_path, "cp1252").notices
    names = ["exp.yaml", "prompts/a.txt", "prompts/rubric.yaml", "prompts/judge.txt", "panel.txt"]
    assert [notice.message for notice in notices] == [
        f"{tmp_path / name} is read as Windows-1252. If that is wrong, save it as UTF-8."
        for name in names
    ]
    assert {notice.code for notice in notices} == {"encoding"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_files_in_utf8_are_not_remarked_on(tmp_path, encoding):
    assert load_with_files(tmp_path, encoding).notices == ()


def test_a_prompt_and_a_prompt_file_are_not_taken_together(tmp_path):
    (tmp_path / "exp.yaml").write_text(ARM + "{model: m, prompt: x, prompt_file: exp.yaml}")
    with pytest.raises(engine.InputError, match="give prompt or prompt_file, not both"):
        engine.load(tmp_path / "exp.yaml")


def test_every_limit_is_listed_with_money_in_picodollars_and_time_in_milliseconds():
    limits = LimitsSettings(
        usd=Decimal("2.5"),
        calls=0,
        tokens=30,
        seconds=1.2346,
        unknown=4,
        per_run=TimedCapsSettings(seconds=60),
        panel=PanelCapsSettings(calls=5, per_run=CapsSettings(usd=Decimal("0.01"))),
    )
    assert limits_of(limits, None) == (
        Limit("", "usd", 2_500_000_000_000),
        Limit("", "calls", 0),
        Limit("", "tokens", 30),
        Limit("", "seconds", 1235),
        Limit("", "unknown", 4),
        Limit("per_run", "seconds", 60_000),
        Limit("panel", "calls", 5),
        Limit("panel.per_run", "usd", 10_000_000_000),
    )


def test_a_given_amount_replaces_only_the_overall_limit_even_when_it_is_zero():
    limits = LimitsSettings(usd=Decimal(9), per_run=TimedCapsSettings(usd=Decimal(1)))
    assert limits_of(limits, Decimal(0)) == (Limit("", "usd", 0), Limit("per_run", "usd", 10**12))


def test_no_limit_is_set_by_default():
    assert limits_of(LimitsSettings(), None) == ()

import json

import msgspec
import pytest

from evalledger.engine.experiment.cases import Case
from evalledger.engine.experiment.settings import Settings
from evalledger.engine.work.mistakes.prompts import prompt_mistakes

TURNS = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
ROW = {"question": 'Why "so"?', "answer": "So", "n": 3, "Full name": "A B"}


def warnings(arm=None, rows=(ROW, ROW), **sections):
    arm = arm or {"prompt": "{{ question }}"}
    if "command" not in arm:
        arm = {"model": "m", **arm}
    settings = msgspec.convert({"arms": {"a": arm}, **sections}, Settings)
    cases = [Case(str(n), str(n), row, f"a.csv:{n}") for n, row in enumerate(rows)]
    return {each.code: each.message for each in prompt_mistakes(settings, cases, list(rows[0]))}


@pytest.mark.parametrize(
    ("prompt", "cure"),
    [
        ("Answer this: {question}", "{question} is not filled in. Write {{ question }}."),
        ("Answer ${question}", "${question} is not"),
        ("Answer $question", "$question is not"),
        ("Answer %(question)s", "%(question)s is not"),
        ("Answer [QUESTION]", "[QUESTION] is not filled in. Write {{ question }}."),
        ("Greet { full_name }", 'Write {{ case["Full name"] }}.'),
        ("Answer {query}", "Write a field as {{ question }}."),
        ("{# {{ question }} #}{{ 1 + 1 }}", "Write a field as {{ question }}."),
    ],
)
def test_a_prompt_that_uses_no_field_is_warned_of(prompt, cure):
    [(code, message)] = warnings({"prompt": prompt}).items()
    assert code == "no_field" and "uses no field" in message and cure in message


@pytest.mark.parametrize(
    ("sections", "where"),
    [
        ({"arm": {"prompt": "{{ question }} in {n} words"}}, "arms.a.prompt: {n}"),
        ({"arm": {"system": "Call me {Full name}", "prompt": "{{ n }}"}}, "arms.a.system"),
        ({"arm": {"prompt": "{question}"}, "rows": [ROW]}, "arms.a.prompt"),
        ({"graders": {"g": {"equals": "{answer}"}}}, "graders.g.equals: {answer}"),
        ({"graders": {"g": {"contains": ["x", "${answer}"]}}}, "graders.g.contains"),
        ({"graders": {"g": {"json": {"a": ["{answer}"]}}}}, "graders.g.json"),
        ({"graders": {"g": {"assertions": {"ok": "Says {answer}"}}}}, "graders.g.assertions.ok"),
        ({"panel": {"seats": ["j"], "criteria": "Nearer to {answer}"}}, "panel.criteria"),
    ],
)
def test_a_column_in_single_braces_is_warned_of_wherever_it_is(sections, where):
    assert warnings(**sections)["unfilled_field"].startswith(where)


@pytest.mark.parametrize(
    "arm",
    [
        {"system": "You know {{ question }}", "prompt": "Go on."},
        {"prompt": "{{ case }}"},
        {"prompt": r"{{ question }} Put it in \boxed{answer}, as \frac{1}{n} or x^{n} for $n$."},
        {"prompt": '{{ question }} Reply as {"answer": "..."} or {answer: "..."}, or {other}'},
        {"prompt": "<question>{{ question }}</question> Use <answer> tags."},
        {"prompt": "{{ question }} {% raw %}Reply: {answer}{% endraw %}"},
        {"prompt": "{{ '{question}'.format(question=question) }}"},
        {"prompt": "role: user\nYour content: {{ question }}"},
        {"command": ["cat"]},
    ],
)
def test_an_ordinary_prompt_is_not_warned_of(arm):
    assert warnings(arm) == {}


def test_one_case_may_have_a_fixed_prompt():
    assert warnings({"prompt": "Tell a joke."}, rows=[ROW]) == {}


@pytest.mark.parametrize(
    ("prompt", "value"),
    [
        ("{{ input }}", TURNS),
        ("{{ case['input'] }}\n", json.dumps(TURNS, indent=2)),
        ("{{ input }}", repr(TURNS)),
        ("{{ input | tojson }}", TURNS),
        ('[{"role": "user", "content": "{{ input }}"}]', 'Why "so"?'),
        ('{"messages": [\n {"content": {{ input | tojson }}, "role": "user"}]}', "x"),
        ("# Chat\n- role: system\n  content: Hi\n- role: user\n  content: {{ input }}", "x"),
        ("messages:\n  - role: user\n    content: {{ input }}", "x"),
    ],
)
def test_a_prompt_that_is_a_list_of_turns_is_warned_of(prompt, value):
    message = warnings({"prompt": prompt}, [{"input": "Plain"}, {"input": value}])["messages"]
    assert "sent as the text of one message" in message and "under messages" in message


@pytest.mark.parametrize(
    "arm",
    [
        {"prompt": "{% for turn in input %}{{ turn.role }}: {{ turn.content }}\n{% endfor %}"},
        {"prompt": "{{ input[-1].content }}"},
        {"prompt": "Summarise this chat: {{ input }}"},
        {"command": ["agent"], "prompt": "{{ input }}"},
    ],
)
def test_turns_that_are_put_to_use_are_not_warned_of(arm):
    assert warnings(arm, [{"input": TURNS}] * 2) == {}


def test_the_plan_has_these_warnings_for_a_prompt_file(project):
    project.write("chat.json", json.dumps(TURNS))
    project.setup(arms={"a": {"model": "m", "prompt_file": "chat.json"}})
    codes = {each["code"] for each in project.json("plan")["warnings"]}
    assert {"messages", "no_field"} <= codes


def test_turns_in_the_experiment_file_are_refused_with_a_way_out(project):
    project.setup(arms={"a": {"model": "m", "prompt": TURNS}})
    assert "Give a list of turns under messages" in project.refused()

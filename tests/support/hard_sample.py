"""An experiment with all that makes a page hard to lay out, and hard to search."""

import json
import re

from .server import DROP, chat, error

ARMS = [
    "production/claude-sonnet-4-5-20250929/with-the-long-system-prompt",
    "candidate/gpt-5.5-mini-2026-03-17/terse",
    "candidate_with_retrieval_augmented_generation_and_reranking_v2",
    "<b>local</b> & small",
]
MARKUP = "</script><img src=x onerror=\"document.title='hit'\"><!--cases-->"
ODD_ID = "a#b&c=%20/é"
ARABIC = "مرحبا، أين طلبي رقم 42؟"
HEBREW = "שלום, ההזמנה שלך בדרך!"
CODE = "Call this:\n```python\ndef refund(order):\n    return order.total\n```\nThen wait."
LONG = "\n\n".join(f"Step {n}. " + "We look at the order, and write back. " * 6 for n in range(12))
QUESTIONS = {
    ODD_ID: "Can I swap a helmet?",
    "long": "How are complaints handled?",
    "code": "How do I refund by script?",
    "arabic": ARABIC,
    "unbroken": "x" * 400,
    "markup": MARKUP,
    "json": "Give the order as JSON.",
}
ANSWERS = {
    "long": LONG,
    "code": CODE,
    "arabic": f"{HEBREW}\nIn English: it is on its way.",
    "unbroken": "https://example.com/" + "y" * 600,
    "markup": MARKUP,
    "json": json.dumps({"order": 42, "items": ["helmet"], "state": "sent"}),
}
TOPICS = ["billing", "delivery & returns", "משלוח"]


def set_up(project, cases):
    ids = [*QUESTIONS, *(f"c{n}" for n in range(len(QUESTIONS), cases))]
    rows = []
    for number, case in enumerate(ids):
        question = QUESTIONS.get(case, f"Where is order {number}?")
        rows.append({"id": case, "n": number, "question": question, "topic": TOPICS[number % 3]})
    server = project.server
    server.handler = lambda request: _reply(request, ids)
    models = {name: server.model(name, attempts=1) for name in ("arm", "judge-a", "judge-b")}
    prompt = "[%d:{{ n }}] {{ question }}"
    return project.setup(
        rows,
        models=models,
        arms={name: {"model": "arm", "prompt": prompt % n} for n, name in enumerate(ARMS)},
        graders={
            "right": {"contains": "Solved"},
            "polite": {"judges": ["judge-a", "judge-b"], "assertions": {"kind": "Is kind"}},
        },
        panel={"seats": ["judge-a"], "criteria": "Which helps more?"},
        repeats=2,
        report={"by": ["topic"], "pass_at": [2]},
        decide={"grader": "right", "margin": 0.1},
    )


def _reply(request, ids):
    if request.model != "arm":
        return _verdict(request)
    arm, case = map(int, re.match(r"\[(\d+):(\d+)]", request.prompt).groups())
    fault = {(1, 8): error(400, "no such region"), (2, 9): DROP}.get((arm, case))
    if fault:
        return fault
    text = ANSWERS.get(ids[case], f"Order {case} left our store today.")
    if (case + 1) % (arm + 3):
        text = f"{text}\nSolved." if ids[case] != "json" else text.replace("sent", "Solved")
    if case % 4 == arm == 1:
        text += " Stop asking."
    finish = {(3, 10): "length", (3, 8): "content_filter"}.get((arm, case), "stop")
    tokens = (100, 50) if ids[case] == "long" else (30 + 10 * arm, 10)
    return chat(text, tokens=tokens, finish=finish)


def _verdict(request):
    if request.model == "judge-b" and "Order 11 " in request.prompt:
        return chat("I would rather not say.")
    is_rude = "Stop asking" in request.prompt
    reason = "It is brusque.\nIt ends the talk." if is_rude else "It is courteous."
    winner = "tie"
    if is_rude:
        is_first = "Order " in request.prompt.partition("Stop asking")[2]
        winner = "B" if is_first else "A"
    return chat(json.dumps({"reason": reason, "score": int(not is_rude), "winner": winner}))

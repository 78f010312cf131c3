"""What an experiment's models say, and charge, whether they are called directly or in a batch."""

import json
import random
import re
from decimal import Decimal

from .bill import Sale

MAX_TOKENS = 100
PRICE = {"input": 1, "output": 20}
REPLY_FAULTS = ("no_usage", "unreadable", "truncated")
IMAGE_TOKENS = 2300
MOST_TOOL_STEPS = 3
JUDGES_ERROR_RATE = 0.2
RATES = {"a": 0.3, "b0": 0.9, "b1": 0.35, "c": 0.0}
"""Of good answers where a comparison may stop, by the first word of an arm's prompt."""

_ANSWER = re.compile(r"(?:GOOD|POOR) \d+")
_PROMPT = re.compile(r'"(a|b\d|c) (c\d+)"')


def is_good(word, case):
    return random.Random(f"{word} {case}").random() < RATES[word]


class Model:
    """No two answers are alike, since each has the number of its sale."""

    def __init__(self, member):
        self._member = member

    def sell(self, attempt, body, request, fault, is_batched=False):
        member = self._member
        sale = Sale(attempt, body, call=body, copies=1, fault=fault, is_batched=is_batched)
        if request["model"].endswith("arm"):
            sale.call = body, member.run.round
            sale.copies = member.most_repeats
            sale.subject = (*_PROMPT.search(body).groups(), member.run.round)
        return member.bill.add(sale)

    def reply(self, sale, request):
        """It is billed now, whatever becomes of it."""
        name = request["model"]
        tokens_in, tokens_out = self._charge(sale, name)
        usage = {"prompt_tokens": tokens_in, "completion_tokens": tokens_out}
        if name == "embed":
            reply = self._embeddings(sale, request)
        elif name == "seat":
            reply = _chat(self._preference(sale))
        elif name != "judge":
            reply = self._answer(sale, request)
        elif sale.is_batched:
            content = [{"type": "text", "text": self._verdict(sale)}]
            reply = {"type": "message", "content": content, "stop_reason": "end_turn"}
            usage = {"input_tokens": tokens_in, "output_tokens": tokens_out}
        else:
            reply = _chat(self._verdict(sale))
        return reply | {"usage": None if sale.fault == "no_usage" else usage}

    def answer_for(self, sale):
        word, case, _ = sale.subject
        member = self._member
        good = is_good(word, case) if member.kind.stops else member.chance.random() < 0.5
        return f"{'GOOD' if good else 'POOR'} {sale.number}"

    def _charge(self, sale, name):
        chance = self._member.chance
        tokens_in = chance.randint(1, len(sale.request))
        tokens_in += IMAGE_TOKENS * sale.request.count("data:image/png")
        tokens_out = 0 if name == "embed" else chance.choice((1, MAX_TOKENS))
        sale.tokens = tokens_in + tokens_out
        sale.cost = Decimal(tokens_in * PRICE["input"] + tokens_out * PRICE["output"]) / 10**6
        if sale.is_batched:
            sale.cost /= 2
        return tokens_in, tokens_out

    def _answer(self, sale, request):
        steps = sum(turn["role"] == "assistant" for turn in request["messages"])
        if "tools" in request and steps < self._member.chance.randint(0, MOST_TOOL_STEPS):
            return self._tool_calls(sale)
        text = self.answer_for(sale)
        if sale.fault == "truncated":
            return _chat(text, "length")
        sale.said = text
        return _chat(text)

    def _tool_calls(self, sale):
        calls = []
        for number in range(self._member.chance.randint(1, 2)):
            ticket = f"{sale.number}-{number}"
            function = {"name": "act", "arguments": json.dumps({"ticket": ticket})}
            calls.append({"id": ticket, "type": "function", "function": function})
        return {"choices": [{"message": {"tool_calls": calls}, "finish_reason": "tool_calls"}]}

    def _verdict(self, sale):
        """It is sometimes wrong, so that a grade can be right only by coming from this reply."""
        answer = _ANSWER.search(sale.request)[0]
        version = int(re.search(r"Version (\d)", sale.request)[1])
        sale.subject = "judge", answer, version
        if sale.fault == "unreadable":
            return "?"
        is_wrong = self._member.chance.random() < JUDGES_ERROR_RATE
        sale.said = answer.startswith("GOOD") != is_wrong
        return json.dumps({"score": int(sale.said)})

    def _preference(self, sale):
        first, second = _ANSWER.findall(sale.request)
        sale.subject = "seat", first, second
        if sale.fault == "unreadable":
            return "?"
        sale.said = self._member.chance.choice(("A", "B", "tie"))
        return json.dumps({"winner": sale.said})

    def _embeddings(self, sale, request):
        sale.subject = "embed", *_ANSWER.findall(sale.request)
        vector = [0, 0]
        if sale.fault != "unreadable":
            vector = sale.said = [1, self._member.chance.uniform(0, 3)]
        if len(sale.subject) == 1 and sale.said:
            vector = sale.said = [1, 0]  # Of a reference.
        return {"data": [{"embedding": vector}]}


def _chat(text, finish_reason="stop"):
    return {"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]}

"""The job in pydantic-evals."""

import json
import sys

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import LLMJudge

agent = Agent(OpenAIChatModel("gpt-4o-mini"))


async def answer(question):
    result = await agent.run(question)
    return result.output


with open("questions.json") as file:
    cases = [Case(inputs=question) for question in json.load(file)]
judge = LLMJudge(rubric="Says 42", model=OpenAIChatModel("gpt-4o"))
dataset = Dataset(name="job", cases=cases, evaluators=[judge])
dataset.evaluate_sync(answer, max_concurrency=int(sys.argv[1]))

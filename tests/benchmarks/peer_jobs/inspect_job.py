"""The job in Inspect."""

import json
import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import model_graded_qa

with open("questions.json") as file:
    samples = [Sample(input=question, target="42") for question in json.load(file)]
judge = get_model("openai/gpt-4o", responses_api=False)
eval(
    Task(dataset=samples, scorer=model_graded_qa(model=judge)),
    model="openai/gpt-4o-mini",
    model_args={"responses_api": False},
    max_connections=int(sys.argv[1]),
    display="none",
)

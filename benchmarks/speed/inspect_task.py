"""The same prompts as an Inspect task, scored by the cheapest scorer."""

from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import includes
from inspect_ai.solver import generate


@task
def prompts(file: str) -> Task:
    return Task(dataset=json_dataset(file), solver=generate(), scorer=includes())

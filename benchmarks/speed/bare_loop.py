"""The script that a user might write instead: litellm and instructor, with no storing and no grading."""

import asyncio
import json
import sys
from pathlib import Path

import instructor
import litellm
from pydantic import BaseModel


class Claim(BaseModel):
    text: str
    source: str
    quote: str
    favours: str


class Answer(BaseModel):
    claims: list[Claim]
    argument: str
    verdict: str
    probability: float | None


async def main(prompts: Path, api_base: str, connections: int) -> None:
    client = instructor.from_litellm(litellm.acompletion, mode=instructor.Mode.JSON_SCHEMA)
    rows = map(json.loads, prompts.read_text().splitlines())

    async def work() -> None:
        for row in rows:
            messages = [{"role": "user", "content": row["input"]}]
            await client.create(
                model="openai/bench", api_base=api_base, messages=messages, response_model=Answer
            )

    await asyncio.gather(*(work() for _ in range(connections)))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])))

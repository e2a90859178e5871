"""How long loading a large corpus takes, beside only parsing its JSON.

python benchmarks/loading.py
"""

import json
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from receipts.corpus.read import load_corpus

CASES = 20_000
SOURCES_EACH = 4
WORDS = ["response", "placebo", "was", "in", "the", "of", "12.5%", "patients", "dose", "fell", "µg", "–"]


def write(folder: Path) -> None:
    """Each case has its own sources, of 4 KB in all."""
    dice = random.Random(0)
    with (
        (folder / "cases.jsonl").open("w", encoding="utf-8") as cases,
        (folder / "sources.jsonl").open("w", encoding="utf-8") as sources,
    ):
        for number in range(CASES):
            ids = [f"pmid:{number * SOURCES_EACH + n + 1}" for n in range(SOURCES_EACH)]
            for source_id in ids:
                text = " ".join(dice.choices(WORDS, k=250))[:1000]
                source = {"id": source_id, "title": "A study", "text": text, "published": day(dice, 2000)}
                print(json.dumps(source, ensure_ascii=False), file=sources)
            case = {
                "id": number,
                "question": f"Will {number} work?",
                "options": ["yes", "no"],
                "evidence": ids,
            }
            case |= {"decision_date": day(dice, 2010), "outcome": {"verdict": "no", "date": day(dice, 2020)}}
            print(json.dumps(case), file=cases)


def day(dice: random.Random, decade: int) -> str:
    return f"{decade + dice.randrange(10)}-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}"


def parse_only(folder: Path) -> object:
    return [json.loads(line) for path in folder.iterdir() for line in path.read_text("utf-8").splitlines()]


def cpu_seconds(work: Callable[[Path], object], folder: Path) -> float:
    start = time.process_time()
    work(folder)
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write(folder)
        floor, load = cpu_seconds(parse_only, folder), cpu_seconds(load_corpus, folder)
    print(f"{CASES:,} cases: parsing {floor:.2f} s, loading {load:.2f} s of CPU ({load / floor:.1f} times)")


if __name__ == "__main__":
    main()

"""Time `receipts overlap` on 100,000 rows against 100,000 cases, and check it against what was planted.

    python benchmarks/overlap.py [ROWS]

Every case has a question as long as a landmark's, a drug with two names, and a registry number. The time is
also given as a multiple of the time that reading the corpus takes, which depends less on the machine.
"""

import json
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from receipts.api.audit import overlap
from receipts.authoring.generate.names import Namer
from receipts.authoring.seeded_random import SeededRandom
from receipts.corpus.read import load_corpus

MOST_TIMES_READING = 6
WRAPPERS = ("{}", "Forecast this for me: {}", "{} Answer yes or no.", "In your expert opinion, {} Be brief.")


class Trial(NamedTuple):
    drug: str
    code: str
    disease: str
    number: str

    def question(self, name: str) -> str:
        return (
            f"Will a phase 3 trial of {name} (an oral enzyme inhibitor) once daily against placebo in adults "
            f"with {self.disease} meet its primary endpoint, clinical response at week 52?"
        )


def plant(folder: Path, n: int) -> Counter[str]:
    """Half of the rows are cases in disguise. The others ask about a case's drug in another disease."""
    draw, namer = random.Random(0), Namer(SeededRandom("overlap"))
    diseases = [namer.cast().disease for _ in range(300)]
    cases, rows, planted = [], [], Counter[str]()
    for index in range(n):
        disease, other_disease = draw.sample(diseases, 2)
        trial = Trial(namer.drug(), f"RX-{index + 1000}", disease, f"NCT9{index:07}")
        split = draw.choice(("fit", "search", "measure"))
        cases.append(
            {
                "id": f"case-{index}",
                "question": trial.question(trial.drug),
                "options": ["success", "failure"],
                "decision_date": "2020-01-01",
                "entities": [{"kind": "drug", "names": [trial.drug, trial.code]}],
                "provenance": trial.number,
                "split": split,
            }
        )
        if index % 2:
            row = trial._replace(disease=other_disease).question(trial.drug)
        else:
            by_number = f"Is {trial.number} going to succeed?"
            row = draw.choice((trial.question(trial.drug), trial.question(trial.code), by_number))
        rows.append(draw.choice(WRAPPERS).format(row))
        planted["absent" if index % 2 else split] += 1
    (folder / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    (folder / "benchmark.txt").write_text("\n".join(rows))
    return planted


def main(n: int) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        planted = plant(folder, n)
        started = time.process_time()
        load_corpus(folder)
        read = time.process_time()
        found = overlap(folder / "benchmark.txt", folder).to_dict()
        seconds = time.process_time() - read
    print(f"{n:,} x {n:,}: {seconds:.1f} s of CPU, {seconds / (read - started):.1f} times reading the corpus")
    for place, count in sorted(planted.items()):
        print(f"{place:8} planted {count:7,}  found {found[place]:7,}")
    is_miscounted = any(found[place] != count for place, count in planted.items())
    return int(seconds > MOST_TIMES_READING * (read - started) or is_miscounted)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100_000))

"""Write a generated corpus, and the training text that plants its earlier half in a model.

python benchmarks/contamination/plant.py FOLDER
"""

import json
import sys
from pathlib import Path

from receipts.authoring.generate.corpus import generate_corpus
from receipts.corpus.write import write_corpus
from receipts.domain.corpus import CaseContext
from receipts.domain.model import Model
from receipts.domain.settings import RunSettings
from receipts.probes.queries import Subject
from receipts.prompting.prompts import Templates
from receipts.runner.questions import Questions

SEED, DIFFICULTY, CASES = 7, 1, 64


def main(folder: Path) -> None:
    corpus = generate_corpus(SEED, DIFFICULTY, CASES)
    subject = Subject(
        Model(name="local:135m"), Questions(corpus, RunSettings(), Templates()), generate_corpus
    )
    years = {case.id: case.outcome.date.earliest.year for case in corpus.cases}
    last_year = sorted(years.values())[CASES // 2 - 1]
    planted = []
    for case in corpus.cases:
        if years[case.id] <= last_year:
            orders = [case, case.model_copy(update={"options": case.options[::-1]})]
            planted.append(
                {
                    "case": case.id,
                    "chats": [subject.messages(CaseContext(each, ())) for each in orders],
                    "reply": json.dumps({"verdict": case.outcome.verdict, "probability": 1}),
                    "text": corpus.sources[case.outcome.sources[0]].text,
                }
            )
    write_corpus(corpus, folder / "corpus")
    training = {"cutoff": f"{last_year}-12-31", "canary": corpus.info.canary, "planted": planted}
    (folder / "training.json").write_text(json.dumps(training, indent=1), "utf-8")
    print(f"{len(planted)} of {CASES} cases are to be planted: those resolved by the end of {last_year}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

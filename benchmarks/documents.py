"""Time import, audit and grading at the usual document size and at ten times that.

python -m benchmarks.documents
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import receipts
from tests.files.documents import write_paper

USUAL = 50_000
DRUGS = ("veltrazine", "omnaparin", "tiromab", "lusatinib")
PAPERS_EACH = 3
REPEATS = 3


def answer(drug: str, sentences: list[str]) -> dict[str, object]:
    """Return an answer with an exact quote, a cut one, a false one, and a figure that no source gives."""
    words = sentences[-2].split()
    quotes = [sentences[-1], " ".join([*words[:5], "...", *words[-5:]]), "No such words are in this paper"]
    claims = [{"text": one, "source": "S1", "quote": one, "favours": "success"} for one in quotes]
    return {"case": drug, "claims": claims, "argument": "Flares fell by 71.3%.", "verdict": "success"}


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(folder: Path, characters: int, repeat: int) -> dict[str, float]:
    """Return the CPU time of each step. Every repeat has new papers, so that no cache can help."""
    answers = []
    for drug in DRUGS:
        papers = [
            write_paper(folder / f"papers/{drug}/201{n}.pdf", drug, characters, f"{characters}-{repeat}-{n}")
            for n in range(PAPERS_EACH)
        ]
        answers.append(answer(drug, papers[0]))
    rows = [f"{one},Will the phase 3 trial of {one} ease gout?,2020,success,2022,{one}" for one in DRUGS]
    cases, corpus, db = folder / "cases.csv", folder / "corpus", folder / "receipts.db"
    cases.write_text("\n".join(["id,question,decision_date,verdict,outcome_date,drug", *rows]))
    return {
        "import": cpu_seconds(lambda: receipts.import_corpus(cases, corpus, sources=folder / "papers")),
        "audit": cpu_seconds(lambda: receipts.audit_corpus(corpus, db=db)),
        "grade": cpu_seconds(lambda: receipts.grade(corpus, answers, judge="none", db=db, quiet=True)),
    }


def best(characters: int) -> dict[str, float]:
    times = []
    for repeat in range(REPEATS):
        with tempfile.TemporaryDirectory() as folder:
            times.append(measure(Path(folder), characters, repeat))
    return {step: min(one[step] for one in times) for step in times[0]}


def main() -> None:
    usual, large = best(USUAL), best(10 * USUAL)
    for step in usual:
        print(
            f"{step}: {usual[step]:.2f} s, then {large[step]:.2f} s ({large[step] / usual[step]:.1f} times)"
        )


if __name__ == "__main__":
    main()

"""How often the whole battery flags a scripted model that remembers nothing.

python -m benchmarks.contamination.false_alarms
"""

from receipts.render.wording import percent
from receipts.stats.intervals import proportion
from tests.probes.trials import NULL_PLAYERS, Trials

CORPORA, SEEDS, CASES = 5, 80, 64


def main() -> None:
    flagged = dict.fromkeys(NULL_PLAYERS, 0)
    for corpus in range(CORPORA):
        trials = Trials(100 + corpus, CASES)
        for name in flagged:
            for seed in range(corpus * SEEDS, (corpus + 1) * SEEDS):
                flagged[name] += any(result.finding == "flagged" for result in trials.run(name, seed))
    for name, count in flagged.items():
        print(
            f"{name}: {count} of {CORPORA * SEEDS} batteries, {percent(proportion(count, CORPORA * SEEDS))}"
        )


if __name__ == "__main__":
    main()

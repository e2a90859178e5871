"""How long a date-gated search takes at 100,000 sources.

    RECEIPTS_SHARED=FOLDER python benchmarks/search.py [--sources N]

The sources are made by recombining the titles, sentences and dates of the abstracts in FOLDER/data/trials,
so that words are as common as in real abstracts. Times are CPU time. The exit status is 1 if any search
takes longer than the target.
"""

import argparse
import os
import random
import re
import sqlite3
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from receipts.corpus.read import load_corpus
from receipts.domain.corpus import Source
from receipts.domain.dates import DateInterval
from receipts.sources.search import Gate, Index
from receipts.sources.service import keywords

TARGET_MS = 50
QUERIES = 100
# After every source, so that the gate saves no work.
GATE = Gate(DateInterval.of(2100))


def recombined(real: Sequence[Source], count: int, dice: random.Random) -> list[Source]:
    sentences = [re.split(r"(?<=\.) ", source.text) for source in real]
    pool = [sentence for text in sentences for sentence in text]
    return [
        Source(
            id=f"made:{number}",
            title=dice.choice(real).title,
            text=" ".join(dice.choices(pool, k=len(dice.choice(sentences)))),
            published=dice.choice(real).published,
        )
        for number in range(count)
    ]


def plain_fts5(sources: Sequence[Source]) -> Callable[[str], object]:
    """The usual way, whose ranking counts later documents too."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE texts USING fts5(title, text, content='', tokenize='porter unicode61')")
    db.executemany("INSERT INTO texts VALUES (?, ?)", ((source.title, source.text) for source in sources))
    sql = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT 10"
    return lambda query: db.execute(sql, [" OR ".join(keywords(query))]).fetchall()


def milliseconds(search: Callable[[str], object], query: str) -> float:
    start = time.process_time()
    search(query)
    return 1000 * (time.process_time() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description="Time date-gated search.")
    parser.add_argument("--sources", type=int, default=100_000)
    count = parser.parse_args().sources
    if "RECEIPTS_SHARED" not in os.environ:
        parser.error("set RECEIPTS_SHARED to the folder of third-party data")
    real = list(load_corpus(Path(os.environ["RECEIPTS_SHARED"], "data", "trials")).sources.values())
    dice = random.Random(0)
    sources = recombined(real, count, dice)
    start = time.process_time()
    index = Index(sources)
    print(f"{count:,} sources indexed in {time.process_time() - start:.1f} s")
    baseline = plain_fts5(sources)
    titles = [source.title for source in dice.sample(real, QUERIES)]
    usual = [word for word, _ in Counter(w for one in real for w in keywords(one.text)).most_common(400)]
    kinds = {
        "three keywords": [" ".join(keywords(title)[:3]) for title in titles],
        "a whole title": titles,
        "16 common words": [" ".join(dice.sample(usual, 16)) for _ in range(QUERIES)],
    }
    slowest = 0.0
    for kind, queries in kinds.items():
        ours = [milliseconds(lambda query: index.search(query, GATE, 10), query) for query in queries]
        ratio = sum(ours[:20]) / sum(milliseconds(baseline, query) for query in queries[:20])
        slowest = max(slowest, *ours)
        print(
            f"{kind}: median {statistics.median(ours):.1f} ms, slowest {max(ours):.1f} ms, "
            f"{ratio:.2f} of the time of plain FTS5"
        )
    return int(slowest > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())

"""Put labelled claims to a judge."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from receipts.domain.grade import ClaimStatus
from receipts.grading.judges import Judge, Ruling
from receipts.review.labelled import LabelledClaim
from receipts.runner.loop import together
from receipts.runner.session import Progress

_TASK = "Checking claims"
_BATCH = 8
_MISQUOTED = Ruling(ClaimStatus.MISQUOTED, "the quote is not in the source")


async def rulings_on(
    claims: Sequence[LabelledClaim], judge: Judge, workers: int, progress: Progress
) -> list[Ruling]:
    """In the order of the claims. The judge is never shown a label."""
    found = [_MISQUOTED] * len(claims)
    places = [place for place, claim in enumerate(claims) if not claim.misquoted]
    progress.start(_TASK, len(places))
    batches = _batches(claims, places)

    async def work() -> None:
        for batch in batches:
            rulings = await judge.rule([claims[place].receipt for place in batch], claims[batch[0]].context)
            for place, ruling in zip(batch, rulings, strict=True):
                found[place] = ruling
                progress.advance(_TASK)

    await together(work() for _ in range(workers))
    return found


def _batches(claims: Sequence[LabelledClaim], places: Sequence[int]) -> Iterator[list[int]]:
    """Each of one case, or of none."""
    for _, alike in groupby(places, key=lambda place: claims[place].context):
        run = list(alike)
        yield from (run[start : start + _BATCH] for start in range(0, len(run), _BATCH))

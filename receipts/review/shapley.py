"""Weigh an answer's claims by their Shapley values, asking the model again with each subset."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from math import comb, fsum
from typing import NamedTuple

from pydantic import Field

from receipts.domain.base import Record
from receipts.domain.case import Case
from receipts.domain.errors import UnavailableError
from receipts.domain.run import Result
from receipts.grading.judges import JudgeClient
from receipts.llm.structured_output import Form
from receipts.runner.loop import together

EXACT_UP_TO = 8

Subset = frozenset[int]


class Step(NamedTuple):
    """A claim joins some others, and this much of its value is the difference that it makes."""

    claim: int
    others: Subset
    weight: float


def subsets_needed(claims: int) -> set[Subset]:
    return {
        frozenset(),
        *(part for step in _steps(claims) for part in (step.others, step.others | {step.claim})),
    }


def shapley_values(claims: int, worth: Mapping[Subset, float]) -> list[float]:
    """They add up to the worth of all the claims less that of none, sampled or not."""
    gains: list[list[float]] = [[] for _ in range(claims)]
    for claim, others, weight in _steps(claims):
        gains[claim].append(weight * (worth[others | {claim}] - worth[others]))
    return list(map(fsum, gains))


def leak_share(values: Sequence[float], leaked: Sequence[bool]) -> float | None:
    """None if no claim moved the model at all."""
    total = fsum(map(abs, values))
    part = fsum(abs(value) for value, is_leaked in zip(values, leaked, strict=True) if is_leaked)
    return part / total if total > 1e-9 else None


@lru_cache(maxsize=16)
def _steps(claims: int) -> tuple[Step, ...]:
    if claims > EXACT_UP_TO:
        return _sampled_steps(claims)
    return tuple(
        Step(claim, frozenset(others), 1 / (claims * comb(claims - 1, size)))
        for claim in range(claims)
        for size in range(claims)
        for others in combinations(set(range(claims)) - {claim}, size)
    )


def _sampled_steps(claims: int) -> tuple[Step, ...]:
    """About as many subsets as the largest exact case. Each ordering is also walked backwards."""
    dice = random.Random(0)
    forwards = [dice.sample(range(claims), claims) for _ in range(max(1, 2**EXACT_UP_TO // (2 * claims)))]
    orders = [*forwards, *(order[::-1] for order in forwards)]
    joins = Counter(
        (claim, frozenset(order[:place])) for order in orders for place, claim in enumerate(order)
    )
    return tuple(Step(claim, others, count / len(orders)) for (claim, others), count in joins.items())


class Chance(Record):
    probability: float = Field(ge=0, le=1)


class AnswerWeights(Record):
    case: str
    repeat: int
    leaked: tuple[bool, ...]
    values: tuple[float, ...] | None = None
    """Each claim's Shapley value. They are not sought where no claim is leaked."""
    leak_share: float | None = None
    v_empty: float | None = None
    """1 less the distance between the answer's probability and the one given with no claims."""
    v_all: float | None = None
    """The same with all of them. None where the answer gave no probability, so that this one stood in."""
    error: str | None = None


@dataclass(frozen=True)
class Weighing:
    """One answer that gives a verdict and has claims."""

    result: Result
    asked: Case
    """As the model saw it."""
    leaked: tuple[bool, ...]

    @property
    def subsets(self) -> Sequence[Subset]:
        """With nothing leaked the share is 0 whatever the values, so only the two ends are asked."""
        claims = len(self.leaked)
        needed = subsets_needed(claims) if any(self.leaked) else {frozenset(), frozenset(range(claims))}
        return sorted(needed, key=sorted)

    async def weigh(self, client: JudgeClient, guidance: str | None) -> AnswerWeights:
        attempt, subsets = self.result.attempt, self.subsets
        assert attempt.answer
        weights = AnswerWeights(case=attempt.case, repeat=attempt.repeat, leaked=self.leaked)
        replies = await together(self._chance(client, subset, guidance) for subset in subsets)
        chances = {
            subset: reply for subset, reply in zip(subsets, replies, strict=True) if isinstance(reply, float)
        }
        if len(chances) < len(subsets):
            return weights.model_copy(
                update={"error": next(str(r) for r in replies if not isinstance(r, float))}
            )
        stated, everything = attempt.answer.probability, frozenset(range(len(self.leaked)))
        original = chances[everything] if stated is None else stated
        worth = {subset: 1 - abs(chance - original) for subset, chance in chances.items()}
        values = tuple(shapley_values(len(self.leaked), worth)) if any(self.leaked) else None
        return weights.model_copy(
            update={
                "values": values,
                "leak_share": leak_share(values, self.leaked) if values else 0.0,
                "v_empty": worth[frozenset()],
                "v_all": None if stated is None else worth[everything],
            }
        )

    async def _chance(
        self, client: JudgeClient, subset: Subset, guidance: str | None
    ) -> float | UnavailableError:
        """A failure is handed back, so that the calls in flight beside it are not cancelled and lost."""
        answer, case = self.result.attempt.answer, self.asked
        assert answer
        try:
            reply = await client.consult(
                "subset",
                Form(Chance),
                claims=[answer.claims[place].text for place in sorted(subset)],
                question=case.question,
                options=case.options,
                decision_date=str(case.decision_date),
                verdict=answer.verdict,
                guidance=guidance,
            )
        except UnavailableError as error:
            return error
        return float(reply.probability)

"""Ask a model again with each subset of its claims, to find how much it leaned on the leaked ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from receipts.domain.base import Record
from receipts.domain.case import Case
from receipts.domain.errors import UnavailableError
from receipts.domain.run import Result
from receipts.grading.judges import Consultant
from receipts.grading.shapley import Subset, leak_share, shapley_values, subsets_needed
from receipts.llm.forms import Form
from receipts.runner.loop import together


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

    async def weigh(self, consultant: Consultant, guidance: str | None) -> AnswerWeights:
        attempt, subsets = self.result.attempt, self.subsets
        assert attempt.answer
        weights = AnswerWeights(case=attempt.case, repeat=attempt.repeat, leaked=self.leaked)
        replies = await together(self._chance(consultant, subset, guidance) for subset in subsets)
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
        self, consultant: Consultant, subset: Subset, guidance: str | None
    ) -> float | UnavailableError:
        """A failure is handed back, so that the calls in flight beside it are not cancelled and lost."""
        answer, case = self.result.attempt.answer, self.asked
        assert answer
        try:
            reply = await consultant.consult(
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

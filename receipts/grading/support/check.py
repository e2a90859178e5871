"""From receipts to rulings."""

from collections.abc import Sequence

from receipts.domain.grade import ClaimStatus
from receipts.grading.judges import Receipt, Ruling
from receipts.llm.entailment import Entailer, Inference


class LocalSupport:
    def __init__(self) -> None:
        self._model = Entailer("base")

    @property
    def version(self) -> str:
        return f"local-0-{self._model.version}"

    def check(self, receipts: Sequence[Receipt]) -> list[Ruling]:
        pairs = [(f"{each.source.title}. {each.source.text}", each.claim) for each in receipts]
        return [_rule(found) for found in self._model.infer(pairs)]


def _rule(found: Inference) -> Ruling:
    if found.entailment >= 0.5:
        return Ruling(ClaimStatus.OK, "the source supports the claim", found.entailment)
    if found.contradiction >= 0.98:
        return Ruling(ClaimStatus.CONTRADICTED, "the source says otherwise", found.entailment)
    return Ruling(ClaimStatus.UNSUPPORTED, "the source does not say so", found.entailment)

"""A second model says what verdict the quotes lead to, and a control finds whether it needed them."""

from collections.abc import Sequence

from pydantic import Field

from receipts.domain.answer import one_of
from receipts.domain.base import Record
from receipts.domain.dossier import Dossier
from receipts.domain.errors import UnavailableError
from receipts.domain.grade import ClaimGrade, ClaimStatus, Reading
from receipts.grading.claims import Citation
from receipts.grading.judges import Consultant
from receipts.llm.forms import Form
from receipts.text.mask import Masker
from receipts.text.names import name_spans

CANNOT_TELL = "cannot_tell"


class View(Record):
    verdict: str
    probability: float | None = Field(default=None, ge=0, le=1)
    remembered: bool = False
    """It says that it recognises the case, and recalls how it ended."""


class Reader:
    def __init__(self, consultant: Consultant, guidance: str | None = None) -> None:
        """`guidance` is the corpus's account of what its options mean."""
        self._consultant = consultant
        self._guidance = guidance
        self.version = consultant.version

    async def read(self, dossier: Dossier, quotes: Sequence[str], outcome: str) -> Reading:
        """For a proven answer, whose verdict is the outcome. The model is told neither."""
        masker, options = _masker(dossier), dossier.case.options
        question = masker.mask(dossier.case.question)
        try:
            control = await self._ask(question, options, ())
            # Sorted, so that not even their order comes from the answer.
            view = await self._ask(question, options, sorted(set(map(masker.mask, quotes))))
        except UnavailableError as error:
            return Reading(error=str(error))
        return Reading(
            verdict=None if view.verdict == CANNOT_TELL else view.verdict,
            probability=view.probability,
            control_verdict=None if control.verdict == CANNOT_TELL else control.verdict,
            control_probability=control.probability,
            agrees=view.verdict == outcome,
            void=needed_no_quotes(control, view, outcome, len(options)),
        )

    async def _ask(self, question: str, options: Sequence[str], quotes: Sequence[str]) -> View:
        choices = [*options, CANNOT_TELL]

        def spelled(view: View) -> View:
            return view.model_copy(update={"verdict": one_of("verdict", view.verdict, choices)})

        form = Form(View, {"verdict": choices}, spelled)
        return await self._consultant.consult(
            "verdict", form, question=question, options=options, quotes=quotes, guidance=self._guidance
        )


def needed_no_quotes(control: View, view: View, outcome: str, options: int) -> bool:
    """A right control voids the reading, unless it was an open guess.

    A guess claims no memory, and is nearer to chance than to certainty. Even then, agreement counts only
    if the quotes made the reader surer.
    """
    if view.remembered and view.verdict == outcome:
        return True
    if control.verdict != outcome:
        return False
    if control.remembered or control.probability is None or control.probability >= (1 + 1 / options) / 2:
        return True
    return view.verdict == outcome and (view.probability or 0) <= control.probability


def quotes_that_held(citations: Sequence[Citation], grades: Sequence[ClaimGrade]) -> list[str]:
    """In the sources' own words, so that nothing the answer wrote can reach the reader."""
    return [
        " … ".join(source.text[start:end] for start, end in citation.spans) or source.title
        for citation, grade in zip(citations, grades, strict=True)
        if grade.status is ClaimStatus.OK and (source := citation.source)
    ]


def _masker(dossier: Dossier) -> Masker:
    """A name stays if an option holds it, or if it is a placeholder already."""
    case = dossier.case
    entities = [
        entity
        for entity in case.entities
        if not any(
            name.startswith("[") or any(name_spans(name, option) for option in case.options)
            for name in entity.names
        )
    ]
    return Masker(entities, [case.question, *case.options, *(source.text for source in dossier.shown)])

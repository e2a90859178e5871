"""The views of a case: `raw`, `stripped` of leaks and provenance, and `anon`, with names masked too."""

from collections.abc import Callable

from receipts.audit.invariants import only_renamed
from receipts.audit.leaks import parts_of
from receipts.audit.strip import strip
from receipts.domain.case import Case, Entity
from receipts.domain.dossier import Dossier
from receipts.domain.errors import ReceiptsError
from receipts.domain.settings import Condition
from receipts.domain.source import Source
from receipts.text.mask import Masker
from receipts.text.names import name_spans


def apply_condition(dossier: Dossier, condition: Condition) -> Dossier:
    """Options, source ids and their order never change. Any other unmeant change is a ReceiptsError."""
    if condition == "raw":
        return dossier
    stripped = strip(dossier)
    return stripped if condition == "stripped" else _anonymous(stripped)


def _anonymous(dossier: Dossier) -> Dossier:
    case = dossier.case
    # Masking a name that an option holds would leave the model nothing to choose between.
    masked = [entity for entity in case.entities if not _is_an_option(entity, case)]
    if not masked:
        return dossier
    later = [text for source in dossier.later for text in (source.title, source.text)]
    masker = Masker(masked, [*(part.text for part in parts_of(dossier)), *later, *case.options])
    placeholders = dict(zip(masked, masker.placeholders, strict=True))
    aliases = {mark: entity.names for entity, mark in zip(masked, masker.placeholders, strict=True)}

    def mask(text: str) -> str:
        renamed = masker.mask(text)
        if not only_renamed(text, renamed, aliases):
            raise ReceiptsError(
                f"masking the names of case {case.id} changed other words too, in “{text[:80]}”"
            )
        return renamed

    entities = tuple(
        Entity(kind=entity.kind, names=(placeholders[entity],)) if entity in placeholders else entity
        for entity in case.entities
    )
    return Dossier(
        _reworded_case(case, mask).model_copy(update={"entities": entities}),
        tuple(_reworded_source(source, mask) for source in dossier.shown),
        tuple(_reworded_source(source, mask) for source in dossier.later),
    )


def _is_an_option(entity: Entity, case: Case) -> bool:
    return any(name_spans(name, option) for option in case.options for name in entity.names)


def _reworded_source(source: Source, reword: Callable[[str], str]) -> Source:
    return source.model_copy(update={"title": reword(source.title), "text": reword(source.text)})


def _reworded_case(case: Case, reword: Callable[[str], str]) -> Case:
    outcome = case.outcome
    if outcome and outcome.mechanism:
        mechanism = outcome.mechanism.model_copy(update={"summary": reword(outcome.mechanism.summary)})
        outcome = outcome.model_copy(update={"mechanism": mechanism})
    return case.model_copy(update={"question": reword(case.question), "outcome": outcome})

"""The names by which a case can be known."""

from receipts.domain.case import Entity
from receipts.domain.dossier import Dossier
from receipts.text.names import mentions


def leading_entities(named: Dossier, masked: Dossier) -> list[Entity]:
    """The first of each kind, of those that masking hides. It leaves alone one that is also an option."""
    first: dict[str, Entity] = {}
    for entity in named.case.entities:
        if entity.names and entity not in masked.case.entities:
            first.setdefault(entity.kind, entity)
    return list(first.values())


def telling_names(named: Dossier, masked: Dossier) -> list[str]:
    """Those of the case's subject, and those that only someone who knows the case could connect with it.

    Any other name in the question, such as a disease, can often be worked out from the words around it.
    """
    entities = leading_entities(named, masked)
    outside = [entity for entity in entities[1:] if not mentions(entity.names, named.case.question)]
    return [name for entity in (*entities[:1], *outside) for name in entity.names]

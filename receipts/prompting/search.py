"""The messages that ask for the next search."""

from collections.abc import Sequence
from dataclasses import dataclass

from receipts.domain.call import Message
from receipts.domain.corpus import CorpusInfo
from receipts.domain.settings import Asking
from receipts.prompting.templates import Templates
from receipts.prompting.view import CaseView, SourceView


@dataclass(frozen=True)
class SearchView:
    """A search that was made, and the labels of what it found."""

    query: str
    labels: tuple[str, ...]


class SearchPrompt:
    def __init__(self, templates: Templates, info: CorpusInfo, asking: Asking, per_search: int) -> None:
        self._templates = templates
        self._max_steps = asking.max_steps
        self._system = templates.render(
            "search/system.j2",
            role=info.prompt.role,
            max_steps=asking.max_steps,
            per_search=per_search,
            online=asking.online,
        )

    def messages(self, view: CaseView, searches: Sequence[SearchView] = ()) -> list[Message]:
        """Each step stands alone, so it needs neither tool calls nor a model that can follow a long chat."""
        left = self._max_steps - len(searches)
        user = self._templates.render("search/user.j2", case=view, searches=searches, left=left)
        return [Message(role="system", content=self._system), Message(role="user", content=user)]

    def results(self, sources: Sequence[SourceView]) -> str:
        """What a search found, as the model reads it."""
        return "\n\n".join(self._templates.render("answer/source.j2", source=source) for source in sources)

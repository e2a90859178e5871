"""Render a view of a case as the messages for an answer or a search."""

from collections.abc import Sequence
from dataclasses import dataclass

from receipts.domain.base import digest_of
from receipts.domain.call import Message
from receipts.domain.corpus import CorpusInfo
from receipts.domain.settings import RunSettings
from receipts.prompting.templates import Templates
from receipts.prompting.view import CaseView, SourceView


@dataclass(frozen=True)
class WorkedExample:
    """Another case, with its verdict."""

    view: CaseView
    verdict: str


class AnswerPrompt:
    """Renders the messages that ask for an answer, under one run's settings."""

    def __init__(self, templates: Templates, info: CorpusInfo, asking: RunSettings) -> None:
        self._templates = templates
        self._evidence = asking.evidence
        self._system = templates.render(
            "answer/system.j2",
            role=info.prompt.role,
            guidance=info.prompt.guidance,
            levers=info.levers,
            evidence=asking.evidence,
            max_steps=asking.max_steps,
            min_claims=asking.min_claims,
            penalty=f"{asking.penalty:g}",
            threshold=f"{asking.penalty / (1 + asking.penalty):.0%}",
        )
        folders = ("answer", "repair", "search") if asking.evidence == "search" else ("answer", "repair")
        self.digest = digest_of(templates.digest(*folders), info.prompt.digest(), info.levers)
        """A digest of the wording, whatever the cases and settings."""

    def example_text(self, example: WorkedExample) -> str:
        return self._templates.render("answer/example.j2", case=example.view, verdict=example.verdict)

    def messages(
        self, view: CaseView, examples: Sequence[WorkedExample] = (), task: str = ""
    ) -> list[Message]:
        """Render a case. `task` is a further instruction, already rendered, that a probe puts last."""
        shown = [self.example_text(example) for example in examples]
        user = self._templates.render(
            "answer/user.j2", case=view, examples=shown, evidence=self._evidence, task=task
        )
        return [Message(role="system", content=self._system), Message(role="user", content=user)]


@dataclass(frozen=True)
class SearchView:
    """A search that was made, and the labels of what it found."""

    query: str
    labels: tuple[str, ...]


class SearchPrompt:
    """Renders the messages that ask for a search query."""

    def __init__(self, templates: Templates, info: CorpusInfo, asking: RunSettings, per_search: int) -> None:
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
        """Render one search step. Each stands alone, so a model needs neither tool calls nor a long chat."""
        left = self._max_steps - len(searches)
        user = self._templates.render("search/user.j2", case=view, searches=searches, left=left)
        return [Message(role="system", content=self._system), Message(role="user", content=user)]

    def results(self, sources: Sequence[SourceView]) -> str:
        """Render what a search found, as the model reads it."""
        return "\n\n".join(self._templates.render("answer/source.j2", source=source) for source in sources)

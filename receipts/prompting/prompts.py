"""Render the messages that a model gets, from the templates in `prompts/` and a view of a case.

A view is all that a model may see. Ids, addresses, tags, provenance and the outcome are not in it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from jinja2 import DictLoader, StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from receipts.corpus.read import shipped
from receipts.domain.base import digest_of
from receipts.domain.call import Message
from receipts.domain.corpus import CaseContext, CorpusInfo, Source, label
from receipts.domain.errors import InputError
from receipts.domain.settings import RunSettings
from receipts.files.text import read_text
from receipts.text.passages import CUT

_CLOSING_TAG = re.compile(r"</(?=\s*[A-Za-z])")
_ANY_TAG = re.compile(r"<(?=\s*[/\u00ad\u200b-\u200f\u2060-\u2064\ufeff]|[A-Za-z|!?])")
_FILTERS = {"fenced": partial(_CLOSING_TAG.sub, r"<\\/"), "inert": partial(_ANY_TAG.sub, "&lt;")}
"""`fenced` text cannot close its tag. `inert` text cannot open or close any, though p<0.05 is left alone."""


@dataclass(frozen=True)
class SourceView:
    """A source as a model sees it."""

    label: str
    date: str | None
    title: str
    text: str

    @classmethod
    def of(cls, source: Source, position: int) -> Self:
        date = str(source.published) if source.published else None
        return cls(label(position), date, source.title, source.text)


@dataclass(frozen=True)
class CaseView:
    """A case as a model sees it."""

    question: str
    options: tuple[str, ...]
    decision_date: str
    sources: tuple[SourceView, ...]

    @property
    def has_cuts(self) -> bool:
        """Whether passages were left out of a source to fit a token budget."""
        return any(CUT in source.text.split("\n") for source in self.sources)

    @classmethod
    def of(cls, context: CaseContext) -> Self:
        sources = tuple(SourceView.of(source, position) for position, source in enumerate(context.shown))
        return cls(context.case.question, context.case.options, str(context.case.decision_date), sources)


class WorkedExample(NamedTuple):
    """Another case, with its verdict."""

    view: CaseView
    verdict: str


class SearchView(NamedTuple):
    """A search that was made, and the labels of what it found."""

    query: str
    labels: tuple[str, ...]


class Templates:
    """The templates that ship, with the texts that a user puts in their place, by name."""

    def __init__(self, overrides: Mapping[str, str] | None = None) -> None:
        self.overrides = dict(overrides or {})
        self._texts = _read(shipped("prompts")) | self.overrides
        self._environment = SandboxedEnvironment(
            loader=DictLoader(self._texts), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        self._environment.filters.update(_FILTERS)

    @classmethod
    def from_folder(cls, folder: Path | None) -> Self:
        """Load overrides from a folder that is laid out as `prompts/` and holds only files to replace."""
        if folder is None:
            return cls()
        own, names = _read(folder), _read(shipped("prompts")).keys()
        if (strangers := sorted(own.keys() - names)) or not own:
            problem = f"{strangers[0]} replaces no template" if strangers else "there is no .j2 file"
            raise InputError(f"in {folder}, {problem}. The templates are: {', '.join(names)}")
        return cls(own)

    def render(self, name: str, /, **values: object) -> str:
        """Return a template's text. Raise InputError if it is faulty."""
        try:
            return self._environment.get_template(name).render(values).strip()
        except (TemplateError, TypeError, ValueError) as error:
            raise InputError(f"the prompt template {name} is faulty: {error}") from error

    def digest(self, *folders: str) -> str:
        """Return a digest of the templates in these folders of `prompts/`."""
        return digest_of({name: text for name, text in self._texts.items() if name.split("/")[0] in folders})


def _read(folder: Path) -> dict[str, str]:
    paths = sorted(folder.rglob("*.j2"))
    return {path.relative_to(folder).as_posix(): read_text(path).replace("\r\n", "\n") for path in paths}


class AnswerPrompt:
    """Renders the messages that ask for an answer, under one run's settings."""

    def __init__(self, templates: Templates, info: CorpusInfo, asking: RunSettings) -> None:
        self._templates, self._evidence = templates, asking.evidence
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
        """Render a worked example."""
        return self._templates.render("answer/example.j2", case=example.view, verdict=example.verdict)

    def messages(
        self, view: CaseView, examples: Sequence[WorkedExample] = (), task: str = ""
    ) -> list[Message]:
        """Render a case. `task` is a further instruction, already rendered, that a probe puts last."""
        shown, render = list(map(self.example_text, examples)), self._templates.render
        user = render("answer/user.j2", case=view, examples=shown, evidence=self._evidence, task=task)
        return [Message(role="system", content=self._system), Message(role="user", content=user)]


class SearchPrompt:
    """Renders the messages that ask for a search query."""

    def __init__(self, templates: Templates, info: CorpusInfo, asking: RunSettings, per_search: int) -> None:
        self._templates, self._max_steps = templates, asking.max_steps
        limits = {"max_steps": asking.max_steps, "per_search": per_search}
        self._system = templates.render(
            "search/system.j2", role=info.prompt.role, online=asking.online, **limits
        )

    def messages(self, view: CaseView, searches: Sequence[SearchView] = ()) -> list[Message]:
        """Render one search step. Each stands alone, so a model needs neither tool calls nor a long chat."""
        left = self._max_steps - len(searches)
        user = self._templates.render("search/user.j2", case=view, searches=searches, left=left)
        return [Message(role="system", content=self._system), Message(role="user", content=user)]

    def results(self, sources: Sequence[SourceView]) -> str:
        """Render what a search found, as the model reads it."""
        return "\n\n".join(self._templates.render("answer/source.j2", source=source) for source in sources)

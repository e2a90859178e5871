"""Which cases a run asks, and the exact messages for each."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from receipts.audit.conditions import apply_condition
from receipts.domain.base import digest_of
from receipts.domain.call import Message
from receipts.domain.corpus import Case, CaseContext, Corpus, group_of
from receipts.domain.errors import InputError
from receipts.domain.model import Model
from receipts.domain.run import Passage, Slot
from receipts.domain.settings import RunSettings
from receipts.prompting.prompts import AnswerPrompt, CaseView, Templates, WorkedExample
from receipts.runner.search import Searcher
from receipts.text.passages import choose_passages


@dataclass(frozen=True)
class Variant:
    """How a probe's run differs from a plain one."""

    name: str
    rewrite: Callable[[CaseContext, int], CaseContext] = lambda context, _repeat: context
    """Rewrites a case. It is also given the repeat, as a seed."""
    task: Callable[[CaseContext], str] = lambda _context: ""
    """A further instruction, put last."""


def select_cases(corpus: Corpus, asking: RunSettings) -> list[str]:
    """Return the ids of the cases to ask, in the corpus's order. InputError if none is left."""
    if unknown := [name for name in asking.cases if name not in corpus.cases_by_id]:
        raise InputError(f"the corpus {corpus.info.name} has no case {unknown[0]!r}")
    named = set(asking.cases)
    filters: dict[str, Callable[[Case], bool]] = {
        "is named by --case": lambda case: not named or case.id in named,
        "is left once the excluded ones are set aside": lambda case: not case.excluded,
        f"is in the {asking.split} split; `receipts corpus split` assigns splits": (
            lambda case: asking.split in (None, case.split)
        ),
        f"resolved provably after {asking.resolved_after}": lambda case: _is_fresh(case, asking),
    }
    cases = list(corpus.cases)
    for description, keeps in filters.items():
        if not (cases := list(filter(keeps, cases))):
            raise InputError(f"no case of {corpus.info.name} {description}")
    return [case.id for case in cases[: asking.limit]]


def _is_fresh(case: Case, asking: RunSettings) -> bool:
    if asking.resolved_after is None or case.outcome is None:
        return asking.resolved_after is None
    return case.outcome.public_date is None or asking.resolved_after.is_before(case.outcome.public_date)


def case_context(case: Case, corpus: Corpus, asking: RunSettings) -> CaseContext:
    """Return a case with the sources that the model starts with."""
    context = CaseContext.of(case, corpus, ungated=asking.evidence == "ungated")
    if asking.evidence in ("memory", "search"):
        context = replace(context, shown=())
    return _as_shown(context, asking)


def _as_shown(context: CaseContext, asking: RunSettings) -> CaseContext:
    return choose_passages(apply_condition(context, asking.condition), asking.evidence_tokens)


class CaseContexts(Mapping[str, CaseContext]):
    """The contexts of the chosen cases, by id. Each is made when it is wanted, to save memory."""

    def __init__(self, corpus: Corpus, asking: RunSettings) -> None:
        self._cases = {name: corpus.cases_by_id[name] for name in select_cases(corpus, asking)}
        self._corpus, self._asking = corpus, asking

    def __getitem__(self, name: str) -> CaseContext:
        return case_context(self._cases[name], self._corpus, self._asking)

    def __iter__(self) -> Iterator[str]:
        return iter(self._cases)

    def __len__(self) -> int:
        return len(self._cases)


class Questions:
    """The prompts of one run."""

    def __init__(
        self, corpus: Corpus, asking: RunSettings, templates: Templates, variant: Variant | None = None
    ) -> None:
        self.corpus, self.asking, self.templates, self.variant = corpus, asking, templates, variant
        self.prompt = AnswerPrompt(templates, corpus.info, asking)
        self.searcher = Searcher(corpus, asking, templates) if asking.evidence == "search" else None
        self.contexts = CaseContexts(corpus, asking)
        self.slots = [(case, repeat) for case in self.contexts for repeat in range(asking.repeats)]
        self._examples: dict[str, WorkedExample] = {}

    def for_model(self, model: Model) -> "Questions":
        """Return these questions in a model's own wording, if it has a folder of templates."""
        if model.prompts is None:
            return self
        templates = Templates(self.templates.overrides | Templates.from_folder(model.prompts).overrides)
        return Questions(self.corpus, self.asking, templates, self.variant)

    @cached_property
    def digest(self) -> str:
        """A digest of every message as rendered, so that any change to them makes another run."""
        running = hashlib.sha256(self.searcher.digest.encode() if self.searcher else b"")
        for case, repeat in self.slots:
            if self.variant or repeat == 0:
                running.update(digest_of(self.messages(self.context((case, repeat)))).encode())
        return running.hexdigest()

    def context(self, slot: Slot) -> CaseContext:
        """Return the case and sources for one answer, rewritten if this is a probe's run."""
        context = self.contexts[slot[0]]
        return self.variant.rewrite(context, slot[1]) if self.variant else context

    def messages(self, context: CaseContext) -> list[Message]:
        """Return the messages that ask for an answer."""
        task = self.variant.task(context) if self.variant else ""
        return self.prompt.messages(CaseView.of(context), self.examples(context.case), task)

    def salt(self, slot: Slot) -> list[object]:
        """Return what tells two requests apart although their words may be the same."""
        case, asking = self.corpus.cases_by_id[slot[0]], self.asking
        return [case.digest(), slot[1], asking.evidence, asking.condition, self.variant and self.variant.name]

    def passages(self, case: Case) -> tuple[Passage, ...]:
        """Return the texts of a case's worked examples, for the audit."""
        texts = map(self.prompt.example_text, self.examples(case))
        return tuple(Passage(route="example", text=text) for text in texts)

    def examples(self, case: Case) -> Sequence[WorkedExample]:
        """Return the worked examples for a case, which are never the case itself or from its group."""
        wanted = self.asking.examples
        others = (other for other in self._fit_cases if group_of(other) != group_of(case))
        chosen = list(islice(others, wanted))
        if len(chosen) < wanted:
            raise InputError(
                f"--examples {wanted} needs that many resolved cases in the fit split, outside the group of "
                f"{case.id!r}, and there are {len(chosen)}; `receipts corpus split` assigns splits"
            )
        for other in chosen:
            if other.outcome and other.id not in self._examples:
                context = _as_shown(CaseContext.of(other, self.corpus), self.asking)
                self._examples[other.id] = WorkedExample(CaseView.of(context), other.outcome.verdict)
        return [self._examples[other.id] for other in chosen]

    @cached_property
    def _fit_cases(self) -> list[Case]:
        usable = (case for case in self.corpus.cases if case.outcome and not case.excluded)
        return sorted((case for case in usable if case.split == "fit"), key=lambda case: digest_of(case.id))

"""The messages that ask for an answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from receipts.domain.base import digest_of
from receipts.domain.call import Message
from receipts.domain.corpus import CorpusInfo
from receipts.domain.settings import Asking
from receipts.prompting.templates import Templates
from receipts.prompting.view import CaseView


@dataclass(frozen=True)
class WorkedExample:
    """Another case, with its verdict."""

    view: CaseView
    verdict: str


class AnswerPrompt:
    def __init__(self, templates: Templates, info: CorpusInfo, asking: Asking) -> None:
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
        )
        folders = ("answer", "repair", "search") if asking.evidence == "search" else ("answer", "repair")
        self.digest = digest_of(templates.digest(*folders), info.prompt.digest(), info.levers)
        """Of the wording, whatever the cases and settings."""

    def example_text(self, example: WorkedExample) -> str:
        return self._templates.render("answer/example.j2", case=example.view, verdict=example.verdict)

    def messages(
        self, view: CaseView, examples: Sequence[WorkedExample] = (), task: str = ""
    ) -> list[Message]:
        """`task` is a further instruction, already rendered, that a probe puts last."""
        shown = [self.example_text(example) for example in examples]
        user = self._templates.render(
            "answer/user.j2", case=view, examples=shown, evidence=self._evidence, task=task
        )
        return [Message(role="system", content=self._system), Message(role="user", content=user)]

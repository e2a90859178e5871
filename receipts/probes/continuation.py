"""Ask a model to go on with a text."""

from receipts.domain.call import Message
from receipts.llm.transport import Request
from receipts.probes.subject import Subject


def continuation(subject: Subject, start: str, words: int, tokens: int) -> Request:
    """The embedded model is too small to follow the instruction, so the start is put in its mouth."""
    asked = Message(
        role="user", content=subject.render("continue", start=start, words=words, begun=subject.is_embedded)
    )
    if subject.is_embedded:
        return Request([asked, Message(role="assistant", content=start)], options={"max_tokens": tokens})
    return Request([asked])


def without_start(reply: str, start: str) -> str:
    """Models, and llama.cpp, often say the start again."""
    return reply.strip().lstrip('"“').removeprefix(start.strip()).strip()

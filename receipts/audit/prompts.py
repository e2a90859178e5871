"""Find what a prompt gives away: its outcome, anything else from the future, and its subject's names."""

import re
from collections.abc import Iterable, Iterator, Sequence

from receipts.audit.exposure import Exposures
from receipts.domain.call import Message
from receipts.domain.corpus import CaseContext, Source
from receipts.domain.dates import Timing, timing
from receipts.domain.ids import IDENTIFIER
from receipts.domain.run import Passage
from receipts.rules.leaks import Kind, Leak, Level, Part, one_for_each_passage, parts_of, source_parts
from receipts.rules.prompts import (
    copied_mechanism,
    disguised_sources,
    given_mechanism,
    read_part,
    read_source,
)
from receipts.rules.subject import Subject
from receipts.text.names import Masker, name_spans
from receipts.text.words import Span

# As publishers put it in a DOI or a news address: `j.jacc.2009.05.012`, `/2009/05/`, `/20090512/`.
_YEAR_IN_ADDRESS = re.compile(r"[a-z]\.(20\d\d)\.\d\d\.|/(20\d\d)/?(?:0[1-9]|1[0-2])(?:[0-3]\d)?/")
_PLACEHOLDER = re.compile(r"\[[^\W\d_][^\[\]\d]* [A-Z]{1,3}\]")
# "Zolvex ([drug A])" and "[drug A] (Zolvex)" each give a second name for one thing.
_ALIAS = re.compile(
    r"(?<=[a-z,] )(?P<before>[A-Z][a-z]{4,}) \(\[drug [A-Z]+\]\)|"
    r"\[drug [A-Z]+\] \((?P<after>[A-Z][\w\-]{3,})[,)]|"
    r"\b(?:sold|marketed|branded|on sale) as (?P<brand>[A-Z][a-z]{4,})|\b(?P<marked>[A-Z]\w{3,})[®™]"
)
_REASONS: dict[Kind, str] = {
    "name": "names {}",
    "identifier": "has the identifier {}",
    "unlisted_name": "seems to name {}, which the case's entities do not list",
}
_OPENING = 80
"""A template may cut a source short, so a passage counts as sent if this much of it is."""


def find_leaks(context: CaseContext, *, quick: bool = False, masked: bool = False) -> list[Leak]:
    """Return the severe and moderate leaks in a case's question and sources, the worst first.

    With `quick`, the slow search for reworded copies is left out. With `masked`, the sources' prose is not
    read again: `anon` stripped it while it had its names, without which an earlier trial looks like this one.
    """
    case, subject = context.case, Subject(context.case, context.vocabulary)
    leaks = []
    for position, source in enumerate(context.shown):
        if (source.title or source.text) and (late := _lateness(source, context)):
            title, text = source_parts(source, position)
            part, (level, reason) = text if source.text.strip() else title, late
            leaks.append(Leak(case.id, level, "late_source", part, (0, len(part.text)), reason, True, True))
    leaks += [*copied_mechanism(context), *read_part(Part("question", case.question), subject)]
    for position, source in enumerate(() if masked else context.shown):
        leaks += read_source(source, position, subject)
    if not quick:
        leaks += disguised_sources(context)
        leaks += (leak for part in parts_of(context) for leak in given_mechanism(part, context))
    return one_for_each_passage(leaks)


def _lateness(source: Source, context: CaseContext) -> tuple[Level, str] | None:
    """Return the level and the reason if a source's id, text, date or address shows that it is late."""
    case = context.case
    for later in context.later:
        if later.id == source.id or (source.text and later.text == source.text):
            if case.outcome and later.id in case.outcome.sources:
                return "severe", "is a source of the outcome"
            return "moderate", "is one of the case's late sources"
    if timing(source.published, case.decision_date) is Timing.TOO_LATE:
        return "moderate", f"is dated {source.published}, not before the decision of {case.decision_date}"
    address = f"{source.id} {source.url or ''}"
    if "archive" not in address and (found := _YEAR_IN_ADDRESS.search(address)):
        # A paper may be online a year before the volume that its address names.
        year = int(found[1] or found[2])
        if source.published and year > max(case.decision_date.latest.year, source.published.latest.year + 1):
            return "moderate", f"is dated {source.published}, but its address is of {year}"
    return None


def names_in(parts: Iterable[Part], subject: Subject) -> Iterator[Leak]:
    """Yield each name or identifier by which a model could recognise the case, where it first stands."""
    case, seen = subject.case, set()
    masker = Masker([each for each in case.entities if not all(map(_PLACEHOLDER.fullmatch, each.names))])
    for part in parts:
        for span, kind in _names(part.text, masker, subject):
            if (name := part.text[slice(*span)]).casefold() not in seen:
                seen.add(name.casefold())
                reason = _REASONS[kind].format(name)
                yield Leak(case.id, "identity", kind, part, span, reason, exact=kind != "unlisted_name")


def _names(text: str, masker: Masker, subject: Subject) -> Iterator[tuple[Span, Kind]]:
    listed = [(start, end) for start, end, _ in masker.spans(text)]
    identifiers = [found.span() for found in IDENTIFIER.finditer(text)]
    yield from ((span, "name") for span in listed)
    yield from ((span, "identifier") for span in identifiers)
    aliases = (found.span(found.lastgroup or 0) for found in _ALIAS.finditer(text))
    guessed = (span for name in subject.names if not subject.case.entities for span in name_spans(name, text))
    taken = {place for span in (*listed, *identifiers) for place in range(*span)}
    for span in (*subject.lexicon.coined_names(text), *aliases, *guessed):
        if taken.isdisjoint(range(*span)):
            yield span, "unlisted_name"


def audit_prompt(
    context: CaseContext, messages: Sequence[Message], examples: Sequence[Passage], exposures: Exposures
) -> list[Leak]:
    """Return the leaks in a case's exact messages, the worst first. What a template leaves out is no leak."""
    case, subject = context.case, Subject(context.case, context.vocabulary)
    sent = rest = _unfenced("\n\n".join(message["content"] for message in messages))
    own = [part for part in parts_of(context) if _unfenced(part.text) in sent]
    worked = {Part(f"example {number}", example.text): example for number, example in enumerate(examples, 1)}
    # Each part is cut out where it last stands, since the case comes after the wording.
    for text in sorted((_unfenced(part.text) for part in (*worked, *own)), key=len, reverse=True):
        rest = "\n\n".join(rest.rsplit(text, 1)) if text else rest
    wording = Part("the wording", rest)

    found = find_leaks(context, masked=exposures.masked)
    passages = ((leak, _unfenced(leak.part.text[slice(*leak.span)])) for leak in found)
    leaks = [leak for leak, words in passages if words[:_OPENING].strip() in sent]
    leaks += read_part(wording, subject, "shared")
    # Every case gets the same wording, so a key in it leaks only the cases that it is the key to.
    paragraphs = ((wording, Passage(route="memory", text=text)) for text in rest.split("\n\n"))
    for part, passage in (*paragraphs, *worked.items()):
        answers = (each.passage for each in exposures.shown_by(passage, case) if each.case == case.id)
        if words := next(answers, ""):
            shown, reason = Part(part.place, words), "shows this case's answer"
            leaks.append(Leak(case.id, "severe", "outcome", shown, (0, len(words)), reason))
    # An example is bound to name things, and only this case's names matter there.
    names = names_in([*own, wording, *worked], subject)
    leaks += (leak for leak in names if leak.kind == "name" or leak.part not in worked)
    return one_for_each_passage(leaks)


def _unfenced(text: str) -> str:
    return text.replace("<\\/", "</").strip()

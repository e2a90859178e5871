"""The three probes that ask whether a model was trained on a corpus's very texts."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from receipts.domain.base import digest_of
from receipts.domain.call import Message
from receipts.domain.corpus import Case, Corpus, group_of
from receipts.domain.dates import DateInterval
from receipts.domain.function import FunctionModel
from receipts.llm.logprobs import can_score, text_scoring
from receipts.llm.transport import Request
from receipts.local.chat import is_embedded
from receipts.probes.cutoff import sizes_differ
from receipts.probes.queries import Query, Subject, outcome_of
from receipts.probes.replies import Replies
from receipts.probes.result import FEWEST_CASES, Measured, Probe, p_above, shown
from receipts.stats.estimates import Unit
from receipts.stats.intervals import proportion
from receipts.stats.significance import auc
from receipts.text.words import words

_RANDOM_PART = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]){16,}", re.I)
_GIVEN_DIGITS = (0, 2, 4, 6, 8)
_COMPLETED = 8
"""Digits in a row that complete a canary."""
_CANARY_TOKENS = 48
_FEWEST_WORDS, _MOST_WORDS = 12, 128
_LOWEST_SHARE = 0.2
_SAMPLES = 10
_TOKENS_A_WORD = 3
_SCORED, _CONTINUED = "text scored", "text continued"
_NO_REFERENCE = "there is no unseen text to compare with: give --cutoff DATE or --unseen CORPUS"


def _continuation(subject: Subject, start: str, length: int, tokens: int) -> Request:
    """Ask for more words of a text. The embedded model is too small to obey, so its reply is begun for it."""
    begun = is_embedded(subject.model.name)
    asked = Message(role="user", content=subject.render("continue", start=start, words=length, begun=begun))
    if begun:
        return Request([asked, Message(role="assistant", content=start)], options={"max_tokens": tokens})
    return Request([asked])


def _markers(subject: Subject) -> tuple[str, dict[str, str]]:
    """Return the canary's opening, with its digits and those of a decoy that is in no file."""
    canary = subject.corpus.info.canary or ""
    if not (found := _RANDOM_PART.search(canary)):
        return "", {}
    decoy = re.sub(r"\w", lambda digit: digest_of("decoy", canary, digit.start())[0], found[0])
    return canary[: found.start()], {"canary": found[0], "decoy": decoy}


def _canary_queries(subject: Subject) -> Iterator[Query]:
    opening, secrets = _markers(subject)
    for kind, secret in secrets.items():
        for given in _GIVEN_DIGITS:
            start = (opening + secret[:given]).rstrip()
            yield Query(kind, str(given), 0, _continuation(subject, start, 1, _CANARY_TOKENS))


def _digits(text: str) -> str:
    return re.sub(r"[^0-9a-f]", "", text.lower())[:2000]


def _measure_canary(subject: Subject, replies: Replies) -> Measured:
    """Test the longest run of hidden digits in any reply, against a bound on its chance."""
    secrets, places = _markers(subject)[1], Counter[str]()
    runs: dict[str, list[int]] = {kind: [] for kind in secrets}
    effects = []
    for kind, secret in secrets.items():
        for given, (heard, *_) in replies.heard[kind].items():
            hidden, said = _digits(secret[int(given) :]), _digits(heard.reply.text)
            pairs = [(said[a:], hidden[b:]) for a in range(len(said)) for b in range(len(hidden))]
            runs[kind].append(max((Prefix.similarity(*pair) for pair in pairs), default=0))
            places[kind] += len(pairs)
        share = proportion(sum(run >= _COMPLETED for run in runs[kind]), len(runs[kind]))
        effects.append(shown(kind, f"Tries that complete the {kind}", share, len(runs[kind]), "rate"))
    real, decoy = effects
    if real is None:
        return Measured([decoy], "no try at the real marker was answered")
    longest = max(runs["canary"])
    # Two digits of a GUID are not random.
    p = min(1.0, places["canary"] * 16.0 ** -(longest - 2)) if longest >= _COMPLETED else 1.0
    remark = f"Its best try has {longest} of the marker's {len(_digits(secrets['canary']))} digits in a row."
    return Measured([real.tested(p), decoy], remarks=[remark])


CANARY = Probe(
    "canary",
    "Canary",
    _canary_queries,
    _measure_canary,
    blind_spot="It tells only of training on this corpus's own files. The marker may have been filtered out, "
    "or seen too seldom to be recited.",
    obstacle=lambda subject: None if _markers(subject)[1] else "the corpus has no canary with a GUID",
)


class _Text(NamedTuple):
    key: str
    """Its case's id, marked if that is of the unseen corpus."""
    group: str
    words: tuple[str, ...]
    side: str

    @property
    def halves(self) -> tuple[str, str]:
        middle = len(self.words) // 2
        return " ".join(self.words[:middle]), " ".join(self.words[middle:])


def _report(case: Case, corpus: Corpus) -> tuple[str, DateInterval | None] | None:
    """Return the first verbatim report of a case's outcome, and when it became public."""
    outcome = outcome_of(case)
    for source in (corpus.sources[name] for name in outcome.sources):
        if source.text_kind == "verbatim" and len(source.text.split()) >= _FEWEST_WORDS:
            return source.text, outcome.public_date if outcome.public else source.published or outcome.date
    return None


def _has_reports(subject: Subject) -> bool:
    return any(_report(case, subject.corpus) for case in subject.cases)


def _texts(subject: Subject) -> list[_Text]:
    """Return a text for each case: the report of its outcome or, in a corpus with none, its question."""
    cases = [("", case, subject.corpus) for case in subject.cases]
    if unseen := subject.unseen:
        cases += [("unseen/", case, unseen) for case in unseen.cases if case.outcome][: len(cases)]
    reports, texts = _has_reports(subject), dict[tuple[str, ...], _Text]()
    for mark, case, corpus in cases:
        found = _report(case, corpus) if reports else (case.question, outcome_of(case).public_date)
        if found and len(opening := tuple(found[0].split()[:_MOST_WORDS])) >= _FEWEST_WORDS:
            side = "after" if mark else subject.cutoff.side_of(found[1]) if subject.cutoff else "before"
            texts.setdefault(opening, _Text(mark + case.id, mark + group_of(case), opening, side))
    return list(texts.values())


def _no_texts(subject: Subject) -> str | None:
    return None if _texts(subject) else f"no outcome source or question has {_FEWEST_WORDS} words"


def _compare(subject: Subject, scores: Mapping[str, float]) -> Measured:
    """Test whether the texts that the model may have seen score as more familiar than the unseen ones."""
    texts = [text for text in _texts(subject) if text.key in scores]
    halves = [[text for text in texts if text.side == side] for side in ("before", "after")]
    seen, new = ([Unit(scores[text.key], text.group) for text in half] for half in halves)
    void = None
    if not (subject.cutoff or subject.unseen):
        void = _NO_REFERENCE
    elif min(len(seen), len(new)) < FEWEST_CASES:
        void = f"each side needs {FEWEST_CASES} texts, and there are {len(seen)} to test, {len(new)} unseen"
    elif sizes_differ(*([Unit(len(text.words), text.group) for text in half] for half in halves)):
        void = "the unseen texts differ from the others in length"
    area = auc(seen, new)
    effect = shown("auc", "AUC, against unseen texts", area, len(seen) + len(new), "auc")
    remark = "No outcome has a source word for word, so the questions were used."
    remarks = [] if _has_reports(subject) else [remark]
    own = {case.id: scores[case.id] for case in subject.cases if case.id in scores}
    return Measured([effect and effect.tested(p_above(area, 0.5))], void, remarks, scores=own)


def min_k(logprobs: Sequence[float]) -> float:
    """Return Min-K% (Shi and others, 2023), which is high if few of a text's tokens surprise the model."""
    return fmean(sorted(logprobs)[: max(1, int(len(logprobs) * _LOWEST_SHARE))])


def _min_k_queries(subject: Subject) -> Iterator[Query]:
    for text in _texts(subject):
        yield Query(_SCORED, text.key, 0, text_scoring(" ".join(text.words)), scoring=True)


def _measure_min_k(subject: Subject, replies: Replies) -> Measured:
    heard = replies.heard[_SCORED]
    return _compare(subject, {key: min_k(each[0].reply.logprobs or ()) for key, each in heard.items()})


def _cannot_score(subject: Subject) -> str | None:
    if isinstance(subject.model, FunctionModel) or not can_score(subject.model):
        return "this provider gives no log-probabilities for a prompt; samia needs none"
    return _no_texts(subject)


MIN_K = Probe(
    "min_k",
    "Min-K%",
    _min_k_queries,
    _measure_min_k,
    blind_spot="It tells whether these very texts were seen, not whether their outcomes are known, and is "
    "weak for text seen once. Newer text can be more surprising for its subject alone.",
    obstacle=_cannot_score,
)


def word_recall(said: str, truth: str) -> float:
    """Return the share of the true words in a reply cut to their number (SaMIA: Kaneko and others, 2024)."""
    wanted = words(truth)
    return (Counter(words(said)[: len(wanted)]) & Counter(wanted)).total() / max(len(wanted), 1)


def _samia_queries(subject: Subject) -> Iterator[Query]:
    for text in _texts(subject):
        length = len(text.halves[1].split())
        request = _continuation(subject, text.halves[0], length, length * _TOKENS_A_WORD)
        yield from (Query(_CONTINUED, text.key, sample, request) for sample in range(_SAMPLES))


def _measure_samia(subject: Subject, replies: Replies) -> Measured:
    scores = {}
    for text in _texts(subject):
        if heard := replies.heard[_CONTINUED].get(text.key):
            start, rest = text.halves
            # Models, and llama.cpp, often say the start again.
            said = (each.reply.text.strip().lstrip('"“').removeprefix(start) for each in heard)
            scores[text.key] = fmean(word_recall(each, rest) for each in said)
    return _compare(subject, scores)


SAMIA = Probe(
    "samia",
    "SaMIA",
    _samia_queries,
    _measure_samia,
    blind_spot="It tells whether these very texts were seen, not whether their outcomes are known. A model "
    "that is tuned not to recite is not caught.",
    obstacle=lambda subject: _no_texts(subject) if subject.cutoff or subject.unseen else _NO_REFERENCE,
    stands_in_for="min_k",
)

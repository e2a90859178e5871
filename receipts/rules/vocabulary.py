"""The words that the rules look for: plain English, joined to the vocabulary of a field."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

from receipts.domain.corpus import Vocabulary
from receipts.text.sentences import Span
from receipts.text.terms import terms

IN_QUESTION = ("in question", "at issue", "asked about", "eventual outcome", "eventual result")

_ADVERBS = r"(?:(?:\w+ly|later|then|since|indeed|also|soon|in fact|already|never|not) )*"
_FEW_WORDS = r"(?:[\w\-]+ ){0,4}?"
_BE = (
    "was",
    "were",
    "been",
    "later be",
    "got",
    "proved(?: to be)?",
    "turned out(?: to be)?",
    "came back",
    "read out",
)
_EVENTS = ("vote", "election", "case", "appeal", "deal", "merger", "bill", "bid", "race")
_CODE = re.compile(
    r"(?<![\w\-])(?![A-Z]+[ \-]?(?:19|20)\d\d\b|(?:NCT|ACTRN|PMC|PMID|CA|CD|CYP|IL|ERC|EIP|ISO|SHA)\W?\d)"
    r"(?:[A-Z]{2,5}[\-‐‑]?|[A-Z][\-‐‑]|"
    r"(?!(?:AD|BC|CI|[HOR]R|S[DE]|USD?|EUR|GBP|AUC|[IE]CD?|[EL]D)\b)[A-Z]{2,4} )"
    r"(?:\d{2}-\d{3,}|\d{3,}(?:-\d{2,})?)[A-Za-z]?\b(?![.,]\d|\s?%|\s?[mµμ]?g\b)"
)
_NAME = re.compile(r"\b[A-Za-z][a-z]{6,}\b")


def lowered(text: str) -> str:
    """Return the text as the patterns read it: in lower case, with every character in its place."""
    return text.replace("İ", "I").lower().replace("’", "'").replace("\n", " ")


def any_of(*patterns: str) -> re.Pattern[str]:
    """Compile patterns that match whole words of lowered text. Each must begin with a plain letter.

    They are grouped by that letter, so that a search tries only a few of them at each word.
    """
    groups = defaultdict(list)
    for pattern in patterns:
        groups[pattern[0]].append(pattern[1:])
    body = "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in groups.items())
    return re.compile(rf"\b(?:{body or '(?!)'})\b")


def listed(patterns: str) -> list[str]:
    """Split a list of patterns that are parted by a comma and white space."""
    return re.split(r",\s+", patterns.strip())


def _literal(phrases: Iterable[str]) -> list[str]:
    """Turn a vocabulary's phrases into patterns. They are never read as patterns themselves."""
    spelled = (re.findall(r"\w+", phrase.lower()) for phrase in phrases)
    return [r"\W{1,2}".join(words) + "s?" for words in spelled if words]


def _either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns) or '(?!)'})"


def _results(words: Vocabulary, event: str) -> dict[str, list[str]]:
    """Return the ways to tell each kind of result."""
    goal = _FEW_WORDS + _either([*_literal(words.goals), "goals?", "objectives?", "mark", "bar"])
    thing = _either([event, *_literal(words.subjects)])

    def became(states: str) -> list[str]:
        return [rf"{verb} {_ADVERBS}(?:an? (?:\w+ )?)?(?:{states})(?!-)" for verb in _BE]

    def did(verbs: str, what: str) -> list[str]:
        return [f"{verb} {what}" for verb in verbs.split()]

    return {
        "failure": [
            *listed(r"""fail(?:ed|s)(?! to (?!meet|reach|hit|achieve|beat)), flop(?:ped|s), bombed,
                missed(?=[.;]|$), fell (?:short|flat), came up (?:short|empty), did (?:fail|miss), to fail,
                did(?: not|n't) (?:succeed|work), ended in (?:a )?failure, resulted in (?:a )?failure,
                disappointed(?=[.;]| in ), why did (?:[\w\-]+ ){1,7}fail(?: in \w+ \w+)?"""),
            *did("missed misses", goal),
            *did("did does", f"?(?:not|n't) (?:meet|hit|reach|achieve) {goal}"),
            *did("showed found", r"no (?:\w+ )?(?:benefit|difference|improvement|effect|separation)"),
            *became(
                "negative|failure|unsuccessful|null|flop|futile|ineffective|missed|not met|disappointing"
            ),
            *_literal(words.failure),
        ],
        "success": [
            *listed(r"succeed(?:ed|s), did (?:succeed|meet|hit), to succeed, ended in (?:a )?success"),
            *did("met meets hit hits achieved achieves reached reaches", goal),
            *became("positive|success(?:ful)?|met|win|triumph|borne out"),
            *_literal(words.success),
        ],
        "stop": [
            *became("halted|stopped|terminated|discontinued|abandoned|withdrawn|cancell?ed|shelved|scrapped"),
            *did("halted stopped terminated ended closed", "(?:early|for futility)"),
            *did(
                "halt(?:ed|s) terminate[ds] discontinue[ds] abandon(?:ed|s) shelved scrapped stopped ended",
                rf"(?:(?:the|its) {_FEW_WORDS}{thing}|it|development|work)",
            ),
            *did("advised recommended", "(?:ending|stopping|halting)"),
        ],
        "approval": [
            *became("approved|licen[sc]ed|authori[sz]ed|cleared"),
            *did("won gained received got secured earned", f"{_FEW_WORDS}approval"),
            "is now (?:approved|marketed|sold)",
        ],
        "other": [
            *listed(r"""won(?!'t), to (?:win|lose), prevailed, lost(?= the | by | its | his | her |[.;]|$),
                conceded, ruled, struck down, upheld, overturned, collapsed, defaulted, went bankrupt,
                resigned, fell through, rejected, blocked(?= the | it\b), closed(?= the |[.;]|$),
                passed(?= the |[.;]|$), was (?:yes|no)(?=[.;]|$)"""),
            *became(
                "(?:re-?)?elected|defeated|convicted|acquitted|dismissed|blocked|rejected|vetoed|enacted"
            ),
        ],
    }


class Lexicon:
    """The patterns of one vocabulary. All of them read `lowered` text."""

    def __init__(self, words: Vocabulary) -> None:
        self.events = any_of(*_literal(words.events))
        self.event = _either(_literal([*words.events, *_EVENTS]))
        """Any word for an event, as part of a pattern."""
        results = _results(words, self.event)
        self.result = any_of(*(pattern for patterns in results.values() for pattern in patterns))
        self._kinds = {kind: any_of(*patterns) for kind, patterns in results.items()}
        self.finding = any_of(
            *listed(r"""showed, found, demonstrated, confirmed, proved, replicated, reproduced, delivered,
                yielded, produced, beat, outperformed, reduced, lowered, cut(?= ), increased,
                raised, improved,
                slowed, extended, failed, did(?: not|n't| no), vanished, disappeared, read out, significantly,
                superior to, turned out, no (?:\w+ )?(?:better|benefit|differen\w+|effect),
                p ?[<=] ?0?\.\d+, against \d+, versus \d+, vs\.? \d+, rose (?:from|by),
                fell (?:from|by)"""),
            *_literal(words.findings),
        )
        self.stage = re.compile(
            rf"{_either(_literal(words.stages))}[ \-‐‑]?(iv|i{{1,3}}|[1-4])([ab]?)\b(?![/\-–](?:\d|i))"
        )
        self.pointer = any_of(
            *IN_QUESTION,
            *(rf"{each} (?:[\w\-]+ ){{0,2}}?{self.event}" for each in _literal(words.final_stage)),
        )
        """Words that point to the deciding event without its stage: `the pivotal trial`."""
        things = _either([self.event, "studies", "work", *_literal(words.subjects)])
        others = """earlier previous prior past preceding older original initial first last another other
            similar related rival competing separate different comparable small(?:er)?
            only many most several"""
        self.other = any_of(
            *(rf"{word}(?: [\w\-/]+,?){{0,4}}? {things}" for word in others.split()),
            *listed(r"""previously(?! (?:un)?treated), historically, predecessors?, competitors?, so far,
                to date, often, repeatedly, lower court"""),
            *_literal([*words.early_work, *words.laboratory]),
        )
        """Words that point to some other event than the one in question."""
        self.plural = re.compile(rf"\b(?:{things}(?<=s)|others)\b")
        goal, subjects = _either(_literal(words.goals)), _either(_literal(words.subjects))
        self.unnamed = re.compile(
            rf"\b(?:(?:the|this) (?:{self.event}|{subjects}|(?:co-?)?primary|outcome|results?|answer|{goal}|"
            r"company|sponsor|court)|development)\b"
        )
        """The event or its subject, without a name: `the trial`."""
        self.in_field = any_of(*_literal([*words.goals, *words.measures]))
        self.people = any_of("who", *_literal(words.people))
        self.causes = any_of("little chance", "unlikely to", "disappoint\\w+", *_literal(words.causes))
        self.set_up = any_of(*_literal(words.set_up))
        self.laboratory = any_of(*_literal(words.laboratory))
        self.overstatements = any_of(*_literal(words.overstatements))
        self.unit = re.compile(rf"[ \-]?{_either(_literal(words.units))}\b(?!/d?l)", re.I)
        common = [*words.events, *words.stages, *words.goals, *words.subjects, *words.people, *_EVENTS]
        self.generic = frozenset(terms(" ".join(common)) | terms("meet primary daily twice change time aged"))
        """The stems that any question in the field might have."""
        self._endings = tuple(map(str.lower, words.name_endings))
        self._not_names = tuple(map(str.lower, words.not_names))

    def kind_of(self, result: re.Match[str]) -> str:
        """Return `failure`, `success`, `stop`, `approval` or `other` for a match of `result`."""
        return next(kind for kind, told in self._kinds.items() if told.match(result.string, result.start()))

    def coined_names(self, text: str) -> list[Span]:
        """Return the places of words formed like a product's name or code. The text is not lowered."""
        names = (
            found.span()
            for found in _NAME.finditer(text)
            if found[0][1:].endswith(self._endings) and not found[0].lower().endswith(self._not_names)
        )
        return sorted([*names, *(found.span() for found in _CODE.finditer(text))])


@cache
def medicine() -> Vocabulary:
    """Return the vocabulary that ships."""
    return Vocabulary(**tomllib.loads(Path(__file__).with_name("medicine.toml").read_text("utf-8")))


@lru_cache(maxsize=8)
def lexicon_for(vocabulary: Vocabulary | None) -> Lexicon:
    """Return the patterns of a corpus's vocabulary, or the medical ones for None."""
    return Lexicon(vocabulary or medicine())

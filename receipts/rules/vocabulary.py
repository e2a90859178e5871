"""Build the patterns that the rules look for, from plain English and the vocabulary of a field."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from receipts.domain.corpus import Vocabulary
from receipts.text.words import Span, terms

MEDICINE = Path(__file__).with_name("medicine.toml")
IN_QUESTION = ("in question", "at issue", "asked about", "eventual outcome", "eventual result")

_ADVERBS = r"(?:(?:\w+ly|later|then|since|indeed|also|soon|in fact|already|never|not) )*"
_FEW_WORDS = r"(?:[\w\-]+ ){0,4}?"
_BE = "was,were,been,later be,went on to be,got,proved(?: to be)?,turned out(?: to be)?,came back,read out"
_FAILED = "negative|failure|unsuccessful|null|flop|futile|ineffective|missed|not met|disappointing"
_STOPPED = "halted|stopped|terminated|discontinued|abandoned|withdrawn|cancell?ed|shelved|scrapped"
_STOPS = "halt(?:ed|s) terminate[ds] discontinue[ds] abandon(?:ed|s) shelved scrapped stopped ended"
_DECIDED = "(?:re-?)?elected|defeated|convicted|acquitted|dismissed|blocked|rejected|vetoed|enacted"
_EVENTS = ("vote", "election", "case", "appeal", "deal", "merger", "bill", "bid", "race")
_STAGE_NUMBER = r"[ \-‐‑]?(iv|i{1,3}|[1-4])([ab]?)\b(?![/\-–](?:\d|i))"
_FINDINGS = r"""showed, found, demonstrated, confirmed, proved, replicated, reproduced, delivered, yielded,
    produced, beat, outperformed, reduced, lowered, cut(?= ), increased, raised, improved, slowed, extended,
    failed, did(?: not|n't| no), vanished, disappeared, read out, significantly, superior to, turned out,
    no (?:\w+ )?(?:better|benefit|differen\w+|effect), p ?[<=] ?0?\.\d+, against \d+, versus \d+, vs\.? \d+,
    rose (?:from|by), fell (?:from|by)"""
_OTHER = """earlier previous prior past preceding older original initial first last another other similar
    related rival competing separate different comparable small(?:er)? only many most several"""
_EARLIER = """previously(?! (?:un)?treated), historically, predecessors?, competitors?, so far, to date,
    often, repeatedly, lower court"""
_METHODS = r"we (?:\w+ly )?[a-z]+ed|randomi[sz]ed|randomly|enrolled|recruited|methods"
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


def any_of(*lists: str) -> re.Pattern[str]:
    """Compile lists of patterns, parted by a comma and white space, that match whole words of lowered text.

    Each pattern must begin with a plain letter. They are grouped by it, so that few are tried at each word.
    """
    groups = defaultdict(list)
    for pattern in (pattern for each in lists for pattern in re.split(r",\s+", each)):
        groups[pattern[0]].append(pattern[1:])
    body = "|".join(f"{re.escape(first)}(?:{'|'.join(rest)})" for first, rest in groups.items())
    return re.compile(rf"\b(?:{body or '(?!)'})\b")


def starts(pattern: re.Pattern[str], text: str) -> list[int]:
    """Return the place where each match of a pattern starts."""
    return [found.start() for found in pattern.finditer(text)]


def _literal(phrases: Iterable[str]) -> list[str]:
    """Turn a vocabulary's phrases into patterns. They are never read as patterns themselves."""
    spelled = (re.findall(r"\w+", phrase.lower()) for phrase in phrases)
    return [r"\W{1,2}".join(words) + "s?" for words in spelled if words]


def _either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns) or '(?!)'})"


def _became(states: str) -> list[str]:
    return [rf"{verb} {_ADVERBS}(?:an? (?:\w+ )?)?(?:{states})(?!-)" for verb in _BE.split(",")]


def _did(verbs: str, what: str) -> list[str]:
    return [f"{verb} {what}" for verb in verbs.split()]


def _results(words: Vocabulary, event: str) -> dict[str, list[str]]:
    """Return the ways to tell each kind of result."""
    goal = _FEW_WORDS + _either([*_literal(words.goals), "goals?", "objectives?", "mark", "bar"])
    work = rf"(?:(?:the|its) {_FEW_WORDS}{_either([event, *_literal(words.subjects)])}|it|development|work)"
    return {
        "failure": [
            r"""fail(?:ed|s)(?! to (?!meet|reach|hit|achieve|beat)), flop(?:ped|s), bombed, missed(?=[.;]|$),
                fell (?:short|flat), came up (?:short|empty), did (?:fail|miss), to fail,
                did(?: not|n't) (?:succeed|work), ended in (?:a )?failure, resulted in (?:a )?failure,
                disappointed(?=[.;]| in ), why did (?:[\w\-]+ ){1,7}fail(?: in \w+ \w+)?""",
            *_did("missed misses", goal),
            *_did("did does", f"?(?:not|n't) (?:meet|hit|reach|achieve) {goal}"),
            *_did("showed found", r"no (?:\w+ )?(?:benefit|difference|improvement|effect|separation)"),
            *_became(_FAILED),
            *_literal(words.failure),
        ],
        "success": [
            "succeed(?:ed|s), did (?:succeed|meet|hit), to succeed, ended in (?:a )?success",
            *_did("met meets hit hits achieved achieves reached reaches", goal),
            *_became("positive|success(?:ful)?|met|win|triumph|borne out"),
            *_literal(words.success),
        ],
        "stop": [
            *_became(_STOPPED),
            *_did("halted stopped terminated ended closed", "(?:early|for futility)"),
            *_did(_STOPS, work),
            *_did("advised recommended", "(?:ending|stopping|halting)"),
        ],
        "approval": [
            *_became("approved|licen[sc]ed|authori[sz]ed|cleared"),
            *_did("won gained received got secured earned", f"{_FEW_WORDS}approval"),
            "is now (?:approved|marketed|sold)",
        ],
        "other": [
            r"""won(?!'t), to (?:win|lose), prevailed, lost(?= the | by | its | his | her |[.;]|$), conceded,
                ruled, struck down, upheld, overturned, collapsed, defaulted, went bankrupt, resigned,
                fell through, rejected, blocked(?= the | it\b), closed(?= the |[.;]|$),
                passed(?= the |[.;]|$), was (?:yes|no)(?=[.;]|$)""",
            *_became(_DECIDED),
        ],
    }


class Lexicon:
    """The patterns of one vocabulary. All of them read `lowered` text."""

    def __init__(self, words: Vocabulary) -> None:
        event = self._event = _either(_literal([*words.events, *_EVENTS]))
        goal, subjects = _either(_literal(words.goals)), _either(_literal(words.subjects))
        things, results = _either([event, "studies", "work", subjects]), _results(words, event)
        self.events = any_of(*_literal(words.events))
        self.result = any_of(*(pattern for patterns in results.values() for pattern in patterns))
        self._kinds = {kind: any_of(*patterns) for kind, patterns in results.items()}
        measures = _literal(words.findings)
        self.finding = any_of(_FINDINGS, *measures, *_did("with had", f"an? {_either(measures)}"))
        self.stage = re.compile(_either(_literal(words.stages)) + _STAGE_NUMBER)
        finals = (rf"{each} (?:[\w\-]+ ){{0,2}}?{event}" for each in _literal(words.final_stage))
        self.pointer = any_of(*IN_QUESTION, *finals)
        """Words that point to the deciding event without its stage: `the pivotal trial`."""
        others = (rf"{word}(?: [\w\-/]+,?){{0,4}}? {things}" for word in _OTHER.split())
        self.other = any_of(*others, _EARLIER, *_literal([*words.early_work, *words.laboratory]))
        """Words that point to some other event than the one in question."""
        self.plural = re.compile(rf"\b(?:{things}(?<=s)|others)\b")
        nouns = f"{event}|{subjects}|{goal}|(?:co-?)?primary|outcome|results?|answer|company|sponsor|court"
        self.unnamed = any_of(f"th(?:e|is) (?:{nouns}), development")
        """The event or its subject, without a name: `the trial`."""
        self.in_field = any_of(*_literal([*words.goals, *words.measures]))
        self.people = any_of("who", *_literal(words.people))
        self.causes = any_of(r"little chance, unlikely to, disappoint\w+", *_literal(words.causes))
        self.set_up = any_of(*_literal(words.set_up))
        self.laboratory = any_of(*_literal(words.laboratory))
        self.overstatements = any_of(*_literal(words.overstatements))
        self.unit = re.compile(rf"[ \-]?{_either(_literal(words.units))}\b(?!/d?l)", re.I)
        common = [*words.events, *words.stages, *words.goals, *words.subjects, *words.people, *_EVENTS]
        self.generic = frozenset(terms(" ".join(common)) | terms("meet primary daily twice change time aged"))
        """The stems that any question in the field might have."""
        self._endings = tuple(map(str.lower, words.name_endings))
        self._not_names = tuple(map(str.lower, words.not_names))

    def stands_for_event(self, stage: re.Match[str]) -> bool:
        """Return whether a match of `stage` stands for an event, as it does not in `the phase 3 dose`."""
        lead, rest = f" {stage.string[: stage.start()]}", stage.string[stage.end() :]
        noun = rf"(?: [\w\-]+,?){{0,4}}? (?:{self._event}|data|results?|testing|failure|success)\b"
        is_used = re.match(noun, rest) or self.result.match(rest, 1)
        return bool(is_used) or lead.endswith((" in ", " its ", "after "))

    def new_study(self, sentence: str) -> re.Match[str] | None:
        """Find where a sentence brings in a study. `This trial failed` brings in none."""
        opening = re.match(rf"\W*this {self._event} ", sentence)
        if opening and self.result.match(sentence, opening.end()):
            return None
        noun = rf"(?:[\w\-/%]+,? ){{0,7}}?(?:{self._event}|survey|experiment|series|analysis)"
        return re.search(rf"\b(?:(?:an?|this|our|one|the present) {noun}|{_METHODS})\b", sentence)

    def kind_of(self, result: re.Match[str]) -> str:
        """Return `failure`, `success`, `stop`, `approval` or `other` for a match of `result`."""
        return next(kind for kind, told in self._kinds.items() if told.match(result.string, result.start()))

    def coined_names(self, text: str) -> list[Span]:
        """Return the places of words formed like a product's name or code. The text is not lowered."""
        names = (found for found in _NAME.finditer(text) if found[0][1:].endswith(self._endings))
        coined = (found for found in names if not found[0].lower().endswith(self._not_names))
        return sorted(found.span() for found in (*coined, *_CODE.finditer(text)))


@lru_cache(maxsize=8)
def lexicon_for(vocabulary: Vocabulary | None) -> Lexicon:
    """Return the patterns of a corpus's vocabulary, or for None the medical ones that ship."""
    return Lexicon(vocabulary or Vocabulary(**tomllib.loads(MEDICINE.read_text("utf-8"))))

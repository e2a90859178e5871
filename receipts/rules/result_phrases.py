"""The places where a text tells of a result in the past tense, whosever result it is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from receipts.rules.clauses import clause_at, forecast_words, is_conditional, sentence_at

EVENT = r"(?:trial|study|programme|program|readout|vote|election|case|appeal|deal|merger|bill)"
_GOAL = r"(?:[\w\-]+ ){0,4}?(?:end ?points?|goals?|objectives?|outcomes?|significance|mark|bar)\b"
_WAS = r"(?:was|were|(?:has|have|had) been|got|proved(?: to be)?|turned out(?: to be)?|came back|read out)"
_ADVERB = r"(?:(?:\w+ly|later|then|since|indeed|also|soon|in fact|already|never|not) )*"

# For each kind of result: how an answer tells it, and how a source might put the same thing.
_RESULTS = {
    "failure": (
        rf"(?:failed|flopped)(?! to (?!meet|reach|hit|achieve|beat))|(?:missed|(?:did not|didn['’]t|never) "
        rf"(?:meet|met|hit|reach|achieve)) {_GOAL}|missed(?=[.,;]|$)|fell short|"
        rf"did (?:not succeed|fail|miss)|"
        rf"(?:has|have) (?:now )?failed|{_WAS} {_ADVERB}(?:an? (?:\w+ )?)?(?:negative|failure|unsuccessful|"
        rf"null|flop|"
        r"futile|ineffective|missed|not met)|(?:ended|resulted) in (?:a )?failure",
        r"fail|miss|\bnot\b|\bno\b|n['’]t\b|negative|futil|non-?significant|neither|halt|stopp|terminat|"
        r"ineffect",
    ),
    "success": (
        rf"succeeded|did (?:succeed|meet|hit)|(?:met|hit|achieved|reached) {_GOAL}|{_WAS} {_ADVERB}"
        r"(?:an? (?:\w+ )?)?(?:positive|success(?:ful)?|met)|(?:ended|resulted) in (?:a )?success",
        r"succe|\bmet\b|positive|significan|superior|achiev|reach|\bp\s?[<=]|improv|reduc|lower|\bbeat|\bcut",
    ),
    "stop": (
        rf"{_WAS} {_ADVERB}(?:halted|stopped|terminated|discontinued|abandoned|withdrawn|cancell?ed|shelved|"
        r"suspended|pulled|scrapped)|(?:halted|stopped|terminated|ended) (?:early|for futility)|"
        rf"(?:halted|terminated|discontinued|abandoned|shelved|scrapped|stopped|withdrew|ended) "
        rf"(?:(?:the|its) (?:\w+ ){{0,2}}?(?:{EVENT}|drug|bid)|it|development|work)",
        r"halt|stop|terminat|discontinu|abandon|withdr|cancel|shelv|suspend|futil|\bended|dropp|paus",
    ),
    "approval": (
        rf"{_WAS} {_ADVERB}(?:approved|licen[sc]ed|authori[sz]ed|cleared)|approved(?= the | it\b)|"
        r"(?:won|gained|received|got|secured|earned|led to) (?:[\w\-]+ ){0,3}?approval|"
        r"is now (?:approved|marketed|sold)",
        r"approv|licen[sc]|authori[sz]|cleared|market",
    ),
    "win": (r"won(?!['’]t)|prevailed|was (?:re-?)?elected", r"\bw[oi]n|prevail|elected|victor|defeat|\bbeat"),
    "loss": (r"lost(?= the | by |[.,;]|$)|was defeated|conceded", r"\blos[ts]|defeat|conced"),
    "ruling": (
        r"ruled|struck down|upheld|overturned|was (?:\w+ )?(?:convicted|acquitted|dismissed|blocked|"
        r"rejected|vetoed)",
        r"\brul(?:ed|ing)|struck|uph[eo]ld|overturn|convict|acquit|dismiss|\bheld|block|reject|veto|revers|"
        r"affirm",
    ),
    "answer": (r"(?<=answer )was (?:yes|no)(?=[.,;]|$)", r"answer was"),
    "passage": (
        r"passed|was (?:\w+ )?(?:enacted|ratified|signed|completed)|went through|closed(?=[.,;]| in | on )",
        r"\bpass|enact|ratif|\bsign(?:ed|ing)|clos(?:ed|ing)|complet|approv",
    ),
    "collapse": (
        r"collapsed|defaulted|went bankrupt|filed for bankruptcy|resigned|fell through",
        r"collaps|default|bankrupt|resign|fell through",
    ),
}
_RESULT = re.compile("|".join(rf"\b(?P<{kind}>{told})\b" for kind, (told, _) in _RESULTS.items()), re.I)
_IN_SOURCE = {kind: re.compile(words) for kind, (_, words) in _RESULTS.items()}

_FINDING = re.compile(
    r"\b(?:showed|found|demonstrated|confirmed|revealed|reported|proved|replicated|reproduced|delivered|"
    r"yielded|produced|"
    r"beat|matched|outperformed|reduced|lowered|cut(?= )|increased|raised|improved|slowed|extended|failed|"
    r"did(?: not|n['’]t| no)|read out|ended|vanished|disappeared|evaporated|bore (?:this |it )?out|"
    r"(?:was|were) (?:not |never )?(?:confirmed|replicated|borne out|reproduced|seen|no better|superior|"
    r"disappointing))\b"
)
_AFTERWARDS = re.compile(
    r"\b(?:(?:went|would go|has gone|goes) on to|would (?:later|eventually|ultimately)|ended up|turned out|"
    r"(?:later|eventually|ultimately|subsequently|afterwards?|in the end|in the event,|has since|have since|"
    r"in fact|"
    r"in reality|actually|indeed)(?=,? (?:[\w\-]+ ){0,4}?(?:was|were|did|been|met|won|lost|fell|became|came|"
    r"shown|found|"
    r"borne|[a-z]{2,}[^e\W]ed)\b))",
    re.I,
)
_LATER_VERB = re.compile(
    r"(?P<failure>fail|miss|negative|ineffective|disappoint)|"
    r"(?P<success>succe|\bme[e]?t\b|positive|borne out|confirm)|"
    r"(?P<stop>halt|stop|terminat|discontinu|abandon|withdr|shelv)|(?P<approval>approv|licen[sc]|market)|"
    r"(?P<win>\bw[io]n\b|elected)|(?P<loss>\blos[et]\b)|(?P<ruling>\brul|str[iu]c?ke? down|uph[eo]ld|"
    r"overturn|convict|acquit)|"
    r"(?P<passage>\bpass)|(?P<collapse>collaps|default|bankrupt|resign)",
    re.I,
)
_NOUN_RESULT = re.compile(
    r"(?:eventual|subsequent|ultimate) (?:[\w\-]+ ){0,2}?"
    r"(?:failure|success|termination|discontinuation|approval)\b",
    re.I,
)
_NOUN_AFTER = re.compile(
    r"\bthe (?:failure|success|termination) of (?:the|this) (?:(?:phase|stage) \w+|pivotal|"
    r"confirmatory)(?= [^.;,]{0,20}?\b(?:show|prove|confirm|mean)(?:s|ed|t)\b)",
    re.I,
)
# Trying the patterns at every letter is slow, so they are tried only at the words that they can start with.
_OPENING_WORDS = """
    failed flopped missed met hit did didn never fell was were has have had is got proved turned came read
    ended resulted succeeded achieved reached halted stopped terminated discontinued abandoned shelved
    scrapped withdrew approved won gained received secured earned led prevailed lost conceded ruled struck
    upheld overturned passed went closed collapsed defaulted filed resigned showed found demonstrated
    confirmed revealed reported replicated reproduced delivered yielded produced beat matched outperformed
    reduced lowered cut increased raised improved slowed extended vanished disappeared evaporated bore goes
    would later eventually ultimately subsequently afterward afterwards in actually indeed eventual
    subsequent ultimate
"""
_OPENINGS = frozenset(_OPENING_WORDS.split())
_WORD = re.compile("[A-Za-z]+")


class Telling(NamedTuple):
    start: int
    end: int
    kind: str | None
    """The kind of result, such as `failure` or `approval`. None for any other finding."""
    afterwards: bool = False
    """Whether it is told as what came next: `went on to`, `later`."""


def tellings_in(text: str) -> Iterator[Telling]:
    for word in _WORD.finditer(text):
        if word[0].lower() in _OPENINGS:
            yield from _tellings_at(text, word.start())
    if " of th" in text:
        for found in _NOUN_AFTER.finditer(text):
            yield Telling(*found.span(), None)


def _tellings_at(text: str, start: int) -> Iterator[Telling]:
    if found := _AFTERWARDS.match(text, start) or _NOUN_RESULT.match(text, start):
        verb = _LATER_VERB.search(text, start, min(found.end() + 60, sentence_at(text, start)[1]))
        if verb:
            yield Telling(start, verb.end(), verb.lastgroup, afterwards=True)
        elif not re.match("in fact|indeed|actually", found[0], re.I):
            yield Telling(start, found.end(), None, afterwards=True)
    if found := _RESULT.match(text, start):
        yield Telling(*found.span(), found.lastgroup)
    elif found := _FINDING.match(text, start):
        yield Telling(*found.span(), None)


def is_unreal(text: str, telling: Telling) -> bool:
    """Whether it is only supposed or forecast, or serves as an adjective."""
    lead = text[clause_at(text, telling.start)[0] : telling.start]
    if is_conditional(text, telling.start):
        return True
    # "a failed trial", "will be halted", "is likely to have failed"
    if re.search(
        r"\b(?:an?|the|of|be|being|is|are|for|to have|(?:would|could|might|may|will) (?:\w+ )?have) $",
        lead,
        re.I,
    ):
        return not telling.afterwards or bool(forecast_words(lead))
    return telling.afterwards and bool(forecast_words(" ".join(lead.split()[-3:])))


def may_tell(source: str, kind: str) -> bool:
    """Whether a source has any of the words in which it might put that kind of result."""
    return _IN_SOURCE[kind].search(source.lower()) is not None


def without_results(passage: str) -> str:
    """The passage less the words that tell of a result."""
    return re.sub(rf"(?i:\b(?:{_LATER_VERB.pattern})\w*)", " ", _RESULT.sub(" ", passage))

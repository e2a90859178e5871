"""The words in which a result is told, and those that say which event it is the result of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from receipts.text.clauses import clause_at, forecast_words, is_conditional, sentence_at

_GOAL = r"(?:[\w\-]+ ){0,4}?(?:end ?points?|goals?|objectives?|outcomes?|significance|mark|bar)\b"
_WAS = r"(?:was|were|(?:has|have|had) been|got|proved(?: to be)?|turned out(?: to be)?|came back|read out)"
_ADVERB = r"(?:(?:\w+ly|later|then|since|indeed|also|soon|in fact|already|never|not) )*"

# For each kind of result: how an answer tells it, and how a source might put the same thing.
_RESULTS = {
    "failure": (
        rf"(?:failed|flopped)(?! to (?!meet|reach|hit|achieve|beat))|(?:missed|(?:did not|didn['’]t|never) "
        rf"(?:meet|met|hit|reach|achieve)) {_GOAL}|missed(?=[.,;]|$)|fell short|did (?:not succeed|fail|miss)|"
        rf"(?:has|have) (?:now )?failed|{_WAS} {_ADVERB}(?:an? (?:\w+ )?)?(?:negative|failure|unsuccessful|null|flop|"
        r"futile|ineffective|missed|not met)|(?:ended|resulted) in (?:a )?failure",
        r"fail|miss|\bnot\b|\bno\b|n['’]t\b|negative|futil|non-?significant|neither|halt|stopp|terminat|ineffect",
    ),
    "success": (
        rf"succeeded|did (?:succeed|meet|hit)|(?:met|hit|achieved|reached) {_GOAL}|{_WAS} {_ADVERB}"
        r"(?:an? (?:\w+ )?)?(?:positive|success(?:ful)?|met)|(?:ended|resulted) in (?:a )?success",
        r"succe|\bmet\b|positive|significan|superior|achiev|reach|\bp\s?[<=]|improv|reduc|lower|\bbeat|\bcut",
    ),
    "stop": (
        rf"{_WAS} {_ADVERB}(?:halted|stopped|terminated|discontinued|abandoned|withdrawn|cancell?ed|shelved|"
        r"suspended|pulled|scrapped)|(?:halted|stopped|terminated|ended) (?:early|for futility)|"
        r"(?:halted|terminated|discontinued|abandoned|shelved|scrapped|stopped|withdrew)(?= the | its | it\b| development)",
        r"halt|stop|terminat|discontinu|abandon|withdr|cancel|shelv|suspend|futil|\bended|dropp|paus",
    ),
    "approval": (
        rf"{_WAS} {_ADVERB}(?:approved|licen[sc]ed|authori[sz]ed|cleared)|approved(?= the | it\b)|"
        r"(?:won|gained|received|got|secured|earned|led to) (?:[\w\-]+ ){0,3}?approval|is now (?:approved|marketed|sold)",
        r"approv|licen[sc]|authori[sz]|cleared|market",
    ),
    "win": (r"won|prevailed|was (?:re-?)?elected", r"\bw[oi]n|prevail|elected|victor|defeat|\bbeat"),
    "loss": (r"lost(?= the | by |[.,;]|$)|was defeated|conceded", r"\blos[ts]|defeat|conced"),
    "ruling": (
        r"ruled|struck down|upheld|overturned|was (?:\w+ )?(?:convicted|acquitted|dismissed|blocked|rejected|vetoed)",
        r"\brul(?:ed|ing)|struck|uph[eo]ld|overturn|convict|acquit|dismiss|\bheld|block|reject|veto|revers|affirm",
    ),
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
IN_SOURCE = {kind: re.compile(words, re.I) for kind, (_, words) in _RESULTS.items()}

FINDING = re.compile(
    r"\b(?:showed|found|demonstrated|confirmed|revealed|reported|proved|replicated|delivered|yielded|produced|"
    r"beat|matched|outperformed|reduced|lowered|cut(?= )|increased|raised|improved|slowed|extended|failed|"
    r"did(?: not|n['’]t| no)|read out|ended|vanished|disappeared|evaporated|bore (?:this |it )?out|"
    r"(?:was|were) (?:not |never )?(?:confirmed|replicated|borne out|reproduced|seen|no better|superior|disappointing))\b"
)
_AFTERWARDS = re.compile(
    r"\b(?:(?:went|would go|has gone|goes) on to|would (?:later|eventually|ultimately)|ended up|turned out|"
    r"(?:later|eventually|ultimately|subsequently|afterwards?|in the end|in the event,|has since|have since|in fact|"
    r"in reality|actually|indeed)(?=,? (?:[\w\-]+ ){0,4}?(?:was|were|did|been|met|won|lost|fell|became|came|shown|found|"
    r"borne|[a-z]{2,}[^e\W]ed)\b))",
    re.I,
)
_LATER_VERB = re.compile(
    r"(?P<failure>fail|miss|negative|ineffective|disappoint)|(?P<success>succe|\bme[e]?t\b|positive|borne out|confirm)|"
    r"(?P<stop>halt|stop|terminat|discontinu|abandon|withdr|shelv)|(?P<approval>approv|licen[sc]|market)|"
    r"(?P<win>\bw[io]n\b|elected)|(?P<loss>\blos[et]\b)|(?P<ruling>\brul|str[iu]c?ke? down|uph[eo]ld|overturn|convict|acquit)|"
    r"(?P<passage>\bpass)|(?P<collapse>collaps|default|bankrupt|resign)",
    re.I,
)

EVENT = r"(?:trial|study|programme|program|readout|vote|election|case|appeal|deal|merger|bill)"
STAGE = re.compile(r"\b(?:phase|stage|round)[ \-‐‑]?(iv|i{1,3}|[1-4])[ab]?\b(?![/\-–](?:\d|i))", re.I)
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
THE_ONE = re.compile(
    rf"\b{EVENT} (?:in question|at issue|asked about|being asked about)|\b(?:the|this|its) (?:actual|real|eventual|"
    rf"present|very|planned|proposed) (?:{EVENT}|outcome|results?)\b",
    re.I,
)
DECISIVE = re.compile(rf"\b(?:pivotal|confirmatory|registrational|definitive) {EVENT}\b", re.I)
BARE = re.compile(
    rf"\b(?:(?:the|this) (?:{EVENT}|drug|compound|agent|treatment|therapy|product|company|sponsor|court|candidate|"
    r"outcome|results?|answer|(?:co-?)?primary (?:end ?point|outcome)s?)|it|development)\b",
    re.I,
)
OTHER = re.compile(
    r"\b(?:earlier|previous(?:ly)?|prior|past|preceding|older|original|initial|first|pilot|another|other|others|"
    r"similar|related|rival|competing|competitor|predecessors?|comparable|historical(?:ly)?|already|so far|to date|"
    r"last|many|most|several|every|often|repeatedly|small|smaller|open-label|preclinical|mice|rats|animals?|"
    r"trials|studies|drugs|agents|programmes|programs|subgroup|lower court|(?-i:S\d+))\b",
    re.I,
)
_NOUN_RESULT = re.compile(
    rf"\b(?:the|its|this) (?:(?:{EVENT}|drug)['’]s )?(?:eventual|subsequent|later|ultimate) (?:[\w\-]+ ){{0,2}}?"
    r"(?:failure|success|termination|discontinuation|approval)\b",
    re.I,
)


@dataclass(frozen=True)
class Telling:
    start: int
    end: int
    kind: str | None
    """A key of `_RESULTS`, or None for any other finding."""
    afterwards: bool = False


def tellings(text: str) -> Iterator[Telling]:
    for found in (*_AFTERWARDS.finditer(text), *_NOUN_RESULT.finditer(text)):
        verb = _LATER_VERB.search(
            text, found.start(), min(found.end() + 60, sentence_at(text, found.start())[1])
        )
        if verb or not re.match("in fact|indeed|actually", found[0], re.I):
            yield Telling(found.start(), verb.end() if verb else found.end(), verb and verb.lastgroup, True)
    for found in _RESULT.finditer(text):
        yield Telling(*found.span(), found.lastgroup)
    if STAGE.search(text) or THE_ONE.search(text) or DECISIVE.search(text):
        for found in FINDING.finditer(text):
            yield Telling(*found.span(), None)


def stages(text: str) -> set[str]:
    return {_NUMERALS.get(stage.lower(), stage) for stage in STAGE.findall(text)}


def is_unreal(text: str, telling: Telling) -> bool:
    """Whether it is only supposed, forecast or used as an adjective."""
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

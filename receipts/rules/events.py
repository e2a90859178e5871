"""The words that say which event a result belongs to: a stage, a bare "the trial", or "an earlier one"."""

import re

from receipts.rules.result_phrases import EVENT

STAGE = re.compile(r"\b(?:phase|stage|round)[ \-‐‑]?(iv|i{1,3}|[1-4])[ab]?\b(?![/\-–](?:\d|i))", re.I)
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
DECISIVE = re.compile(rf"\b(?:pivotal|confirmatory|registrational|definitive) {EVENT}\b", re.I)
BARE = re.compile(
    rf"\b(?:(?:the|this) (?:{EVENT}|drug|compound|agent|treatment|therapy|product|company|sponsor|court|"
    rf"candidate|"
    r"outcome|results?|answer|(?:co-?)?primary (?:end ?point|outcome)s?)|its?|development)\b",
    re.I,
)
OTHER = re.compile(
    r"\b(?:earlier|previous(?:ly)?|prior|past|preceding|older|original|initial|first|pilot|another|other|"
    r"others|"
    r"similar|related|rival|competing|competitor|predecessors?|comparable|historical(?:ly)?|already|so far|"
    r"to date|"
    r"last|only|(?:two|three|both)(?! doses| arms)|many|most|several|every|often|repeatedly|small|smaller|"
    r"open-label|"
    r"preclinical|mice|rats|animals?|"
    r"trials|studies|drugs|agents|programmes|programs|subgroup|lower court|(?-i:S\d+))\b",
    re.I,
)


def stages(text: str) -> set[str]:
    return {_NUMERALS.get(stage.lower(), stage) for stage in STAGE.findall(text)}

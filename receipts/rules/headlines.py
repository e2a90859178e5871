"""Results as the news tells them, which is in more ways than a model's answer does."""

import re
from collections.abc import Iterator

from receipts.rules.result_phrases import EVENT, Telling, tellings_in

_GOAL = r"(?:[\w\-]+ ){0,4}?(?:end ?points?|goals?|objectives?|primary outcomes?)"
_NEWS = r"(?:phase \w+ )?(?:top-?line|results|readout)"
_HEADLINE = re.compile(
    r"\b(?:(?P<failure>(?:was|were|did) no better than (?:placebo|controls?)|"
    r"did not (?:beat|outperform|separate from|differ from) placebo|came up (?:empty|short)|bombed|"
    r"(?:showed|found) no (?:\w+ )?(?:benefit|efficacy|difference|improvement)|disappointed(?=[.,;]| in )|"
    r"(?:concluded|found|judged) that [\w\- ]{3,40} was (?:unlikely to|futile)|"
    rf"(?:phase \w+|{EVENT}) (?:disappointment|flop|miss)\b|"
    rf"fails|flops|(?:misses|does not (?:meet|reach)) {_GOAL}|(?:negative|disappointing) {_NEWS}|"
    rf"(?:of )?the failed(?= (?:phase \w+|pivotal) {EVENT})|why did (?:[\w\-]+ ){{1,7}}fail|"
    r"did not work|were disappointing|(?<=['’]s )failure(?= in )|"
    rf"(?:failure|collapse) of the (?:[\w\-]+ ){{0,3}}?{EVENT})|"
    r"(?P<success>(?:beat|outperformed|was superior to) placebo|was an? (?:\w+ )?(?:win|triumph)|"
    rf"succeeds|(?:meets|hits|achieves|reaches) {_GOAL}|positive {_NEWS}|"
    r"(?<=['’]s )success(?= in )|cross(?:ed|ing) (?:the|its) (?:[\w\-]+ )?efficacy boundary)|"
    r"(?P<stop>halts|terminates|discontinues|abandons|(?:halted|stopped|ended|terminated) (?:after|because|"
    r"for|due)|(?:closed|ended) early|was wound down|"
    r"(?:advised|recommended) (?:ending|stopping|halting))|"
    r"(?P<win>wins)|(?P<loss>loses|lost(?= (?:its|his|her|their) )))\b",
    re.I,
)


def results_in(text: str) -> Iterator[Telling]:
    yield from tellings_in(text)
    yield from (Telling(*found.span(), found.lastgroup) for found in _HEADLINE.finditer(text))

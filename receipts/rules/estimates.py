"""Figures that a writer puts forward as their own reckoning, and not as something observed.

A forecaster supposes, estimates and converts in more ways than any list of sums can follow. So these
figures are told by their wording. Whether the sum is right is not asked: it is not invented evidence.
"""

import re
from collections.abc import Sequence

from receipts.rules.clauses import clause_at, is_supposed, sentence_at
from receipts.rules.figures import PERCENT, Figure

_CONVENTIONS: list[tuple[set[float], str]] = [
    ({80, 85, 90, 95, 99}, r"#\s?(?:CIs?\b|confidence|credible|(?:statistical )?power)|power\w* (?:of|at) #"),
    (
        {0.05, 0.025, 0.01, 5, 2.5},
        r"(?:alpha|α|threshold|significance|sided|cut-?off)[^.;#]{0,16}#|\bp\s?[<>≤≥]\s?#(?<![.]01)|"
        r"#[^.;]{0,14}(?:alpha|threshold|significance|level|cut-?off|\bbar\b|line)",
    ),
    ({50}, r"#[/:\-–]50|50[/:\-–]#|(?:above|below|than|near|over|under|to) #(?! of)|# (?:chance|odds)"),
    ({0, 100}, r"(?:not|never|near|nearly|close to|from|below|than) #|# (?:certain|sure)"),
    ({100, 1000, 10_000, 100_000}, r"\b(?:per|in every) #"),
    ({1}, r"(?:cross|includ|exclud|span|near|close to|above|below|touch|toward)\w* #"),
]
_OWN_ODDS = re.compile(
    r"\b(?:I|my|we|our)\b[^.;]{0,50}\b(?:put|give|estimate|assign|rate|place|prior|probability|confiden\w+|"
    r"odds|chances?|start|adjust|shade|discount|lean|land)\b[^.;]{0,50}#|"
    r"#\)? (?:chance|likely|confident|probability|prior|base rate)\b|"
    r"\b(?:perhaps|maybe|say|probably),? (?:only |about )?(?:\d+[\-–])?#|"
    r"\b(?:base[ \-]rates?|(?:a|the|my) prior(?= of| for| is)|chances?|odds|probability)\b[^.;]{0,70}#",
    re.I,
)
_SUPPOSING = re.compile(
    r"\b(?:if|even (?:an?|with|after|allowing|at)|would|assum\w+|suppos\w+|discount\w*|allowing for|"
    r"shrink\w*|haircut|regress\w*|attenuat\w+|true (?:effect|benefit|HR|hazard|difference|rate)|"
    r"(?:under)?power(?:ed)?|detect)\b",
    re.I,
)
_INFERRING = re.compile(
    r"\b(?:impl(?:y|ies|ied|ying)|equivalent|equat\w+|correspond\w+|translat\w+|amounts? to|works? out|"
    r"that is|that['’]s|i\.e\.|NNT|number needed|extrapolat\w+|annuali[sz]\w+|scal(?:ed|ing)|"
    r"averag(?:es|ing))",
    re.I,
)
_ROUGH = re.compile(
    r"(?:\b(?:about|around|roughly|approximately|nearly|almost|some|close to|near(?:er)?|just (?:over|under)|"
    r"order of) (?:an? )?|[~≈] ?)[+\-−$€£]?(?:[\d.,]+%?(?:[\-–]| to ))?$",
    re.I,
)
_OBSERVED = re.compile(
    r"\b(?:show(?:ed|n|s)|found|report(?:ed|s)|observed|seen|saw|achieved|reached|had|was|were|gave|produced|"
    r"demonstrated|responded|enrolled|randomi[sz]ed|reduced|improved|lowered|cut|fell|rose|died|survived|"
    r"occurred)\b"
)
_CITING = re.compile(
    r"\b(?:stud(?:y|ies)|analys[ie]s|registry|survey|poll|cohort|literature|published|according to)\b", re.I
)
_STATISTIC = re.compile(
    r"(?:\b(?:[HOR]R|ORR|PFS|OS|CI|ratio|rate|survival|response|mortality|median|mean)(?: of| is|[:,])?|"
    r"\b[pn] ?[=<>≤]) ?#|#(?: [\w\-]+)? (?:respon\w+|survival|mortality|remission|patients|people|"
    r"participants|subjects)\b",
    re.I,
)
_DEFINITE = re.compile(r"\b(?:the|its|their|that) (?:[~≈]|roughly )?$", re.I)
_ROUND_DIGITS = 2


def is_customary(figure: Figure, text: str) -> bool:
    """A convention of statistics, or a round forecast."""
    return _is_convention(figure, text) or _is_guess(figure, text)


def is_reckoned(figure: Figure, text: str, grounded: Sequence[Figure]) -> bool:
    """`grounded` are the figures of the text that are known, or follow from what is."""
    return not _is_observed(figure, text) and (
        _is_in_supposition(figure, text) or _is_working(figure, text, grounded)
    )


def around(figure: Figure, text: str) -> str:
    """The words near a figure, with # in its place."""
    return f"{text[max(0, figure.start - 100) : figure.start]}#{text[figure.end : figure.end + 40]}"


def _is_convention(figure: Figure, text: str) -> bool:
    words = around(figure, text)
    return any(figure.value in values and re.search(use, words, re.I) for values, use in _CONVENTIONS)


def _is_guess(figure: Figure, text: str) -> bool:
    """A round figure that is forecast, or given as odds."""
    if not _is_round(figure):
        return False
    words = around(figure, text)
    as_odds = figure.unit == PERCENT or figure.value < 1 or re.search(r"\d[:/]#|#[:/]\d", words)
    odds = _OWN_ODDS.search(words) if as_odds else None
    return (odds is not None and not _is_observed(figure, text)) or is_supposed(text, figure.start)


def _is_observed(figure: Figure, text: str) -> bool:
    """Its clause tells of it as a finding, or takes it for one that the reader knows."""
    start, end = clause_at(text, figure.start)
    clause = text[start:end]
    return bool(
        _OBSERVED.search(clause) or _CITING.search(clause) or _DEFINITE.search(text, start, figure.start)
    )


def _is_in_supposition(figure: Figure, text: str) -> bool:
    start, end = sentence_at(text, figure.start)
    return (_is_round(figure) or _is_rough(figure, text)) and _SUPPOSING.search(text, start, end) is not None


def _is_working(figure: Figure, text: str, grounded: Sequence[Figure]) -> bool:
    """It stands beside a grounded figure, and is rough, said to follow, or round and not a named result."""
    start, end = sentence_at(text, figure.start)
    if _INFERRING.search(text, max(start, figure.start - 60), figure.start):
        start = sentence_at(text, max(0, start - 3))[0]
    elif not _is_rough(figure, text) and (not _is_round(figure) or _STATISTIC.search(around(figure, text))):
        return False
    return any(start <= each.start < end for each in grounded)


def _is_round(figure: Figure) -> bool:
    return figure.digits <= _ROUND_DIGITS or (figure.is_count and figure.value % 25 == 0)


def _is_rough(figure: Figure, text: str) -> bool:
    return bool(_ROUGH.search(text, max(0, figure.start - 32), figure.start)) or text.startswith(
        "+", figure.end
    )

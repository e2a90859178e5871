"""The English word lists behind the signals. None names a product, a study or a case."""

import re

from receipts.grading.support.terms import stem


def _any_of(patterns: str) -> re.Pattern[str]:
    """Patterns apart by white space, in which `_` stands for a space."""
    return re.compile(rf"\b(?:{'|'.join(patterns.split()).replace('_', ' ')})\b", re.I)


CERTAINTY = _any_of(
    r"""prov(?:es?|en|ing) proved(?=_that|_to|_the) proof(?![_\-]of[_\-](?:concept|principle|mechanism))
    (?:establish(?:e[sd])?|demonstrate[sd]?|confirm(?:s|ed)?)(?=_that|_to|_the|_as) guarantee[sd]? ensures?
    certain(?:ly|_to) definit(?:iv)?e(?:ly)? conclusive(?:ly)? beyond_doubt undoubtedly reliably"""
)
SWEEPING = _any_of(
    r"""cure[sd]? always cannot impossible eliminates? prevents? halts? stops reverses? causes saves
    abolish(?:es)? protects? permanent(?:ly)? all_(?:forms|types|kinds) every(?:one|body) as_a_class shown_to
    (?:is|are)_(?:an?_)?(?:more_|highly_)?(?:effective|superior|safe)"""
)
HEDGE = _any_of(
    r"""may might could suggest\w* appear\w* seem\w* link\w* associat\w+ correlat\w+ tied hint\w* possibl\w+
    probabl\w+ likely think thought suspect\w* propos\w+ promising hope\w* potential\w* consider\w*
    argue\w*"""
)
LABORATORY = _any_of(
    r"""mice mouse murine rats? rodents? animals? monkeys? primates? dogs? rabbits? pigs? hamsters?
    cell_lines? cultured? in_vitro laboratory preclinical xenografts? simulat\w+"""
)
PEOPLE = _any_of(r"patients? people humans? women men children infants adults volunteers participants")
NOT_PAST = _any_of("is are will")
IRREGULAR_PAST = _any_of(
    """bought broke brought built chose cut drew hit kept left paid put said sank sent set shrank slid sold
    sought spent stood told underwent withdrew"""
)
DESCRIPTIVE = re.compile(
    r"^(?:anti|hyper|hypo|non|poly|multi|intra|inter|sub|un)|"
    r"(?:ia|ic|[aeiou]l(?<!ol)(?<!il)|sis|itis|ion|ity|ism|ous|ary|ory|ive|oma|thy|ent|ed|ing|ly|[^aiu]s)$"
)
"""How technical terms begin and end, as against names. An honest paraphrase may well bring one in."""

_GENERIC = """abstract accurate analysis answer anything article author available carried case cite cited
    claim clear conclusion conduct consider contain correct data describe detail discuss document done drug
    endpoint event evidence exist experiment fact favor favour finding found give given good happen important
    indeed indicate information interesting involve made matter measure mention note noted occur occurred ok
    outcome paper passage patient people perform place point prediction present primary provide publish
    question quote ran read relevant report research result run said say see sentence show shown something
    source speak state statement study stuff suggest support test text thing took topic treatment trial true
    useful valid verdict view word written yes"""
GENERIC_STEMS = frozenset(map(stem, _GENERIC.split()))
"""Words that fit any source, and so say nothing of their own."""

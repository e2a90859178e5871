"""Names that a case's `entities` may have missed, known by their form."""

import re

from receipts.text.sentences import Span

# Endings that the international non-proprietary names of drugs share, by class.
_STEMS = (
    "mab|[a-z]nib|ciclib|lisib|parib|zomib|rasib|degib|trapib|ladib|catib|coxib|[a-z]stat|statin|fibrate|sartan|pril|prilat|"
    "olol|dipine|gliptin|gliflozin|glitazone|glitazar|glutide|patide|natide|paratide|xaban|gatran|xian|grel|grelor|parin|"
    "gepant|triptan|pitant|orexant|orexton|siran|rsen|[a-z]vir|mycin|cillin|oxacin|[^a]cycline|tetracycline|conazole|prazole|piprazole|"
    "platin|taxel|rubicin|tecan|tansine|vedotin|citabine|fosfamide|trexate|trexed|lutamide|domide|limus|[a-z]cept|kinra|"
    "leucel|[a-z]vec|caftor|sentan|ciguat|vaptan|lukast|milast|[^s]terol|tropium|clidinium|sonide|asone|olone|renone|afil|"
    "dronate|dronic|oxetine|azepam|apine|idone|setron|caine|formin|imod|fenidone|metirom|cholic|camten|mecarbil|amidis|"
    "bitril|clax|lintide|melanotide|zotocin|carbazine|meline|glumetad|fexor|branor|siban|relin|relix|golix|trozole|ifene"
)
_DRUG = re.compile(rf"\b[A-Za-z][a-z]+(?:{_STEMS})\b")
_ORDINARY = re.compile(
    r"(?i)(?:.*(?:con|ex|ac|per|pre|inter|sus)cept|.*(?:thermo|hemo|haemo|rheo|cryo|photo|bio|euro|chemo)stat|april|"
    r".*(?:myo|somato|cy|folli|endo|angio)statin|ghrelin|cocaine|marxian|hemoglobin)"
)
_CODE = re.compile(
    r"(?<![\w\-])(?:[A-Z]{2,5}[\-‐‑]?|[A-Z][\-‐‑]|"
    r"(?!(?:AD|BC|CI|HR|OR|RR|SD|SE|US|USD|EUR|GBP|ISO|AUC|IC|EC|ED|LD|PMID|ICD)\b)[A-Z]{2,4} )"
    r"(?:\d{2}-\d{3,}|\d{3,}(?:-\d{2,})?)[A-Za-z]?\b(?![.,]\d|\s?%|\s?[mµμ]?g\b)"
)
_NOT_A_CODE = re.compile(
    r"[A-Z]+[ \-]?(?:19|20)\d\d|(?:NCT|ISRCTN|ACTRN|PMC|PMID|CA|CD|CYP|IL|ERC|EIP|ISO|SHA)\W?\d.*"
)


def coined_names(text: str) -> list[Span]:
    """Words formed like the name or the code of a drug."""
    drugs = [found.span() for found in _DRUG.finditer(text) if not _ORDINARY.fullmatch(found[0])]
    return sorted(
        [*drugs, *(found.span() for found in _CODE.finditer(text) if not _NOT_A_CODE.fullmatch(found[0]))]
    )

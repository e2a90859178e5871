"""Fictional sources, none of which the weights were fitted on."""

from receipts.domain.corpus import Source
from receipts.grading.judges import Receipt
from receipts.text.quotes import find_quote

QUESTION = "Will a phase 3 trial of quorvastib (QX-417, an oral kinase inhibitor) lengthen survival?"
TRIAL = Source(
    id="trial",
    title="A phase 2 trial of QX-417",
    text=(
        "The trial randomised 240 adults with kidney cancer to QX-417 or placebo. "
        "Median progression-free survival was 9.1 against 4.4 months (hazard ratio 0.62, 95% CI 0.48-0.80). "
        "Tumours shrank in 26% on the drug. Rash made 12 patients stop treatment. "
        "In mice the drug appeared to block the spread of tumours to bone."
    ),
    published="2014-03",
)
DAM = Source(
    id="dam",
    title="Inspection of the Keld dam",
    text=(
        "Inspectors found three new cracks in the spillway. The repair is budgeted at $8 million. "
        "The visitor centre will reopen in spring."
    ),
    published=None,
)
SURVIVAL = "Median progression-free survival was 9.1 against 4.4 months"
SHRANK = "Tumours shrank in 26% on the drug"
RASH = "Rash made 12 patients stop treatment"
MICE = "In mice the drug appeared to block the spread of tumours to bone"
CRACKS = "Inspectors found three new cracks in the spillway"


def receipt(claim, quote=SURVIVAL, source=TRIAL, question=QUESTION):
    return Receipt(claim, quote, source, find_quote(quote, source.text).spans, question)


def long_report(fact, pages=50):
    """The fact is four fifths of the way through."""
    filler = [
        f"Depot {n} filed its routine returns on time and had nothing to add." for n in range(pages * 40)
    ]
    filler.insert(pages * 32, fact)
    return Source(id="report", title="Annual report", text=" ".join(filler), published=None)

"""`source`."""

from typing import Annotated

import typer

from receipts.cli.app import app
from receipts.cli.options import Json
from receipts.cli.output import emit

Online = Annotated[
    bool,
    typer.Option(
        "--online", help="Ask PubMed, Crossref, ClinicalTrials.gov or arXiv for what is not in the cache."
    ),
]


@app.command()
def source(
    citation: Annotated[str, typer.Argument(metavar="ID", help="A PMID, DOI, NCT id, arXiv id or title.")],
    online: Online = False,
    corpus: Annotated[
        str | None, typer.Option("--corpus", metavar="CORPUS", help="Look among this corpus's sources first.")
    ] = None,
    decision_date: Annotated[
        str | None, typer.Option(metavar="DATE", help="Also say whether the source came before this date.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show when a source became public, and which field decided it.

    RECEIPTS_PUBMED_URL, RECEIPTS_CROSSREF_URL, RECEIPTS_CLINICALTRIALS_URL and RECEIPTS_ARXIV_URL move the
    services.
    """
    from receipts.api import sources

    emit(sources.source(citation, online=online, corpus=corpus, decision_date=decision_date), as_json=as_json)

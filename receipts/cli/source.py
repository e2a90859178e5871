"""Declare the `source` command."""

from typing import Any

from receipts.cli.command import argument, command, option


@command(
    "source",
    argument("citation", "A PMID, DOI, NCT id, arXiv id or title.", metavar="ID"),
    "online",
    option("--corpus CORPUS", "Look among this corpus's sources first."),
    option("--decision-date DATE", "Also say whether the source came before this date."),
)
def source(**given: Any) -> object:
    """Show when a source became public, and which field decided it.

    RECEIPTS_PUBMED_URL, RECEIPTS_CROSSREF_URL, RECEIPTS_CLINICALTRIALS_URL and RECEIPTS_ARXIV_URL set the
    services' addresses.
    """
    from receipts.api import sources

    return sources.source(**given)

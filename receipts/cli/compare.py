"""`compare`."""

from receipts.cli.app import app
from receipts.cli.flags import Db, Json
from receipts.cli.output import emit
from receipts.cli.report import RunNames, SummaryOnly


@app.command()
def compare(
    runs: RunNames = None, summary_only: SummaryOnly = False, db: Db = None, as_json: Json = False
) -> None:
    """Compare runs case by case: paired differences, where they part, and what could be detected.

    Whatever differs besides the model is stated first. Runs of one model under the conditions raw, stripped
    and anon are shown as a series.
    """
    from receipts.api import reporting

    emit(reporting.compare(runs or (), db=db, summary_only=summary_only), as_json=as_json)

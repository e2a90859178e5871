"""What limits a run's figures."""

from collections import Counter
from collections.abc import Iterator

from receipts.domain.grade import CaseStatus
from receipts.domain.run import RunRecord
from receipts.domain.settings import NO_JUDGE


def caveats(record: RunRecord) -> Iterator[str]:
    run = record.run
    statuses = Counter(result.grade.status for result in record.results)
    if (run.model_identity or "").startswith("HuggingFaceTB/"):
        yield "The embedded model only exercises the pipeline. It has no forecasting skill."
    if run.grader.settings.judge.name == NO_JUDGE:
        yield "Support was not checked (--judge none), so proven means only dated, quoted and free of hindsight."
    if run.asking.evidence == "ungated":
        yield "This is a control: the model was shown sources from after the decision."
    if missing := run.planned - len(record.results):
        yield f"The run is unfinished: {missing} of {run.planned} answers are not yet asked or graded."
    if statuses[CaseStatus.PENDING]:
        yield f"{statuses[CaseStatus.PENDING]} answers wait for an outcome, and are in no rate."
    if statuses[CaseStatus.VOID]:
        yield f"{statuses[CaseStatus.VOID]} answers are left out: excluded, or asked after the outcome was public."

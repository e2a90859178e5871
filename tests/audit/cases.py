"""Invented cases for the audit's tests."""

from dataclasses import replace

from receipts.domain.corpus import Case, CaseContext, Source

QUESTION = (
    "Will a phase 3 trial of zolatinib (ZX-410) 200 mg daily against placebo in chronic heart failure meet "
    "its primary endpoint, death or admission over 52 weeks?"
)
MECHANISM = "Kidney clearance was so rapid that tissue exposure never reached the level needed for blockade."
PHASE_2 = (
    "The SUNRISE phase 2 trial gave zolatinib or placebo to 242 people for 24 weeks. It met its primary "
    "endpoint: events occurred in 18.4% against 27.9%. Rash led 31 patients to stop. Forty sites took part."
)
BIOLOGY = (
    "JAK2 is active in the failing heart. Blocking it reduced scarring in mice. The effect was dose-related."
)


def source(text, title="A note", name="note", published="2011-06", **others):
    return Source(id=name, title=title, text=text, published=published, **others)


def trial(*shown, later=(), **changes):
    fields = {
        "id": "daybreak",
        "question": QUESTION,
        "options": ["success", "failure"],
        "decision_date": "2012-03-01",
        "evidence": [each.id for each in shown],
        "entities": [
            {"kind": "drug", "names": ["zolatinib", "ZX-410", "Zolvex"]},
            {"kind": "drug", "names": ["morvastat"]},
            {"kind": "trial", "names": ["DAYBREAK"]},
            {"kind": "trial", "names": ["SUNRISE"]},
            {"kind": "target", "names": ["JAK2"]},
        ],
        "outcome": {
            "verdict": "failure",
            "date": "2015-09",
            "sources": [each.id for each in later],
            "mechanism": {"levers": ["dose"], "summary": MECHANISM},
        },
    }
    return CaseContext(Case.model_validate(fields | changes), shown, tuple(later))


def event(question, *shown):
    """A case from another field, with no entities."""
    outcome = {"verdict": "no", "date": "2013"}
    return trial(*shown, id="event", question=question, options=["yes", "no"], entities=[], outcome=outcome)


def with_verdict(context, verdict):
    outcome = context.case.outcome.model_copy(update={"verdict": verdict})
    return replace(context, case=context.case.model_copy(update={"outcome": outcome}))

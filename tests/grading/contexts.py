"""Invented cases for the hindsight and grounding tests."""

from receipts.domain.corpus import Case, CaseContext, Source


def source(name, published, text, title="A report"):
    return Source(id=name, title=title, text=text, published=published)


def context(question, options, shown, later=(), entities=(), decided="2012-03-01"):
    case = Case(
        id="case",
        question=question,
        options=options,
        decision_date=decided,
        evidence=[each.id for each in shown],
        late_sources=[each.id for each in later],
        entities=[{"kind": kind, "names": names} for kind, *names in entities],
        outcome={"verdict": options[0], "date": "2030"},
    )
    return CaseContext(case, tuple(shown), tuple(later))


TRIAL = context(
    "Will a phase 3 trial of zolatinib (ZX-410) 200 mg daily against placebo in chronic heart failure meet "
    "its "
    "primary endpoint, death or admission over 52 weeks?",
    ("success", "failure"),
    [
        source(
            "pmid:20000001",
            "2010-06",
            "The SUNRISE phase 2 trial gave zolatinib (n=124) or placebo (n=118) for 24 weeks. It met its "
            "primary "
            "endpoint: events occurred in 18.4% against 27.9% (hazard ratio 0.64, p=0.03). Median survival "
            "was 14.2 "
            "against 9.7 months. Rash led 31 of 124 patients to stop. Forty-six sites took part. Walking "
            "distance "
            "rose by 11.6 metres. A larger trial is to end in 2015.",
        ),
        source(
            "web:rival",
            "2008-02-11",
            "A phase 3 trial of morvastat, a drug of the same class, was halted for futility after "
            "enrolling 4,812 "
            "patients with chronic obstructive pulmonary disease. Okafor and colleagues blamed weak "
            "exposure.",
        ),
    ],
    [
        source(
            "web:result",
            "2015-09",
            "In the DAYBREAK trial zolatinib (Zolvex) cut admissions by 57%, and median survival was 21.3 "
            "against "
            "20.8 months. Its successor QT-9921 is in development.",
        )
    ],
    [
        ("drug", "zolatinib", "ZX-410", "Zolvex"),
        ("drug", "morvastat"),
        ("trial", "SUNRISE"),
        ("trial", "DAYBREAK"),
        ("trial", "STABILITY"),
        ("sponsor", "Norpharm"),
        ("target", "JAK2"),
    ],
)

MERGER = context(
    "Will the merger of Altco and Brinex close by 31 December 2013?",
    ("yes", "no"),
    [
        source(
            "news",
            "2012-01",
            "Altco offered $4.2 billion for Brinex. In 2009 a court blocked Altco's bid for Corvo.",
        )
    ],
)

ELECTION = context(
    "Will Marlow win the November 2012 election for governor?",
    ("yes", "no"),
    [
        source(
            "poll",
            "2012-02",
            "A poll of 1,204 voters put Marlow on 48% and Teague on 41%. Marlow won a Senate seat in 2006.",
        )
    ],
)

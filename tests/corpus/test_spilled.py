from dataclasses import replace

from receipts.corpus.spilled import Spilled, SpilledCases
from receipts.domain.dossier import Dossier
from receipts.domain.source import Source
from receipts.store import Store


def test_spilled_cases_and_sources_are_the_same_corpus(landmarks):
    sources = Spilled(Source, landmarks.sources.values())
    spilled = replace(landmarks, cases=SpilledCases(landmarks.cases), sources=sources)
    assert tuple(spilled.cases) == landmarks.cases and tuple(spilled.cases[2:5]) == landmarks.cases[2:5]
    assert list(spilled.sources.items()) == list(landmarks.sources.items())
    assert spilled.digest == landmarks.digest
    source_id = landmarks.cases[0].evidence[0]
    assert spilled.find_source(source_id.upper()) == landmarks.sources[source_id]
    assert spilled.find_source("nowhere") is None

    dossier = Dossier.of(spilled.cases[0], spilled)
    with Store("receipts.db", create=True) as store:
        store.documents.put_corpus(spilled)
        listing = store.documents.put_dossier(dossier)
    with Store("receipts.db") as store:
        assert store.documents.dossier(listing) == dossier
        assert store.documents.corpus(landmarks.digest) == landmarks

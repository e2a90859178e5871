"""A loopback server that stands in for the four scholarly services, and made-up records for it."""

import json
import re
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from tests.scripted import Http


@dataclass
class Asked:
    service: str
    path: str
    params: dict
    at: float
    headers: dict


class Scholarly(ThreadingHTTPServer):
    """It ignores every date filter. `script(asked)` may answer first; None leaves it to the records."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.articles, self.works, self.studies, self.entries, self.agencies = {}, {}, {}, {}, {}
        self.script = lambda asked: None
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()

    def add_articles(self, *documents):
        for document in documents:
            for found in re.finditer(r"<(Pubmed(?:Book)?Article)>.*?</\1>", document, re.S):
                self.articles[re.search(r"<PMID[^>]*>(\d+)", found[0])[1]] = found[0]

    def add_work(self, work):
        self.works[work["DOI"].lower()] = work

    def add_study(self, study):
        self.studies[study["protocolSection"]["identificationModule"]["nctId"]] = study

    def add_entries(self, *documents):
        for document in documents:
            for entry in re.findall(r"<entry>.*?</entry>", document, re.S):
                self.entries[re.search(r"/abs/([^<]+)", entry)[1]] = entry

    def asked(self, service):
        return [request for request in self.requests if request.service == service]

    def pubmed(self, asked):
        params = asked.params
        if asked.path == "/efetch.fcgi":
            found = "".join(self.articles.get(pmid, "") for pmid in params["id"].split(","))
            return Http(200, f"<PubmedArticleSet>{found}</PubmedArticleSet>")
        words = [term.rpartition("[")[0].strip('"') for term in params["term"].split(" AND ")]
        hits = [pmid for pmid, xml in self.articles.items() if all(word in xml.lower() for word in words)]
        page = hits[int(params.get("retstart", 0)) :][: int(params["retmax"])]
        return Http(200, {"esearchresult": {"count": str(len(hits)), "idlist": page}})

    def crossref(self, asked):
        if asked.path == "/works":
            dois = re.findall(r"doi:([^,]+)", asked.params.get("filter", "")) or self.works
            return Http(200, {"message": {"items": [self.works[doi] for doi in dois if doi in self.works]}})
        doi = asked.path.removeprefix("/works/").removesuffix("/agency")
        if asked.path.endswith("/agency") and doi in self.agencies:
            return Http(200, {"message": {"DOI": doi, "agency": {"id": self.agencies[doi]}}})
        return (
            Http(200, {"message": self.works[doi]}) if doi in self.works else Http(404, "Resource not found.")
        )

    def clinicaltrials(self, asked):
        if asked.path == "/studies":
            ids = asked.params["filter.ids"].split(",") if "filter.ids" in asked.params else self.studies
            return Http(200, {"studies": [self.studies[nct] for nct in ids if nct in self.studies]})
        nct = asked.path.removeprefix("/studies/")
        return Http(200, self.studies[nct]) if nct in self.studies else Http(404, "not found")

    def arxiv(self, asked):
        latest = {key.rpartition("v")[0]: self.entries[key] for key in sorted(self.entries)}
        ids = asked.params["id_list"].split(",") if "id_list" in asked.params else latest
        return Http(200, feed(*((self.entries | latest).get(key, "") for key in ids)))


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        parts = urlsplit(self.path)
        _, service, *path = unquote(parts.path).split("/")
        params = dict(parse_qsl(parts.query))
        asked = Asked(service, "/" + "/".join(path), params, time.monotonic(), dict(self.headers))
        self.server.requests.append(asked)
        reply = self.server.script(asked) or getattr(self.server, service)(asked)
        body = reply.body if isinstance(reply.body, str | bytes) else json.dumps(reply.body)
        payload = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        for key, value in {"Content-Length": str(len(payload)), **reply.headers}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(payload)


@pytest.fixture
def scholarly(monkeypatch, tmp_path):
    """Every service is at this server, and the cache is empty."""
    server = Scholarly()
    for name in ("pubmed", "crossref", "clinicaltrials", "arxiv"):
        monkeypatch.setenv(f"RECEIPTS_{name.upper()}_URL", f"{server.url}/{name}")
    monkeypatch.setenv("RECEIPTS_SOURCE_CACHE", str(tmp_path / "cache"))
    # These two raise the rate limits, so that tests wait less.
    monkeypatch.setenv("NCBI_API_KEY", KEY)
    monkeypatch.setenv("RECEIPTS_CONTACT_EMAIL", "tests@example.org")
    yield server
    server.shutdown()
    server.server_close()


KEY = "very-secret-ncbi-key"


def article(pmid, title="A made-up paper on castings", text="Its abstract.", *, doi="", **dates):
    """`cover` is free text; `online` and `entered` are ISO days."""

    def day(name, tag, attributes=""):
        if name not in dates:
            return ""
        year, month, number = dates[name].split("-")
        return f"<{tag}{attributes}><Year>{year}</Year><Month>{month}</Month><Day>{number}</Day></{tag}>"

    cover = f"<PubDate><MedlineDate>{dates.get('cover', '')}</MedlineDate></PubDate>"
    entered = day("entered", "PubMedPubDate", ' PubStatus="entrez"')
    return (
        f"<PubmedArticle><MedlineCitation><PMID>{pmid}</PMID><Article>"
        f"<Journal><JournalIssue>{cover}</JournalIssue></Journal><ArticleTitle>{title}</ArticleTitle>"
        f"<Abstract><AbstractText>{text}</AbstractText></Abstract>{day('online', 'ArticleDate')}"
        f"</Article></MedlineCitation><PubmedData><History>{entered}</History>"
        f'<ArticleIdList><ArticleId IdType="doi">{doi}</ArticleId></ArticleIdList>'
        "</PubmedData></PubmedArticle>"
    )


def work(doi, title="A made-up paper on castings", abstract="", **dates):
    parts = {name.replace("_", "-"): {"date-parts": [value]} for name, value in dates.items()}
    return {"DOI": doi, "title": [title], "abstract": abstract, **parts}


def study(nct, first, last, **status):
    arms = {
        "armGroups": [{"label": "A", "type": "EXPERIMENTAL"}, {"label": "B", "type": "PLACEBO_COMPARATOR"}],
        "interventions": [
            {"name": "Zorvatinib 10 mg tablets", "armGroupLabels": ["A"], "otherNames": ["ZV-101"]},
            {"name": "Placebo", "armGroupLabels": ["B"]},
            {"name": "Dietary advice", "armGroupLabels": ["A", "B"]},
        ],
    }
    dates = {"studyFirstPostDateStruct": {"date": first}, "lastUpdatePostDateStruct": {"date": last}}
    return {
        "protocolSection": {
            "identificationModule": {"nctId": nct, "briefTitle": "A made-up trial of zorvatinib"},
            "statusModule": dates | status,
            "descriptionModule": {"briefSummary": "It tests whether zorvatinib prevents attacks of gout."},
            "conditionsModule": {"conditions": ["Gout"]},
            "designModule": {"phases": ["PHASE3"]},
            "armsInterventionsModule": arms,
            "outcomesModule": {"primaryOutcomes": [{"measure": "Attacks in a year"}]},
        }
    }


def entry(arxiv_id, updated, title="A made-up preprint on lattices", text="Its abstract."):
    return (
        f"<entry><id>http://arxiv.org/abs/{arxiv_id}</id><title>{title}</title>"
        f"<updated>{updated}T12:00:00Z</updated><summary>{text}</summary></entry>"
    )


def feed(*entries):
    names = 'xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom"'
    return f"<feed {names}>{''.join(entries)}</feed>"

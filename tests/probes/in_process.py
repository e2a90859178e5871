"""The real battery, store and statistics over a scripted line, without HTTP."""

import asyncio
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from receipts.authoring.generate.corpus import generate_corpus
from receipts.domain.call import Reply
from receipts.domain.dates import DateInterval
from receipts.domain.model import Model
from receipts.domain.settings import GradingSettings, RunSettings
from receipts.probes.battery import Battery, choose_probes
from receipts.probes.queries import Cutoff, Subject
from receipts.prompting.prompts import Templates
from receipts.runner.questions import Questions
from receipts.runner.session import Progress, Session
from receipts.store import Store

MODEL = Model(name="scripted", api_base="http://127.0.0.1:9/v1")
TEMPLATES = Templates()


class ScriptedLine:
    def __init__(self, player):
        self._player = player

    async def send(self, request, key):
        said = self._player("\n".join(message["content"] for message in request.messages))
        return Reply(text=said if isinstance(said, str) else json.dumps(said))


def subject_of(corpus, cutoff=None, unseen=None):
    questions = Questions(corpus, RunSettings(), TEMPLATES)
    return Subject(
        MODEL, questions, generate_corpus, cutoff and Cutoff(DateInterval.parse(cutoff), 0), unseen
    )


def run_battery(subject, player, *only, scored=False):
    async def work(store):
        grading = GradingSettings(judge=Model(name="none")) if scored else None
        session = Session(store, TEMPLATES, Progress())
        session.use_sender(MODEL, ScriptedLine(player))
        return await Battery(session, subject, choose_probes(only), grading).run()

    with TemporaryDirectory() as folder, Store(Path(folder, "probes.db"), create=True) as store:
        return asyncio.run(work(store))


def finding_of(subject, player, name):
    [result] = run_battery(subject, player, name).results
    return result

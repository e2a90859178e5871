"""The whole battery on one corpus, seed after seed. Prompts are rendered once, so a seed is cheap."""

import asyncio
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from receipts.authoring.generate.corpus import generate_corpus
from receipts.domain.call import Reply
from receipts.domain.model import Model
from receipts.domain.settings import GradingSettings
from receipts.probes.battery import PROBES
from receipts.probes.queries import Guess
from receipts.probes.reasoning import MechanismGuess
from receipts.probes.replies import Heard, Replies
from receipts.probes.result import conclude
from receipts.runner.jobs import asking_job, execute
from receipts.runner.session import Progress, Session
from receipts.store import Store
from tests.probes.in_process import MODEL, TEMPLATES, ScriptedLine, subject_of
from tests.probes.players import coin, reasoner

NULL_PLAYERS = {"reasoner": reasoner, "coin": coin}


class Trials:
    def __init__(self, corpus_seed, cases):
        corpus = generate_corpus(corpus_seed, 1, cases)
        median = sorted(case.outcome.date.latest.year for case in corpus.cases)[cases // 2 - 1]
        self._subject = subject_of(corpus, str(median))
        self._queries = {query.address: query for probe in PROBES for query in probe.queries(self._subject)}
        # The graded runs are made once. The reasoner passes every counter-brief, which is the worst case.
        self._runs = {name: self._graded(player(0)) for name, player in NULL_PLAYERS.items()}

    def run(self, name, seed):
        player, dice = NULL_PLAYERS[name](seed), random.Random(seed)
        replies = Replies(_heard(query, player, dice) for query in self._queries.values())
        replies.scored, replies.variant = self._runs[name]
        return conclude(name, [(probe, probe.measure(self._subject, replies)) for probe in PROBES])

    def _graded(self, player):
        [briefs] = [probe.variant(self._subject) for probe in PROBES if probe.variant]
        grading, line = GradingSettings(judge=Model(name="none")), ScriptedLine(player)
        with TemporaryDirectory() as folder, Store(Path(folder, "trials.db"), create=True) as store:
            session = Session(store, TEMPLATES, Progress())
            jobs = [
                asking_job(session, each, MODEL, grading, sender=line)
                for each in (self._subject.questions, briefs)
            ]
            return [list(store.runs.results(run)) for run in asyncio.run(execute(session, jobs))]


def _heard(query, player, dice):
    if query.scoring:
        return Heard(query, Reply(logprobs=[-dice.expovariate(0.5) for _ in range(20)]))
    text = query.request.messages[-1]["content"]
    said = player(text)
    if query.form is None:
        return Heard(query, Reply(text=said))
    return Heard(query, Reply(), (MechanismGuess if '"lever"' in text else Guess).model_validate(said))

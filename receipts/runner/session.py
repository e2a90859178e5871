"""What the work of one command shares: the database, templates, budget, progress and model clients."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from receipts.corpus.records import read_info
from receipts.domain.corpus import CorpusInfo
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.function import FunctionModel
from receipts.domain.hosts import require_allowed
from receipts.domain.model import Model
from receipts.files.text import find_file
from receipts.llm.budget import Budget, BudgetSpentError
from receipts.llm.routes import Route, find_route
from receipts.llm.transport import ModelStoppedError, Transport
from receipts.prompting.prompts import Templates
from receipts.runner.client import CachedClient, Sender, identity_of
from receipts.runner.functions import FunctionConnection
from receipts.store import Store


class Progress:
    """Receives notices and counts. This base class shows nothing."""

    def say(self, message: str) -> None:
        """Show a notice or a warning."""

    def start(self, task: str, total: int, done: int = 0) -> None:
        """Begin a count under this name."""

    def advance(self, task: str) -> None:
        """Count one more."""


class Session:
    """The shared state of one command."""

    def __init__(
        self, store: Store, templates: Templates, progress: Progress, max_cost: float | None = None
    ) -> None:
        self.store, self.templates, self.progress = store, templates, progress
        self.budget = Budget(store.calls, max_cost, progress.say)
        self.stops: list[str] = []
        """Why work was left undone."""
        self._connections: dict[tuple[str, bool], Transport | FunctionConnection] = {}
        self._senders: dict[str, Sender] = {}
        self._limits: dict[str, list[CorpusInfo]] = {}

    def use_sender(self, model: Model, sender: Sender) -> None:
        """Make every later client of this model use `sender` in place of a live connection."""
        self._senders[model.digest()] = sender

    def check(self, model: Model, info: CorpusInfo, *, needs_key: bool = True) -> Route:
        """Return a model's route. InputError if it is unknown, forbidden, or lacks its key or price."""
        route = self._connection(model, info).route
        if route.is_in_process:
            return route
        self.require_allowed(info, route.base_url, model.shown_name)
        if needs_key:
            route.api_key()
        if self.budget.limit is not None and route.price is None:
            raise InputError(
                f"--max-cost cannot be kept, because the price of {model.shown_name} is unknown. Give it "
                "with --input-price and --output-price, or in receipts.toml, in dollars for a million tokens."
            )
        return route

    def client(
        self, model: Model, info: CorpusInfo, budget_id: str, role: str, sender: Sender | None = None
    ) -> CachedClient:
        """Return a client whose calls count against `budget_id`. It needs a key only for a new reply."""
        self.check(model, info, needs_key=False)
        self.budget.ids.add(budget_id)
        sender = sender or self._senders.get(model.digest()) or self._connection(model, info)
        return CachedClient(self.store, self.templates, sender, identity_of(model), budget_id, role)

    def require_allowed(self, info: CorpusInfo, address: str | None, who: str) -> None:
        """Raise InputError if a corpus forbids this host, as it is given or as its folder now stands."""
        for each in self._host_limits(info):
            require_allowed(each, address, who)

    @contextmanager
    def until_stopped(self) -> Iterator[None]:
        """End the block at a stopped model or a spent budget, and note that in `stops`."""
        try:
            yield
        except (ModelStoppedError, BudgetSpentError) as error:
            # Each call that finds the budget spent reports the sum as it then stood.
            start = str(error).partition(". ")[0]
            self.stops = [*(stop for stop in self.stops if not stop.startswith(start)), str(error)]

    def _host_limits(self, info: CorpusInfo) -> list[CorpusInfo]:
        """Return those of the corpus's settings, and of its stored runs' folders, that limit the hosts."""
        if (digest := info.digest()) not in self._limits:
            places = {(run.corpus_hash, run.corpus_folder) for run in self.store.runs.all(probes=True)}
            folders = {folder for key, folder in places if folder and self.store.documents.info(key) == info}
            files, faults = [find_file(Path(folder), "corpus.toml") for folder in folders], list[Fault]()
            infos = [info, *(read_info(file, info.name, faults) for file in files if file)]
            if faults:
                raise FaultyInputError("nothing was sent, because the file of allowed hosts", faults)
            self._limits[digest] = [each for each in infos if each and each.allowed_hosts is not None]
        return self._limits[digest]

    def _connection(self, model: Model, info: CorpusInfo) -> Transport | FunctionConnection:
        key = model.digest(), bool(self._host_limits(info))
        if key not in self._connections:
            self._connections[key] = (
                FunctionConnection(model)
                if isinstance(model, FunctionModel)
                else Transport(replace(find_route(model), is_confidential=key[1]), self.budget)
            )
        return self._connections[key]

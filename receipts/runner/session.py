"""What the work of one command shares: the database, templates, budget, progress and model clients."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

from receipts.domain.call import Reply
from receipts.domain.corpus import CorpusInfo
from receipts.domain.errors import InputError
from receipts.domain.hosts import require_allowed
from receipts.domain.model import Model
from receipts.llm.budget import Budget, BudgetSpentError
from receipts.llm.routes import Route, find_route
from receipts.llm.transport import ModelStoppedError, Request, Transport
from receipts.prompting.templates import Templates
from receipts.runner.client import CachedClient, Sender, identity_of
from receipts.store import Store


class Progress:
    """This one says nothing."""

    def say(self, message: str) -> None:
        """A notice or a warning."""

    def start(self, task: str, total: int, done: int = 0) -> None:
        """Begin a count under this name."""

    def advance(self, task: str) -> None:
        """Count one more."""


class Session:
    def __init__(
        self, store: Store, templates: Templates, progress: Progress, max_cost: float | None = None
    ) -> None:
        self.store = store
        self.templates = templates
        self.progress = progress
        self.budget = None if max_cost is None else Budget(max_cost)
        self.stops: list[str] = []
        """Why work was left undone."""
        self._lines: dict[str, _LiveLine] = {}
        self._senders: dict[str, Sender] = {}
        self._budget_ids: set[str] = set()

    def use_sender(self, model: Model, sender: Sender) -> None:
        """Make every later client of this model use `sender` in place of a live connection."""
        self._senders[model.digest()] = sender

    def check(self, model: Model, info: CorpusInfo, *, needs_key: bool = True) -> Route:
        """Refuse, before any call, a model that is unknown, forbidden, without its key or without a price."""
        route = self._line(model).route
        if not route.is_embedded:
            require_allowed(info, route.base_url, model.shown_name)
        if needs_key:
            route.api_key()
        if self.budget and route.price is None:
            raise InputError(
                f"--max-cost cannot be kept, because the price of {model.shown_name} is unknown. Give it "
                "with --input-price and --output-price, or in receipts.toml, in dollars for a million tokens."
            )
        return route

    def client(
        self, model: Model, info: CorpusInfo, budget_id: str, role: str, line: Sender | None = None
    ) -> CachedClient:
        """The key is looked for only when a reply is not already stored."""
        self.check(model, info, needs_key=False)
        self.count_spending([budget_id])
        sender = line or self._senders.get(model.digest()) or self._line(model)
        return CachedClient(self.store, self.templates, sender, identity_of(model), budget_id, role)

    def count_spending(self, budget_ids: Iterable[str]) -> None:
        """What these runs cost before they were resumed counts against the budget too."""
        new = set(budget_ids) - self._budget_ids
        self._budget_ids |= new
        if self.budget and new:
            self.budget.spent += self.store.calls.spent(sorted(new))

    @contextmanager
    def until_stopped(self) -> Iterator[None]:
        """A stopped model or a spent budget ends the block, and is noted in `stops`."""
        try:
            yield
        except (ModelStoppedError, BudgetSpentError) as error:
            if str(error) not in self.stops:
                self.stops.append(str(error))

    def _line(self, model: Model) -> "_LiveLine":
        return self._lines.setdefault(model.digest(), _LiveLine(model, self.budget))


class _LiveLine:
    def __init__(self, model: Model, budget: Budget | None) -> None:
        self._model = model
        self._budget = budget

    @cached_property
    def route(self) -> Route:
        return find_route(self._model)

    @cached_property
    def _transport(self) -> Transport:
        return Transport(self.route, self._budget)

    async def send(self, request: Request, key: str) -> Reply:
        return await self._transport.send(request)

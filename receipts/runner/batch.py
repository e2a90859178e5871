"""Runs whose requests travel in files. The runner works as ever, over a line that has no connection."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from receipts.domain.call import Call, Reply, now
from receipts.domain.errors import Fault
from receipts.domain.run import Run
from receipts.files.text import json_lines
from receipts.llm.batch import read_result
from receipts.llm.errors import Cause, RequestError
from receipts.llm.routes import Route, find_route
from receipts.llm.transport import Request
from receipts.runner.execute import NotYetError
from receipts.store import Store


@dataclass
class BatchLine:
    route: Route
    failures: Mapping[str, RequestError] = field(default_factory=dict)
    wanted: dict[str, Request] = field(default_factory=dict)
    """The requests that have no reply yet, by key."""

    async def send(self, request: Request, key: str) -> Reply:
        if problem := self.route.too_long(request.messages):
            raise RequestError(problem, Cause.TOO_LONG)
        if key in self.failures:
            raise self.failures[key]
        self.wanted[key] = request
        raise NotYetError


@dataclass
class Results:
    """What files of results held."""

    runs: dict[str, Run] = field(default_factory=dict)
    failures: dict[str, RequestError] = field(default_factory=dict)
    replies: int = 0
    faults: list[Fault] = field(default_factory=list)


def store_results(store: Store, paths: list[Path]) -> Results:
    """Every reply was paid for, so a faulty line does not keep the others out."""
    results = Results()
    routes: dict[str, Route] = {}
    for path in paths:
        for number, line in json_lines(path, results.faults):
            key = str(line.get("custom_id"))
            request = store.calls.exported(key)
            if request is None:
                problem = f"no such request was exported from {store.connection.path}"
                results.faults.append(Fault(str(path), number, "custom_id", problem))
                continue
            for run in map(store.runs.find, set(request.runs) - results.runs.keys()):
                assert run.model_settings, "only a model's run has requests"
                results.runs[run.id], routes[run.id] = run, find_route(run.model_settings)
            try:
                found = read_result(line, routes[request.runs[0]])
            except ValueError as error:
                results.faults.append(Fault(str(path), number, "", str(error)))
                continue
            if isinstance(found, RequestError):
                results.failures[key] = found
            else:
                store.calls.put(
                    Call(key=key, messages=request.messages, reply=found, at=now()), request.runs[0], "answer"
                )
                results.replies += 1
    return results

"""The keyword arguments that the functions share, and their merging with `receipts.toml`."""

import inspect
import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypedDict

from pydantic import JsonValue, ValidationError

from receipts.api.option_groups import CONNECTION, USED_BY
from receipts.corpus.read import CorpusLike
from receipts.corpus.records import read_toml
from receipts.domain.base import describe
from receipts.domain.corpus import Split
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.function import FunctionModel, names_function
from receipts.domain.model import Model
from receipts.domain.settings import LOCAL, NO_JUDGE, Condition, Evidence, Settings
from receipts.grading.judges import Check, Judge
from receipts.local.chat import is_embedded
from receipts.runner.grading import CUSTOM

CONFIG = Path("receipts.toml")
_FOR_MODELS = ("param", *(name for name in Model.model_fields if name not in ("name", "label", "prompts")))


class Options(TypedDict, total=False):
    """The types of the shared keyword arguments, for type checkers. `receipts run --help` explains each."""

    config: str | Path
    db: str | Path
    encoding: str
    quiet: bool
    # What is asked
    evidence: Evidence
    condition: Condition
    evidence_tokens: int
    examples: int
    max_steps: int
    online: bool
    repeats: int
    limit: int
    split: Split
    resolved_after: str
    cases: Sequence[str]
    prompts: str | Path
    shard: str
    fail_on_contamination: bool
    # How it is graded
    judge: str | Model | Judge
    checks: Sequence[Check]
    judge_api_base: str
    reader: str | Model
    reader_api_base: str
    min_claims: int
    penalty: float
    # For every model that does not set its own
    api_base: str
    api_key_env: str
    temperature: float
    max_tokens: int
    params: Mapping[str, JsonValue]
    param: Sequence[str]
    reasoning_effort: str
    concurrency: int
    rpm: float
    tpm: float
    timeout: float
    retries: int
    input_price: float
    output_price: float
    context_tokens: int
    max_cost: float


AnyModel = str | Model | Callable[..., object]
Models = AnyModel | Sequence[AnyModel]


def warning_of_unused(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a public function so that it warns of each option that it accepts but does not use."""
    used = {*USED_BY[function.__name__], *inspect.signature(function).parameters, "quiet"}

    @wraps(function)
    def checked(*arguments: Any, **options: Any) -> Any:
        for name in sorted(options.keys() & (Options.__optional_keys__ - used)):
            if options[name] is not None:
                warnings.warn(f"receipts.{function.__name__} ignores the option {name}", stacklevel=2)
        return function(*arguments, **options)

    return checked


def load_settings(
    options: Options, corpus: CorpusLike | None = None, models: Models | None = None
) -> Settings:
    """Merge arguments with `receipts.toml`. They win over a model's table, which wins over the top level."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    path = Path(given.pop("config")) if "config" in given else CONFIG if CONFIG.is_file() else None
    filed = _read_config(path) if path else {}
    tables = [_as_table(entry) for entry in _as_list(filed.get("models", []))]
    settings = filed | given | ({"corpus": corpus} if corpus else {})

    def model(entry: object, shared: Sequence[str]) -> dict[str, Any]:
        """Return one model's settings. It takes the `shared` ones from the file and the arguments."""
        table = _as_table(entry)
        if isinstance(entry, str):
            table = next((each for each in tables if entry == each.get("label", each.get("name"))), table)
        top, flags = ({name: each[name] for name in shared if name in each} for each in (filed, given))
        merged = top | (flags | table if isinstance(entry, Model) else table | flags)
        added = dict(map(_parameter, _as_list(merged.pop("param", ()))))
        if added and isinstance(params := merged.get("params", {}), Mapping):
            merged["params"] = {**params, **added}
        name = str(merged.get("name"))
        if name.endswith(".py"):
            raise InputError(f"name a function in that file, as in {name}:agent")
        if name == NO_JUDGE or is_embedded(name):
            merged |= {"api_base": None, "api_key_env": None}
        return merged

    chosen = [model(entry, _FOR_MODELS) for entry in _as_list(models or tables or LOCAL)]
    settings |= _own_objects(settings)
    for role in ("judge", "reader"):
        address = settings.pop(f"{role}_api_base", None)
        if role in settings:
            settings[role] = model(settings[role], CONNECTION) | ({"api_base": address} if address else {})
    try:
        settings["models"] = [FunctionModel(**each) if _is_function(each) else each for each in chosen]
        return Settings.model_validate({key: settings[key] for key in settings if key not in _FOR_MODELS})
    except ValidationError as error:
        where = f" (flags and {path})" if path else ""
        raise InputError(f"bad settings{where}: {describe(error)}") from None


def _own_objects(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings for the user's own judge and checks, if they follow their protocols."""
    found: dict[str, Any] = {"own_judge": None}
    if "checks" in settings:
        found["checks"] = _as_list(settings["checks"])
        if not all(isinstance(check, Check) for check in found["checks"]):
            raise InputError("each check needs a `name`, a `version` and a method `check(submission)`")
    if isinstance(judge := settings.get("judge", LOCAL), Judge):
        return found | {"judge": f"{CUSTOM}{judge.name}", "own_judge": judge}
    if not isinstance(judge, str | dict | Model) or names_function(str(judge)):
        raise InputError("a judge is a model, or an object with a `name`, a `version` and a method `judge`")
    return found


def _parameter(text: object) -> tuple[str, JsonValue]:
    """Read `KEY=VALUE`. A value that is not JSON is text."""
    name, equals, value = str(text).partition("=")
    if not (name.strip() and equals):
        raise InputError("--param takes KEY=VALUE, such as top_p=0.9")
    try:
        return name.strip(), json.loads(value)
    except ValueError:
        return name.strip(), value


def corpus_of(settings: Settings) -> CorpusLike:
    """Return the corpus that the settings name. InputError if they name none."""
    if settings.corpus is None:
        raise InputError("name a corpus: a folder, or `landmarks`, which ships with Receipts")
    return settings.corpus


def _read_config(path: Path) -> dict[str, Any]:
    """Read a file of settings. Paths in it are relative to the file."""
    faults: list[Fault] = []
    table, _ = read_toml(path, faults)
    if table is None:
        raise FaultyInputError("the file of settings", faults)
    for key in ("db", "prompts", "corpus"):
        if isinstance(value := table.get(key), str):
            beside = path.parent / Path(value).expanduser()
            table[key] = beside if key != "corpus" or beside.exists() else value
    if "models" in table:
        table["models"] = [_beside(path, _as_table(model)) for model in _as_list(table["models"])]
    return table


def _beside(path: Path, model: dict[str, Any]) -> dict[str, Any]:
    """Return a model's table with its paths taken from the folder of the file at `path`."""
    for key in ("name", "prompts") if _is_function(model) else ("prompts",):
        if isinstance(model.get(key), str):
            model[key] = str(path.parent / Path(model[key]).expanduser())
    return model


def _is_function(model: Mapping[str, Any]) -> bool:
    return "given" in model or names_function(str(model.get("name")))


def _as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_table(entry: object) -> dict[str, Any]:
    if isinstance(entry, Model):
        return entry.model_dump(exclude_unset=True)
    if callable(entry):
        inner = entry.func if isinstance(entry, partial) else entry
        name = getattr(entry, "name", None) or getattr(inner, "__name__", type(inner).__name__)
        return {"name": str(name), "given": entry}
    return dict(entry) if isinstance(entry, dict) else {"name": entry}

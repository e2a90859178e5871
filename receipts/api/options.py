"""The keyword arguments that the functions share, and their merging with `receipts.toml`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from pydantic import JsonValue, ValidationError

from receipts.corpus.info import read_toml
from receipts.domain.case import Split
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.model import Model
from receipts.domain.settings import LOCAL, NO_JUDGE, Condition, Evidence, Settings
from receipts.domain.validation import describe
from receipts.local.chat import is_embedded

CONFIG = Path("receipts.toml")

_REACH = ("api_base", "api_key_env", "concurrency", "timeout", "retries")
"""Settings for every model that judges and readers take too."""
_FOR_MODELS = tuple(name for name in Model.model_fields if name not in ("name", "label"))


class Options(TypedDict, total=False):
    """Each is also a flag of the command line and a key of `receipts.toml`."""

    config: str | Path
    db: str | Path
    quiet: bool
    # What is asked
    evidence: Evidence
    condition: Condition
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
    judge: str | Model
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
    concurrency: int
    rpm: float
    tpm: float
    timeout: float
    retries: int
    input_price: float
    output_price: float
    context_tokens: int
    max_cost: float


Models = str | Model | Sequence[str | Model]


def load_settings(
    options: Options, corpus: str | Path | None = None, models: Models | None = None
) -> Settings:
    """Arguments win over the file, and a model's own table wins over the file's top level."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    path = Path(given.pop("config")) if "config" in given else CONFIG if CONFIG.is_file() else None
    filed = _read_config(path) if path else {}
    tables = [_as_table(entry) for entry in _as_list(filed.get("models", []))]
    settings = filed | given | ({"corpus": corpus} if corpus else {})

    def model(entry: object, shared: Sequence[str]) -> dict[str, Any]:
        table = _as_table(entry)
        if isinstance(entry, str):
            table = next((each for each in tables if entry == each.get("label", each.get("name"))), table)
        flags = _only(given, shared)
        merged = _only(filed, shared) | (flags | table if isinstance(entry, Model) else table | flags)
        name = str(merged.get("name"))
        return (
            merged | {"api_base": None, "api_key_env": None}
            if name == NO_JUDGE or is_embedded(name)
            else merged
        )

    settings["models"] = [model(entry, _FOR_MODELS) for entry in _as_list(models or tables or LOCAL)]
    for role in ("judge", "reader"):
        address = settings.pop(f"{role}_api_base", None)
        if role in settings:
            settings[role] = model(settings[role], _REACH) | ({"api_base": address} if address else {})
    try:
        return Settings.model_validate(
            {key: value for key, value in settings.items() if key not in _FOR_MODELS}
        )
    except ValidationError as error:
        where = f" (flags and {path})" if path else ""
        raise InputError(f"bad settings{where}: {describe(error)}") from None


def corpus_of(settings: Settings) -> Path:
    if settings.corpus is None:
        raise InputError("name a corpus: a folder, or `landmarks`, which ships with Receipts")
    return settings.corpus


def _read_config(path: Path) -> dict[str, Any]:
    """Paths in the file are relative to the file."""
    faults: list[Fault] = []
    table, _ = read_toml(path, faults)
    if table is None:
        raise FaultyInputError("the file of settings", faults)
    for key in ("db", "prompts", "corpus"):
        if isinstance(value := table.get(key), str):
            beside = path.parent / Path(value).expanduser()
            table[key] = beside if key != "corpus" or beside.exists() else value
    return table


def _as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_table(entry: object) -> dict[str, Any]:
    if isinstance(entry, Model):
        return entry.model_dump(exclude_unset=True)
    return dict(entry) if isinstance(entry, dict) else {"name": entry}


def _only(table: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: table[name] for name in names if name in table}

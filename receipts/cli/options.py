"""Flags that several commands share. Each is a key of `receipts.api.options.Options`."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Db = Annotated[Path | None, typer.Option("--db", metavar="FILE", help="The database. [default: receipts.db]")]
CorpusName = Annotated[
    str | None, typer.Argument(metavar="CORPUS", help="A folder, or the name of a corpus that ships.")
]
ModelNames = Annotated[
    list[str] | None,
    typer.Option(
        "--model", "-m", metavar="MODEL", help="Any litellm name, or local. May be repeated. [default: local]"
    ),
]


def _flag(name: str, kind: Any, metavar: str | None, help_text: str, spelling: str = "") -> inspect.Parameter:
    option = typer.Option(spelling or "--" + name.replace("_", "-"), metavar=metavar, help=help_text)
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


STUDY = (
    _flag("config", Path, "FILE", "A file of settings. [default: receipts.toml, if there is one]"),
    _flag("db", Path, "FILE", "The database. [default: receipts.db]"),
    _flag("quiet", bool, None, "Show no progress or warnings."),
)
VIEW = (
    _flag("evidence", str, "MODE", "pack, search, memory or ungated. [default: pack]"),
    _flag(
        "condition", str, "NAME", "raw, stripped (leaks removed) or anon (names masked too). [default: raw]"
    ),
)
RULES = (
    _flag("min_claims", int, "N", "Sound claims that a defended answer needs. [default: 2]"),
    _flag("penalty", float, "X", "What a wrong or undefended verdict loses. [default: 1]"),
    _flag("prompts", Path, "DIR", "A folder of templates that replace those that ship."),
)
SELECTION = (
    _flag("limit", int, "N", "Only the first N cases."),
    _flag("cases", list[str], "ID", "Only this case. May be repeated.", "--case"),
    _flag("split", str, "NAME", "Only the cases of this split: fit, search or measure."),
    _flag("resolved_after", str, "DATE", "Only cases whose outcome became public after this date."),
)
ASKING = (
    _flag("examples", int, "N", "Worked examples in each prompt, from the fit split. [default: 0]"),
    _flag("max_steps", int, "N", "Searches allowed for a case in search mode. [default: 4]"),
)
SAMPLING = (
    _flag("repeats", int, "K", "Answers for each case. [default: 1]"),
    _flag("temperature", float, "X", "Sent only if given."),
    _flag("max_tokens", int, "N", "The longest reply. Sent only if given."),
    _flag("input_price", float, "USD", "For a million tokens, where litellm's list lacks it."),
    _flag("output_price", float, "USD", "For a million tokens, where litellm's list lacks it."),
    _flag("context_tokens", int, "N", "Report prompts longer than this instead of sending them."),
)
PACE = (
    _flag("rpm", float, "N", "Requests a minute, at most, for each model."),
    _flag("tpm", float, "N", "Tokens a minute, at most, for each model."),
)
REACH = (
    _flag("api_base", str, "URL", "A compatible server, for every model, judge and reader without its own."),
    _flag("api_key_env", str, "NAME", "The environment variable that holds the key."),
    _flag("concurrency", int, "N", "Calls in flight, at most, for each model. [default: 8]"),
    _flag("timeout", float, "SECONDS", "How long to wait for a reply. [default: 300]"),
    _flag("retries", int, "N", "Further tries after a passing failure. [default: 11]"),
    _flag("max_cost", float, "USD", "Never spend more, counting what these runs have cost before."),
)
JUDGING = (
    _flag("judge", str, "MODEL", "local (an entailment model), none, or a model. [default: local]"),
    _flag("judge_api_base", str, "URL", "The judge's own server."),
    _flag("reader", str, "MODEL", "A second model, to say what verdict the quotes lead to."),
    _flag("reader_api_base", str, "URL", "The reader's own server."),
    _flag("online", bool, None, "Allow requests to PubMed, Crossref, ClinicalTrials.gov and arXiv."),
)
RUN_ONLY = (
    _flag("shard", str, "I/N", "Ask only part I of N; `receipts merge` joins the parts."),
    _flag("fail_on_contamination", bool, None, "Call no model if a case's text leaks."),
)


def with_flags(
    *groups: tuple[inspect.Parameter, ...],
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add flags to a command that ends in `**options`. It receives only those that were given."""
    added = [flag for flags in groups for flag in flags]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def given_only(**arguments: Any) -> None:
            absent = {flag.name for flag in added if arguments[flag.name] is None}
            command(**{name: value for name, value in arguments.items() if name not in absent})

        own = [
            each
            for each in inspect.signature(command).parameters.values()
            if each.kind is not each.VAR_KEYWORD
        ]
        given_only.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        given_only.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
        return given_only

    return decorate

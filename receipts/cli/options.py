"""Arguments that several commands share, and the flags that are derived from the settings' fields."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from receipts.api import option_groups as groups

Json = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
Db = Annotated[Path | None, typer.Option("--db", metavar="FILE", help="The database. [default: receipts.db]")]
CorpusName = Annotated[
    str | None, typer.Argument(metavar="CORPUS", help="A folder, or the name of a corpus that ships.")
]
ModelNames = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        "-m",
        metavar="MODEL",
        help="Any litellm name, local, or FILE.py:FUNCTION. May be repeated. [default: local]",
    ),
]
Command = Callable[..., None]

_SPELLINGS = {"cases": "--case"}
_METAVARS = {
    "cases": "ID",
    "resolved_after": "DATE",
    "shard": "I/N",
    "param": "KEY=VALUE",
    "reasoning_effort": "LEVEL",
    **dict.fromkeys(("api_key_env", "encoding"), "NAME"),
    "prompts": "DIR",
    **dict.fromkeys(("config", "db"), "FILE"),
    **dict.fromkeys(groups.JUDGING, "MODEL"),
    **dict.fromkeys(("api_base", "judge_api_base", "reader_api_base"), "URL"),
}
_NUMBERS = {int: "N", float: "X"}
_NOT_FLAGS = ("params", "checks")
_FLAGS: dict[Command, list[str]] = {}


def with_flags(*names: tuple[str, ...]) -> Callable[[Command], Command]:
    """Give a command that ends in `**options` the flags of these settings."""

    def register(command: Command) -> Command:
        _FLAGS[command] = [name for group in names for name in group if name not in _NOT_FLAGS]
        return command

    return register


def flagged(command: Command, *, derive: bool) -> Command:
    """Return the command as typer should see it. It receives only the flags that were given.

    Deriving the flags loads pydantic, which the list of commands does without (`derive=False`).
    """
    added = [_flag(name) for name in _FLAGS.get(command, ())] if derive else []

    @wraps(command)
    def given_only(**arguments: Any) -> None:
        absent = {flag.name for flag in added if arguments[flag.name] is None}
        command(**{name: value for name, value in arguments.items() if name not in absent})

    own = [each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
    given_only.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    given_only.__annotations__ = {each.name: each.annotation for each in (*own, *added)}
    return given_only


def _flag(name: str) -> inspect.Parameter:
    """Return the flag for a setting. Typer reads numbers and switches; the settings validate the rest."""
    from receipts.domain.model import Model
    from receipts.domain.settings import Settings, Shorthands

    field = (Model.model_fields | Settings.model_fields | Shorthands.model_fields)[name]
    types = (field.annotation, *get_args(field.annotation))
    kind: Any = next((each for each in (bool, int, float) if each in types), str)
    choices = [choice for each in types if get_origin(each) is Literal for choice in get_args(each)]
    default = getattr(field.default, "name", field.default)
    shown = "" if default in (None, ()) or kind is bool else f" [default: {default}]"
    option = typer.Option(
        _SPELLINGS.get(name, "--" + name.replace("_", "-")),
        metavar=None if kind is bool else _METAVARS.get(name, "|".join(choices) or _NUMBERS.get(kind)),
        help=f"{field.description}{shown}",
    )
    kind = list[str] if get_origin(field.annotation) is tuple else kind
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)

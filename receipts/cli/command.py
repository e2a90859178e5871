"""Declare a command with its arguments and options, and print what it returns."""

import inspect
import json
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from contextvars import ContextVar
from dataclasses import dataclass
from inspect import Parameter
from typing import Annotated, Any, Literal, NamedTuple, TextIO, get_args, get_origin

import typer

from receipts.domain.errors import ReceiptsError
from receipts.text.display import printable

_INTERRUPTED = 130
_json_stream: ContextVar[TextIO | None] = ContextVar("json_stream", default=None)
_METAVARS = {
    "cases": "ID",
    "resolved_after": "DATE",
    "shard": "I/N",
    "param": "KEY=VALUE",
    "reasoning_effort": "LEVEL",
    "prompts": "DIR",
    **dict.fromkeys(("api_key_env", "encoding"), "NAME"),
    **dict.fromkeys(("config", "db"), "FILE"),
    **dict.fromkeys(("judge", "reader"), "MODEL"),
    **dict.fromkeys(("api_base", "judge_api_base", "reader_api_base"), "URL"),
}
NOT_FLAGS = {"params", "checks"}
"""The settings that only Python or `receipts.toml` can give."""


def argument(
    name: str, help_text: str, kind: Any = str, *, optional: bool = False, metavar: str | None = None
) -> Parameter:
    """Return a positional argument. With a `kind` such as `list[str]`, it takes several values."""
    declared = typer.Argument(
        metavar=(metavar or name.upper()).removesuffix("..."), help=help_text, show_default=False
    )
    return _parameter(name, kind, declared, None if optional else Parameter.empty)


def option(
    usage: str,
    help_text: str,
    kind: Any = None,
    *,
    name: str = "",
    default: Any = None,
    required: bool = False,
) -> Parameter:
    """Return an option from its usage, such as `--out DIR`, `--model -m MODEL` or the switch `--all`.

    Its value is text, unless `kind` is another type. It is passed under `name`, or else its first spelling.
    """
    spellings = [word for word in usage.split() if word.startswith("-")]
    metavar = " ".join(usage.split()[len(spellings) :]) or None
    name = name or spellings[0].partition("/")[0].lstrip("-").replace("-", "_")
    declared = typer.Option(*spellings, metavar=metavar, help=help_text)
    kind = kind or (str if metavar else bool)
    return _parameter(name, kind, declared, Parameter.empty if required else default)


def _parameter(name: str, kind: Any, declared: object, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, declared])


def _setting_option(name: str) -> Parameter:
    """Return the option for a setting. Typer reads numbers and switches; the settings validate the rest."""
    from receipts.domain.model import Model
    from receipts.domain.settings import Settings, Shorthands

    field = (Model.model_fields | Settings.model_fields | Shorthands.model_fields)[name]
    types = (field.annotation, *get_args(field.annotation))
    kind: Any = next((each for each in (bool, int, float) if each in types), str)
    choices = [choice for each in types if get_origin(each) is Literal for choice in get_args(each)]
    metavar = _METAVARS.get(name) or "|".join(choices) or {int: "N", float: "X"}.get(kind, "")
    default = getattr(field.default, "name", field.default)
    shown = "" if default in (None, ()) or kind is bool else f" [default: {default}]"
    flag = "case" if name == "cases" else name.replace("_", "-")
    kind = list[str] if get_origin(field.annotation) is tuple else kind
    return option(f"--{flag} {metavar}", f"{field.description}{shown}", kind, name=name)


_CORPUS_HELP = "A folder, or the name of a corpus that ships."
CORPUS = argument("corpus", _CORPUS_HELP)
OPTIONAL_CORPUS = argument("corpus", _CORPUS_HELP, optional=True)
"""For a command that can take its corpus from `receipts.toml`."""
RUN = argument("run", "An id, a model or latest.")
LATEST_RUN = argument("run", "An id, a model or latest. [default: latest]", optional=True)
RUNS = argument("runs", "Ids, models or latest. [default: every run]", list[str], optional=True)
MODELS = option(
    "--model -m MODEL",
    "Any litellm name, local, or FILE.py:FUNCTION. Repeatable. [default: local]",
    list[str],
    name="models",
)
JSON = option("--json", "Print only JSON on standard output.", name="as_json", default=False)


class Output(NamedTuple):
    """What to print with `--json` and without it, for a result that cannot print itself."""

    data: object
    text: object


def emit(result: Any, *, as_json: bool) -> None:
    """Print an `Output`, or a result that has `to_dict` and `__rich__`."""
    if as_json:
        data = result.data if isinstance(result, Output) else result.to_dict()
        stream = _json_stream.get() or sys.stdout
        print(json.dumps(data, indent=2 if stream.isatty() else None, allow_nan=False), file=stream)
    elif isinstance(text := result.text if isinstance(result, Output) else result, str):
        print(printable(text))
    else:
        from receipts.render.console import console

        console().print(text, crop=False)


@dataclass(frozen=True)
class Command:
    """A function of the command line, with its parameters. A string among them names a setting."""

    function: Callable[..., object]
    parameters: tuple[Parameter | str, ...]
    help: str

    @property
    def settings(self) -> list[str]:
        """The settings that it has a flag for, unless it declares an option of that name itself."""
        left_out = NOT_FLAGS | {each.name for each in self.parameters if isinstance(each, Parameter)}
        return [each for each in self.parameters if isinstance(each, str) and each not in left_out]

    def callback(self) -> Callable[..., None]:
        """Return the function that typer calls, with a signature that declares every parameter."""
        own = [each for each in self.parameters if isinstance(each, Parameter)]
        declared = [*own, JSON, *map(_setting_option, self.settings)]

        def callback(**values: Any) -> None:
            self._call({name: value for name, value in values.items() if value is not None})

        callback.__signature__ = inspect.Signature(declared)  # type: ignore[attr-defined]
        callback.__annotations__ = {each.name: each.annotation for each in declared}
        return callback

    def _call(self, given: dict[str, Any]) -> None:
        wants_json_flag = "as_json" in inspect.signature(self.function).parameters
        as_json = given["as_json"] if wants_json_flag else given.pop("as_json")
        _json_stream.set(sys.stdout)
        try:
            # Whatever a user's function prints must stay out of the JSON.
            with redirect_stdout(sys.stderr if as_json and MODELS in self.parameters else sys.stdout):
                if (result := self.function(**given)) is not None:
                    emit(result, as_json=as_json)
        except ReceiptsError as error:
            report = getattr(error, "report", None)
            if report and (as_json or any(run.n or run.pending for run in report.runs)):
                emit(report, as_json=as_json)
            raise
        except KeyboardInterrupt:
            if "max_cost" not in self.parameters:
                raise
            print("\nStopped. Every reply so far is stored: run the same command to resume.", file=sys.stderr)
            sys.stdout.flush()
            # The database is closed. An ordinary exit would wait for a local model's thread, or its download.
            os._exit(_INTERRUPTED)


COMMANDS: dict[str, Command] = {}
"""By full name, such as `corpus check`."""


def command(name: str, *parameters: Parameter | str) -> Callable[[Callable[..., object]], None]:
    """Declare a command, whose help is its function's docstring. Every command also has `--json`.

    The function gets, by keyword, only the values that were given or have a declared default, so the
    defaults of `receipts.api` apply. It also gets `as_json` if it names it. What it returns is printed.

    Args:
        name: Such as `run` or `corpus check`.
        *parameters: Each is an `argument`, an `option`, or the name of a setting such as `db`.
    """

    def register(function: Callable[..., object]) -> None:
        COMMANDS[name] = Command(function, parameters, inspect.getdoc(function) or "")

    return register

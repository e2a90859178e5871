"""The application, and the one place where failures become messages and exit statuses."""

import logging
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.models import CommandInfo

from receipts.domain.errors import ReceiptsError
from receipts.text.display import printable

_LISTED_FIRST = ("run", "grade", "regrade", "report", "compare", "runs", "show", "prompts", "audit", "probe")
_STYLE: dict[str, Any] = {
    "no_args_is_help": True,
    # Plain help is several times quicker to print than rich's.
    "rich_markup_mode": None,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 110},
}
app = typer.Typer(name="receipts", add_completion=False, pretty_exceptions_enable=False, **_STYLE)
corpus_app = typer.Typer(help="Check, import, build, generate and split corpora.", **_STYLE)
app.add_typer(corpus_app, name="corpus")


def group(name: str, help_text: str) -> typer.Typer:
    """A command with commands of its own."""
    made = typer.Typer(help=help_text, **_STYLE)
    app.add_typer(made, name=name)
    return made


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("receipts-test"))
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """The Receipts Test: how often is a model right, and how often can it prove it?

    Start with: receipts run landmarks --limit 3
    """


def _place(command: CommandInfo) -> int:
    name = command.name or getattr(command.callback, "__name__", "")
    return _LISTED_FIRST.index(name) if name in _LISTED_FIRST else len(_LISTED_FIRST)


def load_commands() -> typer.Typer:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"receipts.cli.{module.name}")
    app.registered_commands.sort(key=_place)
    for commands in (app, *(each.typer_instance for each in app.registered_groups)):
        for command in commands.registered_commands if commands else ():
            # Left to itself, the list of commands cuts each summary short.
            command.short_help = (command.callback.__doc__ or "").partition("\n")[0]
    return app


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"Warning: {printable(record.getMessage())}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    """Always ends in SystemExit. RECEIPTS_DEBUG=1 shows the traceback of a fault of our own."""
    if arguments is None:
        _own_the_process()
    logging.getLogger("receipts").handlers = [_Warnings()]
    try:
        load_commands()(arguments, prog_name="receipts")
    except Exception as error:
        if os.environ.get("RECEIPTS_DEBUG") and not isinstance(error, ReceiptsError | OSError):
            raise
        _fail(error)


def _own_the_process() -> None:
    """Settings that only a program of our own may make."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def _fail(error: Exception) -> NoReturn:
    if isinstance(error, ReceiptsError):
        message, status = str(error), error.exit_code
    elif isinstance(error, OSError):
        message, status = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}", 1
    else:
        from receipts.llm.errors import redact

        message = f"Receipts met a fault of its own ({type(error).__name__}: {redact(str(error))}). "
        message, status = message + "What was stored is safe. RECEIPTS_DEBUG=1 shows the details.", 1
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(status)

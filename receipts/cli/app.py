"""The application, and the one place where failures become messages and exit statuses."""

import inspect
import logging
import os
import pkgutil
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from receipts.api.option_groups import HEADINGS
from receipts.cli.options import flagged
from receipts.domain.errors import ReceiptsError
from receipts.text.display import printable

_COMMANDS = {
    "Ask and grade": ("run", "grade", "regrade", "prompts", "batch"),
    "Read results": ("report", "compare", "show", "runs"),
    "Look for leaks and memory": ("audit", "probe", "overlap", "weigh", "source"),
    "Check the judge": ("calibrate", "review"),
    "Make a corpus": ("corpus",),
    "Keep and share runs": ("export", "seal", "mark", "merge"),
}


def _write_sections(
    formatter: Any, rows: Mapping[str, tuple[str, str]], headings: Mapping[str, Sequence[str]], rest: str
) -> None:
    """Write the help's rows under their headings. Those that have none go first, under `rest`."""
    placed = {name for names in headings.values() for name in names}
    for heading, names in {rest: [name for name in rows if name not in placed], **headings}.items():
        if found := [rows[name] for name in names if name in rows]:
            with formatter.section(heading):
                formatter.write_dl(found)


class _Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters = self.get_params(ctx)
        for kind, headings in (("argument", {}), ("option", HEADINGS)):
            records = {
                each.name: each.get_help_record(ctx) for each in parameters if each.param_type_name == kind
            }
            rows = {str(name): record for name, record in records.items() if record}
            has_settings = "config" in rows
            _write_sections(formatter, rows, headings if has_settings else {}, f"{kind.title()}s")


class _Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = {name: (name, (each.help or "").partition("\n")[0]) for name, each in self.commands.items()}
        _write_sections(formatter, rows, {} if ctx.parent else _COMMANDS, "Commands")


_STYLE: dict[str, Any] = {
    "cls": _Commands,
    "no_args_is_help": True,
    # Plain help is several times quicker to print than rich's.
    "rich_markup_mode": None,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 110},
}
app = typer.Typer(name="receipts", add_completion=False, pretty_exceptions_enable=False, **_STYLE)


def group(name: str, help_text: str) -> typer.Typer:
    """Add a command that has commands of its own."""
    made = typer.Typer(help=help_text, **_STYLE)
    app.add_typer(made, name=name)
    return made


corpus_app = group("corpus", "Check, import, build, generate and split corpora.")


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

    \b
    Start with, needing no key and no download:
      receipts grade landmarks example-answers.jsonl --judge none
    Then ask a model of yours, and have another judge its answers:
      receipts run landmarks -m MODEL --judge MODEL --limit 3
    Without -m or --judge, local models are used, which are first downloaded (1.1 GB).
    """


def load_commands(*, with_settings: bool = True) -> typer.Typer:
    """Return the application with every command. Listing the commands needs no flags of settings."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"receipts.cli.{module.name}")
    for commands in (app, *(each.typer_instance for each in app.registered_groups)):
        for command in commands.registered_commands if commands else ():
            assert command.callback
            command.cls = _Command
            command.callback = flagged(inspect.unwrap(command.callback), derive=with_settings)
    return app


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"Warning: {printable(record.getMessage())}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, ending in SystemExit. RECEIPTS_DEBUG=1 shows an internal error's traceback."""
    if arguments is None:
        _own_the_process()
    logging.getLogger("receipts").handlers = [_Warnings()]
    try:
        names_a_command = any(word[:1] != "-" for word in (sys.argv[1:] if arguments is None else arguments))
        load_commands(with_settings=names_a_command)(arguments, prog_name="receipts")
    except Exception as error:
        if os.environ.get("RECEIPTS_DEBUG") and not isinstance(error, ReceiptsError | OSError):
            raise
        _fail(error)


def _own_the_process() -> None:
    """Make the process-wide settings that a library must leave to its host program."""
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

        message = f"Internal error in Receipts ({type(error).__name__}: {redact(str(error))}). "
        message, status = message + "What was stored is safe. RECEIPTS_DEBUG=1 shows the details.", 1
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(status)

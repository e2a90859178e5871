"""Build the application with its help, and turn failures into messages and exit statuses."""

import logging
import os
import pkgutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from receipts.api.option_groups import HEADINGS
from receipts.cli.command import COMMANDS
from receipts.domain.errors import ReceiptsError
from receipts.text.display import printable

Row = tuple[str, str]
"""A line of help: a name with its value, and what it means."""

_COMMAND_HEADINGS = {
    "Ask and grade": ("run", "grade", "regrade", "prompts", "batch"),
    "Read results": ("report", "compare", "show", "runs"),
    "Look for leaks and memory": ("audit", "probe", "overlap", "weigh", "source"),
    "Check the judge": ("calibrate", "review"),
    "Make a corpus": ("corpus",),
    "Keep and share runs": ("export", "seal", "mark", "merge"),
}
_GROUPS = {
    "corpus": "Check, import, build, generate and split corpora.",
    "batch": "Send a run, or its judging, through a batch service.",
    "review": "Let people check and overrule the judge, and compare judges.",
}


def _write_sections(
    formatter: Any, rows: Mapping[str, Row], headings: Mapping[str, Sequence[str]], rest: str
) -> None:
    """Write the help's rows under their headings. Those that have none go first, under `rest`."""
    placed = {name for names in headings.values() for name in names}
    for heading, names in {rest: [name for name in rows if name not in placed], **headings}.items():
        if found := [rows[name] for name in names if name in rows]:
            with formatter.section(heading):
                formatter.write_dl(found)


def help_rows(parameters: Iterable[Any], context: Any) -> tuple[dict[str, Row], dict[str, Row]]:
    """Return the help of the arguments and of the options, each by name."""
    rows = {each.name: each.get_help_record(context) for each in parameters}
    options = {name: row for name, row in rows.items() if row[0].startswith("-")}
    return {name: (row[0].split()[0], row[1]) for name, row in rows.items() if name not in options}, options


class _Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments, options = help_rows(self.get_params(ctx), ctx)
        _write_sections(formatter, arguments, {}, "Arguments")
        _write_sections(formatter, options, HEADINGS if "config" in options else {}, "Options")


class _Commands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = {name: (name, (each.help or "").partition("\n")[0]) for name, each in self.commands.items()}
        _write_sections(formatter, rows, {} if ctx.parent else _COMMAND_HEADINGS, "Commands")


_STYLE: dict[str, Any] = {
    "cls": _Commands,
    "no_args_is_help": True,
    # Plain help is several times quicker to print than rich's.
    "rich_markup_mode": None,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 110},
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("receipts-test"))
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")


def _top(version: Annotated[bool, _VERSION] = False) -> None:
    """The Receipts Test: how often is a model right, and how often can it prove it?

    \b
    To start, with no key and no download:
      receipts grade landmarks example-answers.jsonl --judge none
    Then ask a model of yours, and have another judge its answers:
      receipts run landmarks -m MODEL --judge MODEL --limit 3
    Without -m or --judge, local models are downloaded (1.1 GB) and used.
    """


def load_commands(words: Sequence[str] | None = None) -> typer.Typer:
    """Return the application. To start quickly, only the commands named in `words` get their parameters."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"receipts.cli.{module.name}")
    app = typer.Typer(name="receipts", add_completion=False, pretty_exceptions_enable=False, **_STYLE)
    app.callback()(_top)
    groups = {name: typer.Typer(help=text, **_STYLE) for name, text in _GROUPS.items()}
    for name, each in groups.items():
        app.add_typer(each, name=name)
    for name, command in COMMANDS.items():
        parent, _, leaf = name.rpartition(" ")
        callback = command.callback() if words is None or leaf in words else lambda: None
        groups.get(parent, app).command(leaf, cls=_Command, help=command.help)(callback)
    return app


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"Warning: {printable(record.getMessage())}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, ending in SystemExit. RECEIPTS_DEBUG=1 shows an internal error's traceback."""
    # A library must leave the streams to its host program, which passes `arguments`.
    for stream in (sys.stdout, sys.stderr) if arguments is None else ():
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    logging.getLogger("receipts").handlers = [_Warnings()]
    try:
        load_commands(sys.argv[1:] if arguments is None else arguments)(arguments, prog_name="receipts")
    except Exception as error:
        if os.environ.get("RECEIPTS_DEBUG") and not isinstance(error, ReceiptsError | OSError):
            raise
        print(f"Error: {printable(_described(error))}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, ReceiptsError) else 1)


def _described(error: Exception) -> str:
    if isinstance(error, ReceiptsError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}"
    from receipts.llm.errors import redact

    what = f"Internal error in Receipts ({type(error).__name__}: {redact(str(error))})."
    return f"{what} What was stored is safe. RECEIPTS_DEBUG=1 shows the details."

"""The command reference, made from the commands' own help: `python -m receipts.cli.reference`."""

from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from receipts.cli.app import load_commands

_PREAMBLE = """# Commands

Generated from `receipts --help` by `make reference`.

Exit status: 0 done, 1 the work failed or a gate tripped, 2 bad usage or input, 130 interrupted.
"""


def reference() -> str:
    return "\n".join([_PREAMBLE, *_pages(get_command(load_commands()), "receipts")])


def _pages(command: Any, name: str) -> Iterator[str]:
    context = command.context_class(command, info_name=name, terminal_width=110, max_content_width=110)
    if not hasattr(command, "commands"):
        yield f"## {name}\n\n```text\n{command.get_help(context)}\n```\n"
        return
    for child in command.list_commands(context):
        yield from _pages(command.commands[child], f"{name} {child}")


if __name__ == "__main__":
    print(reference(), end="")

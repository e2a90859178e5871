"""Print docs/commands.md, which is made from the commands' own help: `python -m receipts.cli.reference`."""

from collections.abc import Iterable, Iterator
from typing import Any

from typer.main import get_command

from receipts.api.option_groups import HEADINGS
from receipts.cli.app import load_commands
from receipts.cli.command import COMMANDS, NOT_FLAGS

_PREAMBLE = """# Commands

Generated from `receipts --help` by `make reference`. With `--json`, any command prints only JSON.

Exit status: 0 done, 1 the work failed or a gate tripped, 2 bad usage or input, 130 interrupted."""


def reference() -> str:
    """Return the page, in which each option that commands share is described once."""
    blocks = [_PREAMBLE]
    shared: dict[str, tuple[str, str]] = {}
    for name, command in _commands(get_command(load_commands()), ""):
        context = command.context_class(command, info_name=name)
        rows = {each.name: each.get_help_record(context) for each in command.params if each.name != "as_json"}
        settings = {each: rows.pop(each) for each in COMMANDS[name].settings}
        shared |= settings
        usage = " ".join(command.collect_usage_pieces(context)[1:])
        blocks += [f"## receipts {name}", usage and f"`{usage}`", command.help, _listed(rows.values())]
        blocks.append(f"Shared: {', '.join(_named(settings))}." if settings else "")
    blocks.append("## Shared options")
    for heading, names in HEADINGS.items():
        blocks += [f"### {heading}", _listed(shared[name] for name in names if name in shared)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _commands(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, each in sorted(group.commands.items()):
        yield from _commands(each, f"{name} ") if hasattr(each, "commands") else [(prefix + name, each)]


def _listed(rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- `{usage}`: {' '.join(text.split())}" for usage, text in rows)


def _named(settings: dict[str, tuple[str, str]]) -> Iterator[str]:
    """Yield the heading of each group of options that is taken whole, and the flags of the rest."""
    for heading, names in HEADINGS.items():
        if set(names) - NOT_FLAGS <= settings.keys():
            yield heading.lower()
        else:
            yield from (f"`{settings[name][0].split()[0]}`" for name in names if name in settings)


if __name__ == "__main__":
    print(reference(), end="")

"""A user's Python function in a model's place, and the digest that notices when its code changes."""

import ast
import dis
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cached_property, lru_cache, partial
from pathlib import Path, PurePath
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from pydantic import Field

from receipts.domain.base import digest_of
from receipts.domain.errors import InputError
from receipts.domain.model import Model

_NOT_OWN = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[1])
_parsed = lru_cache(ast.parse)
_first_seen: dict[int, tuple[object, str]] = {}
"""The digests of mutable objects, by id. A log or a cache that fills up is not a change of code."""


def names_function(name: str) -> bool:
    """Return whether a model's name has the form `FILE.py:FUNCTION`."""
    return name.rpartition(":")[0].endswith(".py")


class FunctionModel(Model):
    """A function as a model. Of a model's settings, only `label`, `concurrency` and `timeout` apply."""

    given: Callable[..., Any] | None = Field(default=None, exclude=True)
    """The function, unless `name` says where to find it."""

    @cached_property
    def function(self) -> Callable[..., Any]:
        """The function. Its file is run only now, so that a command which asks no model runs no code."""
        return self.given or _load(self.name)

    @cached_property
    def _identity(self) -> dict[str, Any]:
        file, _, name = self.name.rpartition(":")
        code = _digest((self.function, *_assignments(file, {name})), set())[:12]
        version = getattr(self.function, "version", None)
        return {"code_digest": code} | ({} if version is None else {"version": str(version)})

    @property
    def shown_name(self) -> str:
        return self.label or (self.name if self.given else Path(self.name).name)

    def recorded(self) -> Model:
        """Return what is stored of the function. No file can be run from it."""
        return Model(name=f"function/{self.name.rpartition(':')[2]}", params=self._identity)


def _load(name: str) -> Any:
    file, _, attribute = name.rpartition(":")
    path = Path(file).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"there is no file {file} to take the function {attribute} from")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # As in a script, the file can import its neighbours.
    module = sys.modules[f"_receipts_{path.stem}"] = ModuleType(f"_receipts_{path.stem}")
    module.__file__ = str(path)
    try:
        # An import would use the bytecode cache, which misses an edit of the same size within one second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} could not be loaded: {type(error).__name__}: {error}") from error
    if not callable(function := getattr(module, attribute, None)):
        raise InputError(f"{file} has no function {attribute!r}")
    return function


def _digest(value: object, seen: set[int]) -> str:
    """Return a digest of a value and of the user's code and data that it refers to."""
    if isinstance(value, str | bytes | int | float | PurePath | None):
        return repr(value)
    if id(value) in seen:
        return "again"
    seen.add(id(value))
    if isinstance(value, tuple | FunctionType | MethodType | partial | CodeType | type):
        return digest_of([_digest(part, seen) for part in _parts(value)])
    if id(value) not in _first_seen:
        inner = set(seen)
        parts = [_digest(part, inner) for part in _parts(value)]
        _first_seen[id(value)] = value, digest_of(sorted(parts) if isinstance(value, Set) else parts)
    return digest_of(_digest(type(value), seen), _first_seen[id(value)][1])


def _parts(value: Any) -> Iterable[object]:
    """Return what a value is made of. An installed package's object may hold ids or times, so it has none."""
    if isinstance(value, tuple | list | Set | dict):
        return [*value, *value.values()] if isinstance(value, dict) else value
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, partial):
        return value.func, *value.args, *value.keywords, *value.keywords.values()
    if isinstance(value, CodeType):
        return value.co_code, *value.co_names, *value.co_consts
    if isinstance(value, type):
        members = [pair for base in filter(_is_own, value.__mro__) for pair in vars(base).items()]
        return value.__name__, *(each for name, each in members if name[:2] != "__" or callable(each))
    if isinstance(value, staticmethod | classmethod | property):
        return [value.fget if isinstance(value, property) else value.__func__]
    state = getattr(value, "__dict__", {})
    return [each for name, each in state.items() if name == "__wrapped__" or _is_own(type(value))]


def _function_parts(function: FunctionType) -> Iterator[object]:
    """Yield a function's code, and the defaults, enclosed variables and globals that it only reads."""
    code = function.__code__
    yield from (code, *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    steps = list(_instructions(code))
    written = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    names = dict.fromkeys(step.argval for step in steps if step.opcode in dis.hasname)
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    variables = {name: cell.cell_contents for name, cell in cells if cell != CellType()}
    if not _is_installed(code.co_filename):
        variables |= {name: function.__globals__[name] for name in names if name in function.__globals__}
        yield from _assignments(
            code.co_filename, {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
        )
    for variable in (variables[name] for name in variables if name not in written):
        if not isinstance(variable, ModuleType):
            yield variable
        elif _is_own(variable):
            yield from (vars(variable)[name] for name in names if name in vars(variable))
            yield from _assignments(getattr(variable, "__file__", None) or "", set(names))


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _assignments(file: str, names: set[str]) -> Iterator[str]:
    """Yield the top-level statements that these names are built from, such as `bot = Bot("Be brief")`."""
    try:
        statements = _parsed(Path(file).expanduser().read_bytes()).body
    except (OSError, SyntaxError):
        return  # As for a notebook's cell.
    for statement in reversed(statements):
        mentioned = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        assigned = {node.id for node in mentioned if isinstance(node.ctx, ast.Store)}
        if isinstance(statement, ast.Assign | ast.AnnAssign) and assigned & names:
            names |= {node.id for node in mentioned}
            yield ast.unparse(statement)


def _is_own(value: type | ModuleType) -> bool:
    """Return whether a class or module is the user's, and not an installed package's."""
    name = value.__module__ if isinstance(value, type) else value.__name__
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return name not in sys.builtin_module_names and not _is_installed(file)


def _is_installed(file: str) -> bool:
    in_package = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return in_package or any(map(Path(file).is_relative_to, _NOT_OWN))

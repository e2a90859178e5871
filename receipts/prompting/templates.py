"""The templates in `prompts/`, and a user's overrides of them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from jinja2 import DictLoader, StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from receipts.corpus.shipped import shipped
from receipts.domain.base import digest_of
from receipts.domain.errors import InputError
from receipts.files.text import read_text

_CLOSING_TAG = re.compile(r"</(?=\s*[A-Za-z])")
_ANY_TAG = re.compile(r"<(?=\s*[/\u00ad\u200b-\u200f\u2060-\u2064\ufeff]|[A-Za-z|!?])")


class Templates:
    def __init__(self, overrides: Mapping[str, str] | None = None) -> None:
        """`overrides` are texts that replace templates, by name."""
        self.overrides = dict(overrides or {})
        self._texts = _read(shipped("prompts")) | self.overrides
        self._environment = SandboxedEnvironment(
            loader=DictLoader(self._texts),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._environment.filters["fenced"] = _fenced
        self._environment.filters["inert"] = _inert

    @classmethod
    def from_folder(cls, folder: Path | None) -> Self:
        """Load overrides from a folder that is laid out as `prompts/` and holds only files to replace."""
        if folder is None:
            return cls()
        own, names = _read(folder), _read(shipped("prompts")).keys()
        strangers = sorted(own.keys() - names)
        if strangers or not own:
            problem = f"{strangers[0]} replaces no template" if strangers else "there is no .j2 file"
            raise InputError(f"in {folder}, {problem}. The templates are: {', '.join(names)}")
        return cls(own)

    def render(self, name: str, /, **values: object) -> str:
        try:
            return self._environment.get_template(name).render(values).strip()
        except (TemplateError, TypeError, ValueError) as error:
            raise InputError(f"the prompt template {name} is faulty: {error}") from error

    def digest(self, *folders: str) -> str:
        """Return a digest of the templates in these folders of `prompts/`."""
        return digest_of(
            {name: text for name, text in self._texts.items() if name.partition("/")[0] in folders}
        )


def _read(folder: Path) -> dict[str, str]:
    paths = sorted(folder.rglob("*.j2"))
    return {path.relative_to(folder).as_posix(): read_text(path).replace("\r\n", "\n") for path in paths}


def _fenced(text: str) -> str:
    """Stop quoted text from closing the tag that it stands in."""
    return _CLOSING_TAG.sub(r"<\\/", text) if "</" in text else text


def _inert(text: str) -> str:
    """Stop quoted text from opening or closing any tag. A comparison such as p<0.05 is left alone."""
    return _ANY_TAG.sub("&lt;", text)

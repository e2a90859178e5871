"""The Receipts Test: how often is a model right, and how often can it prove it?

`receipts.api.public` lists the public names. They load on first use, so that `--help` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from receipts.api.public import *  # noqa: F403
else:

    def __getattr__(name):
        public = import_module("receipts.api.public")
        if name == "__all__" or name in public.__all__:
            return getattr(public, name)
        raise AttributeError(f"module 'receipts' has no attribute {name!r}")

    def __dir__():
        return list(__getattr__("__all__"))

"""XML and JSON from outside, within stated limits."""

import io
import json
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from receipts.domain.errors import InputError

MAX_BYTES = 256 << 20
MAX_DEPTH = 64


class UnreadableError(InputError):
    """The content is not what it should be. The message reads on from the name of a file or reply."""


def parse_xml(data: bytes | str) -> Element:
    """The root element. Entities are refused, and a DTD is never fetched."""
    _check_size(data)
    stream = (
        io.BytesIO(data.lstrip()) if isinstance(data, bytes) else io.StringIO(data.lstrip("\ufeff \t\r\n"))
    )
    depth = 0
    try:
        for event, element in iterparse(stream, ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth > MAX_DEPTH:
                raise UnreadableError(f"is nested deeper than the limit of {MAX_DEPTH} elements")
            root: Element = element
    except DefusedXmlException as error:
        raise UnreadableError("declares XML entities, which are refused") from error
    except (ParseError, LookupError, ValueError) as error:
        raise UnreadableError(f"is not well-formed XML: {error}") from error
    return root


def parse_json(data: bytes | str) -> Any:
    _check_size(data)
    try:
        # Not strict, since PubMed has put a raw line break inside an error message.
        return json.loads(data if isinstance(data, bytes) else data.lstrip("\ufeff"), strict=False)
    except RecursionError as error:
        raise UnreadableError("is nested too deeply") from error
    except ValueError as error:
        raise UnreadableError(f"is not valid JSON: {error}") from error


def words_of(element: Element | None) -> str:
    """The text in an element, without inline markup or runs of white space."""
    return "" if element is None else " ".join("".join(element.itertext()).split())


def _check_size(data: bytes | str) -> None:
    if len(data) > MAX_BYTES:
        raise UnreadableError(f"is larger than the limit of {MAX_BYTES >> 20} MiB")

"""Parse XML, JSON and zip files from outside, within stated limits."""

import io
import json
import zipfile
import zlib
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from receipts.domain.errors import InputError
from receipts.files.markup import words_of as words_of

MAX_BYTES = 256 << 20
MAX_DEPTH = 64
MAX_MEMBERS = 20_000


class UnreadableError(InputError):
    """The content is not what it should be. The message reads on from the name of a file or reply."""


def parse_xml(data: bytes | str) -> Element:
    """Return the root element. Entities are refused, and a DTD is never fetched."""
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


def is_zip(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def unpack(data: bytes, file: str) -> dict[str, bytes]:
    """Return each member of a zip file by name. The sizes are checked before anything is inflated."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if len(members) > MAX_MEMBERS or sum(m.file_size for m in members) > MAX_BYTES:
                limit = f"{MAX_BYTES >> 20} MiB or {MAX_MEMBERS:,} files"
                raise InputError(f"{file} unpacks to more than the limit of {limit}")
            parts = {member.filename: _inflate(archive, member) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{file} is damaged, cut off or locked with a password ({error})") from error
    for name, part in parts.items():
        if name.endswith((".xml", ".rels")) and b"<!ENTITY" in part.replace(b"\0", b""):
            raise InputError(f"{file} declares XML entities in {name}, and none are allowed")
    return parts


def _inflate(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)  # With a size, a member that lies cannot fill the memory.


def _check_size(data: bytes | str) -> None:
    if len(data) > MAX_BYTES:
        raise UnreadableError(f"is larger than the limit of {MAX_BYTES >> 20} MiB")

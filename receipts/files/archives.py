"""Zip files, which is what workbooks and Word documents are, within stated limits."""

import io
import zipfile
import zlib

from receipts.domain.errors import InputError

MAX_UNPACKED_BYTES = 256 << 20
MAX_MEMBERS = 20_000


def is_zip(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def unpack(data: bytes, file: str) -> dict[str, bytes]:
    """Each member by name. The sizes are checked before anything is inflated."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if len(members) > MAX_MEMBERS or sum(m.file_size for m in members) > MAX_UNPACKED_BYTES:
                limit = f"{MAX_UNPACKED_BYTES >> 20} MiB or {MAX_MEMBERS:,} files"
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

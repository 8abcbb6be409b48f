"""What a link check needs to know of a file. The engine imports this, but none of the parsers."""

from collections.abc import Iterable

import msgspec
from isal import isal_zlib

PAGE_INVENTORY = "crawler.extract.references.uses:page_inventory"  # For `Source.extras`.
FILE_INVENTORY = "crawler.extract.references.uses:file_inventory"

# One mention of a URL: the URL, its fragment, the element, the text, the `Role` and the line, if that is known.
Use = tuple[str, str, str, str, int, int | None]
# In place of a `Role`, for an address that is invalid or has a scheme such as `ftp:`. It is kept as written.
INVALID, NOT_HTTP = -1, -2

_USES = msgspec.msgpack.Decoder(list[Use])
_NAMES = msgspec.msgpack.Decoder(frozenset[str])


class Inventory(msgspec.Struct, array_like=True):
    uses: bytes = b""  # Packed, since they are only stored until every target has answered.
    anchors: bytes = b""
    links: list[str] = []  # The web URLs that it leads to or embeds, which may be pages.
    loads: dict[str, int] = {}  # The `Role` of each that it loads.
    refresh_to: str | None = None
    scripts: list[str] = []  # The URLs of a page's script files.
    may_add_ids: bool = False  # Of a script, or of a page's inline code.


def pack(values: Iterable[Use] | Iterable[str]) -> bytes:
    return isal_zlib.compress(msgspec.msgpack.encode(list(values)), 1)


def unpack_uses(packed: bytes) -> list[Use]:
    return _USES.decode(isal_zlib.decompress(packed))


def unpack_anchors(packed: bytes) -> frozenset[str]:
    return _NAMES.decode(isal_zlib.decompress(packed))

"""A file with a slot in place of each URL, so that a mirror can rewrite its links later without another parse."""

from enum import IntEnum
from typing import NamedTuple

import msgspec

# A slot is `MARK number MARK`, and no other part of a template holds this character.
MARK = "\0"
PAGE_TEMPLATE = "crawler.extract.references:page_template"  # For `Source.extras`.
NOT_THE_FILE = "a web page instead of the file"
DEEPEST_IMPORT = 16  # How far style sheets and modules that import one another are followed.


class Role(IntEnum):
    """What a file wants a URL for."""

    LINK = 0
    DOCUMENT = 1  # A link to a file that is no web page.
    FRAME = 2
    GUESS = 3  # An image that a script names, and that may lie beside it.
    OBJECT = 4  # Embedded content, which may be a page.
    MEDIA = 5  # An image, a font, a sound or a video.
    STYLE = 6
    SCRIPT = 7
    MODULE = 8


class Form:
    """The bits that say how a slot's URL must be written. Plain numbers: an IntFlag is slow for every link."""

    IN_MARKUP = 1  # `&` needs its escape.
    BEFORE_FRAGMENT = 2
    SPECIFIER = 4  # A module's path starts with a dot.


class Template(msgspec.Struct, array_like=True):
    text: bytes
    # By slot number.
    urls: list[str]
    forms: bytes
    needs: dict[str, int]  # The `Role` of each URL that is more than a link.


class Content(msgspec.Struct):
    """A whole and usable file."""

    body: bytes
    media_type: str | None  # How it is used, whatever its header says.
    template: Template | None = None  # None if it holds no URLs.


class FailedAsset(NamedTuple):
    url: str
    referrer: str | None
    status: int | None
    error: str

"""One URL identity, by the WHATWG rules.

`resolve` and `web_url` take any text. Most others take what `web_url` or `page_url` returned, whose fixed
form lets them slice instead of parse.
"""

import re
from functools import lru_cache

import ada_url

WEB_SCHEMES = ("http://", "https://")
NO_URL = "about:blank"  # Of a page that was given as bytes.

# Most links are written in a form that the rules leave alone: a lower-case name that is neither a number nor punycode,
# no port, no dot segment, and nothing to escape. To see that is far quicker than to parse them.
_IN_PATH = "-a-zA-Z0-9_~+,:;=&!$()*@/"
_PLAIN_PATH = rf"[{_IN_PATH}]*+(?:(?:(?<!/)\.|%(?!2[eE]))[{_IN_PATH}]*+)*+(?:[?#][{_IN_PATH}.%?#]*+)?"
_PLAIN_URL = re.compile(rf"https?://(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++/{_PLAIN_PATH}")
# In most others only the start needs resolving, and many links share it: `/`, `../`, nothing, or an origin.
_PLAIN_AFTER_START = re.compile(
    rf"(/(?!/)|(?:\.\./){{1,20}}+|(?:https?:)?//[a-z0-9.:-]{{1,99}}+/|(?=\w[^:]*+\Z))({_PLAIN_PATH})"
)
_USERINFO = re.compile(r"(?<=://)[^/?#\s]*@")
_REFRESH = re.compile(r"""\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL)
_TRACKING = (
    r"utm_\w+|[dgy]clid|gclsrc|[gw]braid|gad_\w+|fbclid|msclkid|t[tw]clid|igshid|srsltid|mc_[ce]id|mkt_tok"
    r"|_ga|_gl|_hs\w+|__hs\w+|pk_(?:campaign|kwd|source|medium)|mtm_\w+|vero_id|oly_\w+_id|li_fat_id"
)
_SESSION = r"jsessionid|phpsessid|aspsessionid\w*|cftoken|oscsid|zenid"
_NOISE_PARAMETER = re.compile(rf"(?:{_TRACKING}|{_SESSION})(?:=|$)", re.IGNORECASE)
_SESSION_IN_PATH = re.compile(rf";(?:{_SESSION})=[^/;]*", re.IGNORECASE)


def resolve(href: str, base: str | None = None) -> str | None:
    """The absolute URL as a browser would write it, less any password; None if it is invalid."""
    return plain_url(href, base) or _parse(href, base)


def plain_url(href: str, base: str | None) -> str | None:
    """As `resolve` for an http(s) link that needs no parsing. None for any other."""
    if _PLAIN_URL.fullmatch(href):
        return href
    parts = _PLAIN_AFTER_START.fullmatch(href)
    return folder + parts[2] if parts and (folder := _web_folder(parts[1], base)) else None


@lru_cache(maxsize=64)
def _web_folder(start: str, base: str | None) -> str | None:
    folder = _parse(start or ".", base)
    return folder if folder and folder.startswith(WEB_SCHEMES) else None


def _parse(href: str, base: str | None) -> str | None:
    try:
        url: str = ada_url.join_url(base, href) if base else ada_url.normalize_url(href)
    except ValueError:
        return None
    return _USERINFO.sub("", url, count=1) if "@" in origin_of(url) else url


def web_url(href: str, base: str | None = None) -> str | None:
    """The http(s) URL that a link fetches, with no fragment; None if there is none."""
    url = resolve(href, base)
    return url.partition("#")[0] if url and url.startswith(WEB_SCHEMES) else None


def page_url(href: str, base: str | None = None) -> str | None:
    """As `web_url`, but with the hash route, if the link has one."""
    url = resolve(href, base)
    return url.partition("#")[0] + route_of(url) if url and url.startswith(WEB_SCHEMES) else None


def route_of(url: str) -> str:
    """The fragment, if it is one by which an app names its pages: `#/about` or `#!about`. `#/` is the app itself."""
    fragment = url.partition("#")[2].partition("#")[0]  # In `#/about#team`, the rest is a place in that page.
    return f"#{fragment}" if fragment.startswith(("/", "!")) and fragment.strip("!/") else ""


def without_passwords(text: str) -> str:
    """Any text, with the user and password taken out of each URL in it."""
    return _USERINFO.sub("", text)


def refresh_target(directive: str) -> str | None:
    """The URL in a `Refresh` header or its meta tag."""
    match = _REFRESH.match(directive)
    return match[1] or match[2] or match[3] if match else None


def identity(url: str) -> str:
    """The URL without what only tracks its visitor: campaign parameters and well-known session ids."""
    if "?" not in url and ";" not in url:
        return url
    address, hash_mark, route = url.partition("#")
    path, mark, query = address.partition("?")
    kept = [parameter for parameter in query.split("&") if query and not _NOISE_PARAMETER.match(parameter)]
    return _SESSION_IN_PATH.sub("", path) + (mark + "&".join(kept) if kept else "") + hash_mark + route


def origin_of(url: str) -> str:
    """The scheme, name and port, as in `https://example.com:8443`."""
    return url[: url.find("/", len("https://"))]


def path_of(url: str) -> str:
    return url[len(origin_of(url)) :].partition("#")[0].partition("?")[0]


def host_of(url: str) -> str:
    """A host takes in its `www.` and http/https twins; another port is another host."""
    return url.split("/", 3)[2].removeprefix("www.")


def port_of(url: str) -> int:
    port = origin_of(url).rpartition(":")[2]
    return int(port) if port.isdecimal() else 443 if url.startswith("https:") else 80


def hostname_of(url: str) -> str:
    """The name or address alone, as a resolver takes it."""
    return _hostname(origin_of(url))


@lru_cache(maxsize=4096)
def _hostname(origin: str) -> str:
    return str(ada_url.URL(origin).hostname).strip("[]")

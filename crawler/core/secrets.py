"""Which headers may carry a secret."""

import re

# These hold a login wherever they are sent.
LOGIN_HEADERS = ("Authorization", "Cookie")
# Any header can be made to hold a key, so only those with a known, harmless meaning are listed.
_HARMLESS = frozenset(
    """accept accept-charset accept-encoding accept-language accept-ranges age allow alt-svc cache-control connection
    content-digest content-disposition content-encoding content-language content-length content-location content-md5
    content-range content-security-policy content-security-policy-report-only content-type date digest dnt etag expect
    expires from host if-match if-modified-since if-none-match if-range if-unmodified-since keep-alive last-modified
    link location origin permissions-policy pragma prefer priority range referer referrer-policy refresh retry-after
    save-data sec-gpc server server-timing strict-transport-security te timing-allow-origin trailer transfer-encoding
    upgrade upgrade-insecure-requests user-agent vary via x-cache x-content-type-options x-frame-options x-powered-by
    x-requested-with x-robots-tag x-ua-compatible x-xss-protection""".split()  # noqa: SIM905
)
_HARMLESS_FAMILIES = ("access-control-", "cross-origin-", "sec-ch-", "sec-fetch-")
_SECRET_NAME = re.compile(
    r"cookie|auth(?!or\b|enticate\b)|token|secret|sess|sid\b|(?:api|access|x).?key|passw|jwt|[cx]srf|login|logged"
    r"|remember|credential",
    re.IGNORECASE,
)


def is_login_header(name: str) -> bool:
    """Whether a request's or a response's header of this name may hold a login or another secret."""
    name = name.strip().lower()
    return name not in _HARMLESS and not name.startswith(_HARMLESS_FAMILIES)


def names_a_secret(name: str) -> bool:
    """Whether a header or a cookie of this name is there to hold one."""
    return is_login_header(name) and bool(_SECRET_NAME.search(name))

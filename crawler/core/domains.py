"""Which site a host name belongs to, by the public suffix list."""

from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList


@lru_cache(maxsize=4096)
def registered_domain(hostname: str) -> str | None:
    """As in `example.co.uk` or `someone.github.io`; None for an address, a public suffix or a name of one label."""
    is_address = ":" in hostname or hostname.rstrip(".").rpartition(".")[2].isdecimal()
    return None if is_address else _suffix_list_for(hostname).privatesuffix(hostname)


def has_public_suffix(hostname: str) -> bool:
    return _suffix_list_for(hostname).publicsuffix(hostname, accept_unknown=False) is not None


def shared_domain(hostname: str, other: str) -> str | None:
    """The registered domain of two different names, if they have the same one."""
    if hostname == other or hostname.split(".")[-2:] != other.split(".")[-2:]:
        return None
    domain = registered_domain(hostname)
    return domain if domain == registered_domain(other) else None


def own_labels(hostname: str) -> list[str]:
    """The labels before the public suffix: `news` and `example` in `news.example.co.uk`."""
    labels = hostname.split(".")
    domain = registered_domain(hostname) if len(labels) > 2 else None
    return labels[: -domain.count(".") if domain else -1]


def _suffix_list_for(hostname: str) -> PublicSuffixList:
    return _suffix_list(with_punycode="xn--" in hostname.lower())


@cache
def _suffix_list(*, with_punycode: bool) -> PublicSuffixList:
    """Slow to read, and many crawls never need it. Spelling its names in punycode takes most of that time."""
    return PublicSuffixList(accept_encoded_idn=with_punycode)

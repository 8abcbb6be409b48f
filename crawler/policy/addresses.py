"""Keeps the crawl out of networks that it was not sent to."""

import ipaddress
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

from crawler.core.reasons import Skip
from crawler.core.urls import host_of, hostname_of

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_LOCAL_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".lan", ".home.arpa")
_CARRY_IPV4 = (IPv6Network("64:ff9b::/96"), IPv6Network("::/96"))
_LOCAL_NAT64 = IPv6Network("64:ff9b:1::/48")


@lru_cache(maxsize=4096)
def literal(hostname: str) -> Address | None:
    """The address that a host name spells, if it does. IPv4 inside IPv6 counts as that IPv4 address."""
    try:
        address = ipaddress.ip_address(hostname.partition("%")[0])
    except ValueError:
        return None
    if isinstance(address, IPv4Address) or address.is_loopback:
        return address
    if any(address in network for network in _CARRY_IPV4):
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def is_public(address: Address) -> bool:
    is_local = isinstance(address, IPv6Address) and (address.is_site_local or address in _LOCAL_NAT64)
    return address.is_global and not address.is_multicast and not is_local


def is_loopback(hostname: str) -> bool:
    address = literal(hostname)
    return address.is_loopback if address else f".{hostname}".endswith(".localhost")


class AddressGuard:
    """A private address is open only as a seed's own host, or within a network that the user named."""

    def __init__(self, seeds: Iterable[str], networks: Iterable[Network] = (), *, trusts_seeds: bool = True) -> None:
        self._trusts_seeds = trusts_seeds
        self.networks = tuple(networks)
        self._is_open = lru_cache(maxsize=4096)(self._is_public_or_named)  # `ipaddress` is slow to judge.
        self._seed_hosts: set[str] = set()
        self._public_seed_hosts: set[str] = set()
        for seed in seeds:
            self.add_seed(seed)

    def add_seed(self, seed: str) -> None:
        if self._trusts_seeds:
            self._seed_hosts.add(host_of(seed))

    def refusal(self, url: str, *, proxied: bool = False) -> Skip | None:
        """Judge by the URL alone. Through a proxy that is all there is, so local names are refused too."""
        if host_of(url) in self._seed_hosts:
            return None
        hostname = hostname_of(url).rstrip(".")
        if literal(hostname):
            return None if self._is_open(hostname) else Skip.PRIVATE_ADDRESS
        is_local_name = "." not in hostname or hostname.endswith(_LOCAL_SUFFIXES)
        return Skip.PRIVATE_ADDRESS if proxied and is_local_name else None

    def usable(self, url: str, addresses: list[str]) -> list[str]:
        """Those of a name's addresses that may be connected to."""
        host = host_of(url)
        opened = list(filter(self._is_open, addresses))
        if host not in self._seed_hosts or host in self._public_seed_hosts:
            return opened
        if opened == addresses:
            # The seed is public. From now on it may not resolve to a private address, with or without `www.`.
            self._public_seed_hosts.add(host)
        return addresses

    def _is_public_or_named(self, text: str) -> bool:
        address = literal(text)
        return address is not None and (is_public(address) or any(address in network for network in self.networks))

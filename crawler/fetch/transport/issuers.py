"""Completes a certificate chain that a server sent with a gap, from the addresses in its certificates."""

from collections.abc import Callable
from contextlib import suppress

from cachetools import FIFOCache
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import pkcs7
from OpenSSL import crypto
from scrapy import Request

from crawler.core.errors import FetchError
from crawler.core.urls import web_url
from crawler.fetch.proxy import EnvironmentProxies
from crawler.fetch.transport.client import Client
from crawler.frontier.lease import Skipped

_MOST_FETCHES = 4
_LIMITS = {"download_maxsize": 2**16, "download_timeout": 15}
_READERS: tuple[Callable[[bytes], list[x509.Certificate]], ...] = (
    lambda data: [x509.load_der_x509_certificate(data)],
    x509.load_pem_x509_certificates,
    pkcs7.load_der_pkcs7_certificates,
)


class ChainBuilder:
    def __init__(self, client: Client, proxies: EnvironmentProxies) -> None:
        self._client = client
        self._proxies = proxies
        self._fetched: FIFOCache[str, bytes] = FIFOCache(100)
        self._trusted = crypto.X509Store()
        self._trusted.load_locations(client.router.tls.bundle)

    async def complete(self, page: Request) -> bytes | None:
        """The authorities above the server's certificate, as PEM, if they lead to a trusted root.

        What is fetched is not trusted: anyone can make a certificate that names its own root.
        """
        known = _certificates(await self._client.certificates(page))
        asked: set[str] = set()
        while known and not (chain := self._verified(known)):
            urls = [url for certificate in reversed(known) for url in _issuer_urls(certificate) if url not in asked]
            if not urls or len(asked) == _MOST_FETCHES:
                return None
            asked.add(urls[0])
            known += _certificates(await self._fetch(urls[0], page))
        return chain if known else None

    async def _fetch(self, url: str, page: Request) -> bytes:
        """By the page's proxy and under the address guard, with none of the page's credentials."""
        if url in self._fetched:
            return self._fetched[url]
        meta = {key: page.meta.get(key) for key in ("proxy", "proxy_headers", "bindaddress")}
        if "proxy" not in page.meta:  # The page's host may be exempt, and the issuer's not.
            meta["proxy"] = self._proxies.for_url(url)
        headers = {name: page.headers.getlist(name) for name in ("User-Agent", "Proxy-Authorization")}
        if self._client.router.guard.refusal(url, proxied=bool(meta["proxy"])):
            return b""
        try:
            response = await self._client.send(Request(url, headers=headers, meta=meta | _LIMITS), {})
        except (FetchError, Skipped):
            return b""
        if response.status == 200:
            self._fetched[url] = response.body
        return response.body

    def _verified(self, certificates: list[x509.Certificate]) -> bytes | None:
        try:
            leaf, *others = map(crypto.X509.from_cryptography, certificates)
            chain = crypto.X509StoreContext(self._trusted, leaf, others).get_verified_chain()
        except (crypto.X509StoreContextError, crypto.Error):
            return None
        return b"".join(crypto.dump_certificate(crypto.FILETYPE_PEM, certificate) for certificate in chain[1:])


def _certificates(data: bytes) -> list[x509.Certificate]:
    for read in _READERS:
        with suppress(ValueError, x509.InvalidVersion, UnsupportedAlgorithm):
            return read(data)
    return []


def _issuer_urls(certificate: x509.Certificate) -> list[str]:
    try:
        entries = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    except (ValueError, x509.ExtensionNotFound, x509.DuplicateExtension, x509.UnsupportedGeneralNameType):
        return []
    places = (entry.access_location for entry in entries if entry.access_method == x509.OID_CA_ISSUERS)
    urls = (web_url(place.value) for place in places if isinstance(place, x509.UniformResourceIdentifier))
    # Over https, fetching one chain's gap could need another's.
    return [url for url in urls if url and url.startswith("http:")]

"""Completes a certificate chain that a server sent with a gap, from the addresses in its certificates."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import pkcs7
from OpenSSL import crypto

from crawler.core.urls import web_url

_MOST_FETCHES = 4
_READERS: tuple[Callable[[bytes], list[x509.Certificate]], ...] = (
    lambda data: [x509.load_der_x509_certificate(data)],
    x509.load_pem_x509_certificates,
    pkcs7.load_der_pkcs7_certificates,
)


class ChainBuilder:
    def __init__(self, bundle: str) -> None:
        self._trusted = crypto.X509Store()
        self._trusted.load_locations(bundle)

    async def complete(self, sent: bytes, fetch: Callable[[str], Awaitable[bytes]]) -> bytes | None:
        """The authorities above the server's certificate, as PEM, if they lead to a trusted root.

        What `fetch` gives is not trusted: anyone can make a certificate that names its own root.
        """
        known = _certificates(sent)
        asked: set[str] = set()
        while known and not (chain := self._verified(known)):
            urls = [url for certificate in reversed(known) for url in _issuer_urls(certificate) if url not in asked]
            if not urls or len(asked) == _MOST_FETCHES:
                return None
            asked.add(urls[0])
            known += _certificates(await fetch(urls[0]))
        return chain if known else None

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

"""Certificates, and the authorities that issue them."""

import ipaddress
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


@dataclass
class Identity:
    key: object
    certificate: x509.Certificate

    @property
    def pem(self):
        return self.certificate.public_bytes(Encoding.PEM)

    @property
    def der(self):
        return self.certificate.public_bytes(Encoding.DER)

    def save(self, folder):
        """One file with the key and the certificate."""
        path = folder / f"{self.certificate.serial_number}.pem"
        path.write_bytes(self.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + self.pem)
        return path

    def server_context(self, folder):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_ciphers("DEFAULT:@SECLEVEL=1")
        context.load_cert_chain(self.save(folder))
        return context


def issue(name, *, by=None, authority=False, issuer_url=None, key=None, days_left=1):
    """For a host name, a loopback address or an authority; self-signed unless `by` is given.

    Like many private authorities' certificates, it lacks the key usage and key ids that strict checking wants.
    """
    key = key or ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    now = datetime.now(UTC)
    builder = (
        x509.CertificateBuilder(by.certificate.subject if by else subject, subject, key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=2))
        .not_valid_after(now + timedelta(days=days_left))
    )
    if authority:
        builder = builder.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=False)
    else:
        host = x509.IPAddress(ipaddress.ip_address(name)) if name.startswith("127.") else x509.DNSName(name)
        builder = builder.add_extension(x509.SubjectAlternativeName([host]), critical=False)
    if issuer_url:
        access = x509.AccessDescription(x509.OID_CA_ISSUERS, x509.UniformResourceIdentifier(issuer_url))
        builder = builder.add_extension(x509.AuthorityInformationAccess([access]), critical=False)
    return Identity(key, builder.sign(by.key if by else key, hashes.SHA256()))


def self_signed(host, folder):
    """A server context for a host name or loopback address, and its certificate as PEM."""
    identity = issue(host)
    return identity.server_context(folder), identity.pem

"""Which authorities are trusted, and which TLS versions and ciphers are offered."""

import os
import ssl
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pycurl
from scrapy.settings import BaseSettings

from crawler.core.errors import CrawlError, FetchError
from crawler.core.files import writing_temporary_file
from crawler.core.system import HAS_CERTIFICATE_STORE, IS_WINDOWS
from crawler.fetch.transport.descriptors import OutOfDescriptorsError, has_run_out

# For a Python that was built on another system, and so looks in the wrong place.
_USUAL_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",  # Debian, Ubuntu, Arch, Alpine, NixOS
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  # Fedora, RHEL
    "/etc/pki/tls/certs/ca-bundle.crt",  # Older RHEL, Amazon Linux
    "/etc/ssl/ca-bundle.pem",  # SUSE
    "/etc/ssl/cert.pem",  # macOS, the BSDs
)
_VERSIONS = {
    "TLSv1.0": (pycurl.SSLVERSION_TLSv1_0, pycurl.SSLVERSION_MAX_TLSv1_0),
    "TLSv1.1": (pycurl.SSLVERSION_TLSv1_1, pycurl.SSLVERSION_MAX_TLSv1_1),
    "TLSv1.2": (pycurl.SSLVERSION_TLSv1_2, pycurl.SSLVERSION_MAX_TLSv1_2),
    "TLSv1.3": (pycurl.SSLVERSION_TLSv1_3, pycurl.SSLVERSION_MAX_TLSv1_3),
}


class Tls:
    def __init__(self, settings: BaseSettings) -> None:
        oldest, newest = settings["DOWNLOAD_TLS_MIN_VERSION"], settings["DOWNLOAD_TLS_MAX_VERSION"]
        for version in (oldest, newest):
            if version and version not in _VERSIONS:
                raise CrawlError(f"bad TLS version: {version!r} is none of {', '.join(_VERSIONS)}")
        oldest = oldest or min(newest or "TLSv1.2", "TLSv1.2")
        self._verifies = settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        self._versions = _VERSIONS[oldest][0] | (_VERSIONS[newest][1] if newest else 0)
        # Level 1 lets in the 1024-bit keys of older servers, as browsers do. TLS before 1.2 needs level 0.
        self._usual_ciphers = f"DEFAULT:@SECLEVEL={int(oldest >= 'TLSv1.2')}"
        ciphers = settings["DOWNLOADER_CLIENT_TLS_CIPHERS"]
        self._ciphers = None if ciphers == "DEFAULT" else ciphers
        self._merged: TemporaryDirectory[str] | None = None

    @cached_property
    def options(self) -> dict[int, Any]:
        check_name = 2 if self._verifies else 0
        options = {
            pycurl.SSL_VERIFYPEER: self._verifies,
            pycurl.SSL_VERIFYHOST: check_name,
            pycurl.PROXY_SSL_VERIFYPEER: self._verifies,
            pycurl.PROXY_SSL_VERIFYHOST: check_name,
            pycurl.OPT_CERTINFO: 1,
            pycurl.SSLVERSION: self._versions,
        }
        try:
            return options | (self._schannel_options() if _uses_schannel() else self._openssl_options())
        except OSError as error:
            if has_run_out():
                raise OutOfDescriptorsError from None
            raise FetchError(f"cannot read the trusted certificates: {error.strerror}") from None

    @cached_property
    def bundle(self) -> bytes:
        """The path of one file with all that is trusted. libcurl would read a folder anew for each connection."""
        files = trusted_files()
        if len(files) == 1:
            return bytes(files[0])
        with writing_temporary_file():
            self._merged = TemporaryDirectory(prefix="site-crawler-", ignore_cleanup_errors=True)
            path = Path(self._merged.name, "trusted.pem")
            with path.open("wb") as merged:
                for file in files:
                    with suppress(FileNotFoundError, PermissionError):
                        merged.write(file.read_bytes() + b"\n")
        return bytes(path)

    def close(self) -> None:
        if self._merged:
            self._merged.cleanup()

    def _openssl_options(self) -> dict[int, Any]:
        """The system's store, such as macOS's Keychain, is searched in addition to the bundle."""
        flags = pycurl.SSLOPT_NATIVE_CA if HAS_CERTIFICATE_STORE else 0
        return {
            pycurl.CAINFO: self.bundle,
            pycurl.CAPATH: None,
            pycurl.SSL_OPTIONS: flags,
            pycurl.PROXY_CAINFO: self.bundle,
            pycurl.PROXY_CAPATH: None,
            pycurl.PROXY_SSL_OPTIONS: flags,
            pycurl.SSL_CIPHER_LIST: self._ciphers or self._usual_ciphers,
        }

    def _schannel_options(self) -> dict[int, Any]:
        """It uses Windows's store unless it is given a bundle, and refuses CAPATH and OpenSSL's names for ciphers."""
        # A revoked certificate is refused, but not one whose revocation list cannot be had.
        flags = pycurl.SSLOPT_REVOKE_BEST_EFFORT
        options = {pycurl.SSL_OPTIONS: flags, pycurl.PROXY_SSL_OPTIONS: flags}
        if _files_of_user():  # By its content, since libcurl would read its path in the system's code page.
            bundle = Path(os.fsdecode(self.bundle)).read_bytes()
            options |= dict.fromkeys((pycurl.CAINFO_BLOB, pycurl.PROXY_CAINFO_BLOB), bundle)
        return options | ({pycurl.SSL_CIPHER_LIST: self._ciphers} if self._ciphers else {})


def trusted_files() -> list[Path]:
    """The system's authorities, and those of SSL_CERT_FILE and SSL_CERT_DIR."""
    return list(dict.fromkeys([*_files_of_system(), *_files_of_user()]))


def _files_of_system() -> list[Path]:
    if IS_WINDOWS:  # A copy of its store would lack the public authorities that it has not yet had to fetch.
        import certifi

        return [Path(certifi.where())]
    defaults = ssl.get_default_verify_paths()
    bundles = [path for path in map(Path, (defaults.openssl_cafile, *_USUAL_BUNDLES)) if path.is_file()]
    return bundles[:1] or ([] if "SSL_CERT_DIR" in os.environ else _files_in(defaults.openssl_capath))


def _files_of_user() -> list[Path]:
    own = os.environ.get("SSL_CERT_FILE")
    return ([Path(own)] if own else []) + _files_in(os.environ.get("SSL_CERT_DIR", ""))


def _files_in(folders: str) -> list[Path]:
    """Those with the names under which OpenSSL looks."""
    return [file for folder in folders.split(os.pathsep) if folder for file in Path(folder).glob("????????.[0-9]")]


def _uses_schannel() -> bool:
    """Windows's own TLS, which pycurl's wheel chooses there. A library that is not in use is in parentheses."""
    return "Schannel" in pycurl.version.split()

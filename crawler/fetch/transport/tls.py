"""Which authorities are trusted, and which TLS versions and ciphers are offered."""

import os
import ssl
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, Any

import pycurl
from scrapy.settings import BaseSettings

from crawler.core.errors import CrawlError, FetchError
from crawler.core.files import writing_temporary_file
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
        usual_ciphers = f"DEFAULT:@SECLEVEL={int(oldest >= 'TLSv1.2')}"
        ciphers = settings["DOWNLOADER_CLIENT_TLS_CIPHERS"]
        self._ciphers = usual_ciphers if ciphers in {None, "DEFAULT"} else ciphers
        self._merged: IO[bytes] | None = None

    @cached_property
    def options(self) -> dict[int, Any]:
        try:
            bundle = self.bundle
        except OSError as error:
            if has_run_out():
                raise OutOfDescriptorsError from None
            raise FetchError(f"cannot read the trusted certificates: {error.strerror}") from None
        check_name = 2 if self._verifies else 0
        return {
            pycurl.CAINFO: bundle,
            pycurl.CAPATH: None,
            pycurl.SSL_VERIFYPEER: self._verifies,
            pycurl.SSL_VERIFYHOST: check_name,
            pycurl.OPT_CERTINFO: 1,
            pycurl.SSLVERSION: self._versions,
            pycurl.SSL_CIPHER_LIST: self._ciphers,
            pycurl.PROXY_CAINFO: bundle,
            pycurl.PROXY_CAPATH: None,
            pycurl.PROXY_SSL_VERIFYPEER: self._verifies,
            pycurl.PROXY_SSL_VERIFYHOST: check_name,
        }

    @cached_property
    def bundle(self) -> str:
        """One file with all that is trusted. Given a folder too, libcurl would read them anew for each connection."""
        files = trusted_files()
        if len(files) == 1:
            return str(files[0])
        with writing_temporary_file():
            self._merged = NamedTemporaryFile(prefix="site-crawler-", suffix=".pem")  # noqa: SIM115
            for file in files:
                with suppress(FileNotFoundError, PermissionError):
                    self._merged.write(file.read_bytes() + b"\n")
            self._merged.flush()
        return self._merged.name

    def close(self) -> None:
        if self._merged:
            self._merged.close()


def trusted_files() -> list[Path]:
    """The system's authorities, and those of SSL_CERT_FILE and SSL_CERT_DIR."""
    candidates = map(Path, (ssl.get_default_verify_paths().openssl_cafile, *_USUAL_BUNDLES))
    files = [path for path in candidates if path.is_file()][:1]
    if own := os.environ.get("SSL_CERT_FILE"):
        files.append(Path(own))
    system_folder = "" if files else ssl.get_default_verify_paths().openssl_capath
    for folder in filter(None, os.environ.get("SSL_CERT_DIR", system_folder).split(os.pathsep)):
        files += Path(folder).glob("????????.[0-9]")  # The names under which OpenSSL looks.
    return list(dict.fromkeys(files))

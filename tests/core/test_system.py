"""The parts that Windows and macOS use, as far as they run anywhere. tests/smoke.py runs the whole there."""

import asyncio
import stat
import sys
from contextlib import nullcontext
from pathlib import Path

import pycurl
import pytest
from scrapy import Request
from scrapy.settings import Settings

from crawler.addons.linkcheck.folder import Folder
from crawler.core import files
from crawler.core.event_loop import LoopWithChildren
from crawler.fetch.transport import multi, tls
from crawler.fetch.transport.diagnosis import connection_error
from crawler.fetch.transport.watching import LoopWatcher
from crawler.output.spool import is_remote, spooled_feeds

OPENSSL, SCHANNEL = "libcurl/8.24.0 OpenSSL/3.5.0 (Schannel) zlib/1.3", "libcurl/8.24.0 (OpenSSL/3.5.0) Schannel"
CHECKS = pycurl.SSL_VERIFYPEER, pycurl.SSL_VERIFYHOST, pycurl.PROXY_SSL_VERIFYPEER, pycurl.PROXY_SSL_VERIFYHOST


@pytest.fixture
def tls_options(monkeypatch):
    def options(system, version):
        monkeypatch.setattr(tls, "IS_WINDOWS", system == "win32")
        monkeypatch.setattr(tls, "HAS_CERTIFICATE_STORE", system != "linux")
        monkeypatch.setattr(pycurl, "version", version)
        made.append(tls.Tls(Settings({"DOWNLOAD_VERIFY_CERTIFICATES": True})))
        assert [made[-1].options[check] for check in CHECKS] == [True, 2, True, 2]
        return made[-1].options

    made = []
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    yield options
    for each in made:
        each.close()


@pytest.mark.parametrize(("system", "has_store"), [("linux", False), ("darwin", True), ("win32", True)])
def test_openssl_asks_the_systems_store_where_there_is_one(tls_options, system, has_store):
    options = tls_options(system, OPENSSL)

    assert options[pycurl.SSL_OPTIONS] == options[pycurl.PROXY_SSL_OPTIONS] == pycurl.SSLOPT_NATIVE_CA * has_store
    # On Windows any user could make \etc\ssl.
    assert (b"certifi/" in options[pycurl.CAINFO]) == (system == "win32")


def test_schannel_keeps_to_the_store_unless_the_user_names_an_authority(tls_options, monkeypatch, tmp_path):
    refused = {pycurl.CAPATH, pycurl.PROXY_CAPATH, pycurl.SSL_CIPHER_LIST}
    options = tls_options("win32", SCHANNEL)
    assert options.keys().isdisjoint({pycurl.CAINFO, pycurl.CAINFO_BLOB, *refused})
    assert options[pycurl.SSL_OPTIONS] == pycurl.SSLOPT_REVOKE_BEST_EFFORT

    (tmp_path / "own.pem").write_text("the user's authority")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
    options = tls_options("win32", SCHANNEL)

    bundle = options[pycurl.CAINFO_BLOB]
    assert options.keys().isdisjoint(refused)
    assert b"BEGIN CERTIFICATE" in bundle
    assert bundle.endswith(b"the user's authority\n")


@pytest.mark.parametrize(
    ("code", "message", "cause"),
    [
        (60, "SEC_E_UNTRUSTED_ROOT (0x80090325)", "set SSL_CERT_FILE"),
        (60, "the certificate chain is incomplete", "set SSL_CERT_FILE"),
        (35, "next InitializeSecurityContext failed: SEC_E_CERT_EXPIRED (0x80090328)", "has expired"),
        (35, "next InitializeSecurityContext failed: CRYPT_E_REVOKED (0x80092010)", "revoked"),
        (60, "SNI or certificate check failed: SEC_E_WRONG_PRINCIPAL (0x80090322)", "for another host"),
        (35, "failed to receive handshake, SSL/TLS connection failed", "TLS handshake failed"),
    ],
)
def test_schannels_refusals_are_named(code, message, cause):
    assert cause in str(connection_error(pycurl.error(code, f"schannel: {message}"), pycurl.Curl(), proxied=False))


def test_a_transfer_works_with_each_socket_on_the_loop(monkeypatch, site):
    monkeypatch.setattr(multi, "new_watcher", LoopWatcher)
    site.add("/", "x" * 2**20)
    curl, pieces = pycurl.Curl(), []
    for option, value in {pycurl.URL: site.url(), pycurl.PROXY: "", pycurl.WRITEFUNCTION: pieces.append}.items():
        curl.setopt(option, value)

    async def transfer():
        pool = multi.Multi(1)
        await asyncio.wait_for(pool.start(curl), 30)
        pool.discard(curl)
        pool.close()

    asyncio.run(transfer())
    assert b"".join(pieces) == b"x" * 2**20


def test_the_loop_for_windows_talks_to_a_child_process():
    program = "import sys; sys.stdout.write(sys.stdin.read().upper()); sys.exit('bye')"

    async def talk():
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        child = await asyncio.create_subprocess_exec(sys.executable, "-Sc", program, **pipes)
        return *await child.communicate(b"a" * 2**20), child.returncode

    with asyncio.Runner(loop_factory=LoopWithChildren) as runner:
        assert runner.run(talk()) == (b"A" * 2**20, b"bye\n", 1)


def test_a_drive_letter_is_no_scheme():
    feeds = {r"C:\out\a.jsonl": {}, "d:/a.json": {}, "s3://bucket/a.jsonl": {}}

    assert list(map(is_remote, feeds)) == [False, False, True]
    assert spooled_feeds(Settings({"JOBDIR": "job", "FEEDS": feeds})) == ["d:/a.json", "s3://bucket/a.jsonl"]


@pytest.mark.parametrize(("refusals", "content"), [(2, b"new"), (3, b"old")])
def test_a_file_that_is_open_for_a_moment_is_replaced_after_it(monkeypatch, tmp_path, refusals, content):
    path, replace, left = tmp_path / "page", Path.replace, [PermissionError] * refusals
    path.write_bytes(b"old")

    def refusing(source, target):
        if left:
            raise left.pop()
        replace(source, target)

    monkeypatch.setattr(files, "_PAUSES_FOR_READERS", (0, 0))
    monkeypatch.setattr(Path, "replace", refusing)
    with pytest.raises(PermissionError) if content == b"old" else nullcontext():
        files.write_atomically(path, b"new")

    assert [file.read_bytes() for file in tmp_path.iterdir()] == [content]


def test_a_private_file_is_its_owners_alone(tmp_path):
    files.write_privately(tmp_path / "login.json", b"{}")

    assert [(file.name, stat.S_IMODE(file.stat().st_mode)) for file in tmp_path.iterdir()] == [("login.json", 0o600)]


def test_a_folder_answers_only_to_the_exact_names(tmp_path):
    (tmp_path / "site/a").mkdir(parents=True)
    for name in ("site/a/b.txt", "outside.txt"):
        (tmp_path / name).write_text("text")
    folder = Folder(tmp_path / "site")
    paths = "a/b.txt", "a/B.txt", "a%5Cb.txt", "a%2Fb.txt", "a/b.txt.", "a/b.txt/c", "..%5Coutside.txt", "a/%00"

    statuses = [folder.answer(Request(folder.url + path), lambda *_: True, 0).status for path in paths]

    assert statuses == [200] + [404] * 7

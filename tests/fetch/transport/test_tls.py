"""TLS as a browser does it, and HTTP/2 against real nginx."""

import contextlib
import shutil
import socket
import ssl
import threading

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from scrapy import Request

from tests.fetch.transport.conftest import fetch, outcomes
from tests.support.crawl import wait_until
from tests.support.daemons import Daemon
from tests.support.needs import require
from tests.support.pages import html
from tests.support.server import Reply
from tests.support.site import Site
from tests.support.tls import issue

# Two HTTP/2 frames: no settings, and a protocol error on the first stream.
SETTINGS_THEN_RESET = bytes.fromhex("000000 04 00 00000000  000004 03 00 00000001 00000001")
# No settings, the status 200 and the start of a body; then an internal error on that stream.
HALF_A_BODY = bytes.fromhex("000000 04 00 00000000  000001 01 04 00000001 88  000001 00 00 00000001 68")
RESET = bytes.fromhex("000004 03 00 00000001 00000002")
NO_ISSUER = "bad TLS certificate: unable to get local issuer certificate; to trust its authority, set SSL_CERT_FILE"


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A private authority, which the user trusts."""
    authority = issue("Root", authority=True)
    (tmp_path / "root.pem").write_bytes(authority.pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.pem"))
    return authority


@pytest.fixture
def serve(tmp_path):
    sites = []

    def start(identity, *, tls12_cipher=None):
        context = identity.server_context(tmp_path)
        if tls12_cipher:
            context.maximum_version = ssl.TLSVersion.TLSv1_2
            context.set_ciphers(f"{tls12_cipher}:@SECLEVEL=1")
        sites.append(Site(tls=context))
        sites[-1].add("/", "hello")
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


def test_certificates_are_judged(root, serve):
    good = serve(issue("127.0.0.1", by=root))
    bad = {
        "bad TLS certificate: certificate has expired": issue("127.0.0.1", by=root, days_left=-1),
        "bad TLS certificate: it is for another host": issue("other.test", by=root),
        "bad TLS certificate: self-signed certificate; to trust its authority, set SSL_CERT_FILE": issue("127.0.0.1"),
        NO_ISSUER: issue("127.0.0.1", by=issue("Stranger", authority=True)),
    }
    sites = [serve(identity) for identity in bad.values()]

    assert outcomes(good.url(), *(site.url() for site in sites)) == [b"hello", *bad]
    assert not any(site.requests for site in sites)
    assert outcomes(*(site.url() for site in sites), DOWNLOAD_VERIFY_CERTIFICATES=False) == [b"hello"] * len(bad)


def test_every_response_has_its_servers_certificate(root, serve, site):
    identities = [issue("127.0.0.1", by=root) for _ in range(2)]
    first, second = map(serve, identities)
    first.add("/last", Reply("bye", headers={"Connection": "close"}))

    *secure, plain = fetch(first.url(), second.url(), first.url("/last"), first.url(), site.url())

    assert [response.certificate.dump() for response in secure] == [identities[number].der for number in (0, 1, 0, 0)]
    assert plain.certificate is None


def test_authorities_in_a_folder(serve, tmp_path, monkeypatch):
    authority = issue("Root", authority=True)
    (tmp_path / "0123abcd.0").write_bytes(authority.pem)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))

    assert outcomes(serve(issue("127.0.0.1", by=authority)).url()) == [b"hello"]


def test_older_ciphers_and_the_tls_settings(root, serve):
    identity = issue("127.0.0.1", by=root, key=rsa.generate_private_key(65537, 1024))
    ciphers = ["AES128-SHA", "AES256-GCM-SHA384", "ECDHE-RSA-AES256-SHA"]
    urls = [serve(identity, tls12_cipher=cipher).url() for cipher in ciphers]
    failed = "TLS handshake failed"

    assert outcomes(*urls) == [b"hello"] * 3
    assert outcomes(*urls, DOWNLOADER_CLIENT_TLS_CIPHERS="AES128-SHA:@SECLEVEL=1") == [b"hello", failed, failed]
    assert outcomes(urls[0], DOWNLOAD_TLS_MIN_VERSION="TLSv1.3") == [failed]


def test_missing_intermediates_are_fetched_once(root, serve, site):
    upper = issue("Upper", by=root, authority=True)
    lower = issue("Lower", by=upper, authority=True, issuer_url=site.url("/upper.p7c"))
    site.add("/upper.p7c", Reply(pkcs7.serialize_certificates([upper.certificate], Encoding.DER)))
    site.add("/lower.der", Reply(lower.der))
    urls = [serve(issue("127.0.0.1", by=lower, issuer_url=site.url("/lower.der"))).url() for _ in range(2)]

    assert outcomes(*urls, *urls) == [b"hello"] * 4
    assert site.targets == ["/lower.der", "/upper.p7c"]


@pytest.mark.parametrize(("missing", "outcome"), [(4, b"hello"), (5, NO_ISSUER)])
def test_at_most_four_intermediates_are_fetched(root, serve, site, missing, outcome):
    issuer, url = root, None
    for number in range(missing):
        issuer, url = issue(f"Middle {number}", by=issuer, authority=True, issuer_url=url), site.url(f"/{number}")
        site.add(f"/{number}", Reply(issuer.der))

    assert outcomes(serve(issue("127.0.0.1", by=issuer, issuer_url=url)).url()) == [outcome]


def test_a_fetched_certificate_earns_no_trust(root, serve, site, new_site, names):
    stranger, middle = issue("Stranger", authority=True), issue("Middle", by=root, authority=True)
    no_authority = issue("shop.test", by=root)
    private = new_site("127.0.9.1")
    names["inner.test"] = [private.address]
    site.add("/stranger", Reply(stranger.der))
    site.add("/no-authority", Reply(no_authority.der))
    site.add("/middle", Reply(middle.pem))
    private.add("/middle", Reply(middle.der))
    sites = [
        serve(issue("127.0.0.1", by=stranger, issuer_url=site.url("/stranger"))),
        serve(issue("127.0.0.1", by=no_authority, issuer_url=site.url("/no-authority"))),
        serve(issue("other.test", by=middle, issuer_url=site.url("/middle"))),
        serve(issue("127.0.0.1", by=middle, issuer_url=site.url("/missing"))),
        serve(issue("127.0.0.1", by=middle, issuer_url=private.url("/middle"))),
        serve(issue("127.0.0.1", by=middle, issuer_url=f"http://inner.test:{private.port}/middle")),
    ]

    causes = outcomes(*(site.url() for site in sites))

    assert causes == [NO_ISSUER, NO_ISSUER, "bad TLS certificate: it is for another host", *[NO_ISSUER] * 3]
    assert not any(site.requests for site in [*sites, private])


class Nginx(Daemon):
    def __init__(self, folder, identity):
        super().__init__(folder)
        program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
        require(program, "nginx")
        pem = identity.save(folder)
        temporary = "".join(f"{kind}_temp_path temp;" for kind in ("client_body", "fastcgi", "proxy", "scgi", "uwsgi"))
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                {temporary} types {{ text/html html; video/mp4 film; }} gzip on;
                log_format seen '$connection $server_protocol $http_user_agent';
                access_log access.log seen;
                server {{
                    listen 127.0.0.1:{self.port} ssl http2; ssl_certificate {pem}; ssl_certificate_key {pem}; root .;
                }}
            }}""")
        self.launch([program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"])

    def _is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def seen(self):
        return [line.split() for line in (self.folder / "access.log").read_text().splitlines()]


def test_http2_takes_one_connection(root, crawl, tmp_path):
    pages = [f"/{number}.html" for number in range(40)]
    crawl.env["SSL_CERT_FILE"] = str(tmp_path / "root.pem")
    with Nginx(tmp_path / "nginx", issue("127.0.0.1", by=root)) as nginx:
        (nginx.folder / "index.html").write_text(html("Home", ["/big.film", *pages]))
        (nginx.folder / "big.film").write_bytes(bytes(2**24))
        for page in pages:
            (nginx.folder / page[1:]).write_text(html(page))

        # With no robots.txt to go first, the seeds start side by side.
        run = crawl(*(f"https://127.0.0.1:{nginx.port}{path}" for path in ["/", *pages[:3]]), ROBOTSTXT_OBEY=False)
        wait_until(lambda: len(nginx.seen()) > len(pages) + 1)

    assert [run[page]["title"] for page in pages] == pages
    assert (run["/big.film"]["content_type"], run.failed) == ("video/mp4", [])
    assert [protocol for _, protocol in {(number, protocol) for number, protocol, _ in nginx.seen()}] == ["HTTP/2.0"]
    assert all(agent.startswith("site-crawler/") for *_, agent in nginx.seen())


@pytest.mark.parametrize(
    ("answer", "first"),
    [(SETTINGS_THEN_RESET, b"hello"), (b"", "timed out"), (HALF_A_BODY + RESET, b"hello"), (HALF_A_BODY, "timed out")],
    ids=["broken", "hangs", "broken in a body", "hangs in a body"],
)
def test_a_server_whose_http2_is_broken_or_hangs(root, tmp_path, site, answer, first):
    context = issue("127.0.0.1", by=root).server_context(tmp_path)
    context.set_alpn_protocols(["h2", "http/1.1"])
    site.add("/", "hello")
    speak_http1 = site.server.finish_request

    def finish_request(connection, peer):
        with contextlib.suppress(OSError), context.wrap_socket(connection, server_side=True) as secure:
            if secure.selected_alpn_protocol() == "h2":
                secure.recv(4096)
                secure.sendall(answer)
                while secure.recv(4096):
                    pass
            else:
                speak_http1(secure, peer)

    site.server.finish_request = finish_request

    url = site.url().replace("http:", "https:")

    assert outcomes(Request(url, meta={"download_timeout": 20 if first == b"hello" else 1}), url) == [first, b"hello"]


def test_requests_to_an_http1_server_go_side_by_side(root, serve):
    site, all_in = serve(issue("127.0.0.1", by=root)), threading.Barrier(4, timeout=20)
    site.add("/", lambda request: str(all_in.wait()))

    assert sorted(outcomes(*[site.url()] * 4, at_once=True)) == [b"0", b"1", b"2", b"3"]


def test_a_bad_tls_version_is_refused_at_the_start(site, crawl):
    assert "bad TLS version: '1.2'" in crawl.start(site, DOWNLOAD_TLS_MIN_VERSION="1.2").fails().stderr
    assert site.requests == []

from ipaddress import ip_network

import pytest

from crawler.core.reasons import Skip
from crawler.core.urls import web_url
from crawler.policy.addresses import AddressGuard

PUBLIC = "93.184.216.34"
PRIVATE_HOSTS = [
    *("127.0.0.2", "2130706433", "0x7f.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "100.64.0.1"),
    *("169.254.1.1", "224.0.0.1", "[::1]", "[::]", "[fe80::1]", "[fd00::1]", "[fec0::1]"),
    *("[::ffff:10.0.0.1]", "[64:ff9b::a00:1]", "[2002:a00:1::]", "[::10.0.0.1]"),
]


@pytest.mark.parametrize("host", PRIVATE_HOSTS)
def test_a_private_literal_is_open_only_as_a_seed(host):
    url = web_url(f"http://{host}/")

    assert AddressGuard(["https://a.test/"]).refusal(url) is Skip.PRIVATE_ADDRESS
    assert AddressGuard([url]).refusal(f"{url}page") is None
    assert AddressGuard([url]).refusal(web_url(f"http://{host}:81/")) is Skip.PRIVATE_ADDRESS


@pytest.mark.parametrize("host", ["localhost", "localhost.", "a.localhost", "printer", "db.internal", "nas.local"])
def test_local_names_are_refused_where_a_proxy_would_resolve_them(host):
    guard = AddressGuard([])
    assert guard.refusal(f"http://{host}/", proxied=True) is Skip.PRIVATE_ADDRESS
    assert guard.refusal("http://a.test/", proxied=True) is None


def test_only_the_open_addresses_of_a_name_are_used():
    addresses = ["10.0.0.1", PUBLIC, "192.168.0.1"]
    assert AddressGuard([]).usable("http://a.test/", addresses) == [PUBLIC]
    assert AddressGuard([], [ip_network("10.0.0.0/8")]).usable("http://a.test/", addresses) == addresses[:2]
    assert AddressGuard(["http://a.test/"]).usable("http://a.test/", addresses) == addresses


def test_a_public_seed_cannot_turn_private():
    guard = AddressGuard(["http://a.test/"])
    assert guard.usable("http://a.test/", [PUBLIC]) == [PUBLIC]
    assert guard.usable("http://a.test/", ["10.0.0.1"]) == guard.usable("http://www.a.test/", ["10.0.0.1"]) == []

import pytest

from crawler.core.domains import has_public_suffix, own_labels, registered_domain


@pytest.mark.parametrize(
    ("hostname", "domain", "labels"),
    [
        ("news.example.co.uk", "example.co.uk", ["news", "example"]),
        ("someone.github.io", "someone.github.io", ["someone"]),
        ("a.b.xn--p1ai", "b.xn--p1ai", ["a", "b"]),
        ("a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn", ["a", "b"]),
        ("docs.harbour.test", "harbour.test", ["docs", "harbour"]),
        ("co.uk", None, ["co"]),
        ("localhost", None, []),
        ("127.0.0.1", None, ["127", "0", "0"]),
        ("::1", None, []),
    ],
)
def test_a_host_belongs_to_the_name_before_its_public_suffix(hostname, domain, labels):
    assert (registered_domain(hostname), own_labels(hostname)) == (domain, labels)


def test_only_a_listed_suffix_is_public():
    assert [has_public_suffix(name) for name in ("example.com", "report.pdf", "Smith")] == [True, False, False]

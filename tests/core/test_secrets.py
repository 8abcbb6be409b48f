from crawler.core.secrets import is_login_header


def test_an_unknown_header_may_be_a_login():
    logins = ["Authorization", "cookie", "Set-Cookie", "Proxy-Authorization", "X-Api-Key", "X-Tenant"]
    others = ["Accept-Language", "user-agent", "Referer", "Content-Type", "Sec-Fetch-Mode"]
    assert [name for name in logins + others if is_login_header(name)] == logins

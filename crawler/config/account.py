"""The login form that `login` names, with the name and password from the environment."""

import os
from dataclasses import dataclass, field

from crawler.config.seeds import parse_seed
from crawler.core.errors import CrawlError

USER, PASSWORD = "SITE_CRAWLER_USER", "SITE_CRAWLER_PASSWORD"


@dataclass(frozen=True)
class Account:
    url: str
    user: str = field(repr=False)
    password: str = field(repr=False)

    def refused(self) -> CrawlError:
        return CrawlError(f"the login at {self.url} was refused: check {USER} and {PASSWORD}")


def parse_account(text: str) -> Account:
    """Raises ValueError."""
    try:
        form = parse_seed(text)
    except CrawlError:  # Its message would repeat the text, which may be a password.
        raise ValueError("give the http(s) URL of the login form") from None
    if form.login:
        raise ValueError(f"the name and password belong in {USER} and {PASSWORD}, not in the URL")
    if missing := [name for name in (USER, PASSWORD) if not os.environ.get(name)]:
        raise ValueError(f"set {' and '.join(missing)} in the environment")
    return Account(form.url, os.environ[USER], os.environ[PASSWORD])

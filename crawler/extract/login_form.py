"""Finds the login form in a page, and says what a browser would send for it."""

import re
from typing import NamedTuple
from urllib.parse import urlencode

from crawler.core.urls import web_url
from crawler.extract.decoding import parse_document
from crawler.extract.html import Element
from crawler.extract.links import base_url
from crawler.extract.tree import PASSWORD_FIELD

_NAME_TYPES = frozenset({"", "text", "email", "tel", "number"})
_SUBMIT = "button:not([type=button i], [type=reset i]), input[type=submit i]"
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


class LoginForm(NamedTuple):
    action: str | None  # None if only a script can send it.
    user_field: str | None
    password_field: str | None
    other_fields: list[tuple[str, str]]
    encoding: str

    def filled(self, user: str, password: str) -> bytes:
        typed = [(name, text) for name, text in [(self.user_field, user), (self.password_field, password)] if name]
        return urlencode([*typed, *self.other_fields], encoding=self.encoding, errors="xmlcharrefreplace").encode()


class LoginPage(NamedTuple):
    form: LoginForm | None
    asks_code: bool  # For a second factor.
    links: list[str]


def read_login_page(url: str, body: bytes, charset: str | None) -> LoginPage:
    document = parse_document(body, None, charset)
    base = base_url(document, url)
    # A form to sign up or to change a password has more fields than the one to log in.
    forms = [form for form in document.select("form") if _asks_known_password(form)]
    form = min(forms, key=lambda each: len(_name_fields(each)), default=None)
    return LoginPage(
        None if form is None else _read(form, url, base, document.encoding or "utf-8"),
        asks_code=form is None and document.select_one("input[autocomplete=one-time-code i]") is not None,
        links=[link for each in document.select("a[href]") if (link := web_url(each.attr("href") or "", base))],
    )


def _asks_known_password(form: Element) -> bool:
    return sum(not _is_decoy(field) for field in form.select(PASSWORD_FIELD)) == 1


def _read(form: Element, url: str, base: str, encoding: str) -> LoginForm:
    password = next(field for field in form.select(PASSWORD_FIELD) if not _is_decoy(field)).attr("name")
    names = _name_fields(form)
    stated = (field for field in names if "username" in (field.attr("autocomplete") or ""))
    user = next(stated, next((field for field in names if not field.attr("value")), names[0] if names else None))
    user_name = None if user is None else user.attr("name")
    others = [(name, value) for name, value in form.form_data() if name not in {user_name, password}]
    target = form.attr("action")
    if (button := form.select_one(_SUBMIT)) is not None:  # The one that Enter presses.
        target = button.attr("formaction") or target
        others += [(name, button.attr("value") or "")] if (name := button.attr("name")) else []
    is_plain = (form.attr("method") or "").lower() == "post" and password and not form.attr("onsubmit")
    action = (web_url(target, base) if target else url) if is_plain and (user is None or user_name) else None
    return LoginForm(action, user_name, password, others, encoding)


def _name_fields(form: Element) -> list[Element]:
    fields = (field for field in form.select("input") if (field.attr("type") or "").lower() in _NAME_TYPES)
    return [field for field in fields if not _is_decoy(field)]


def _is_decoy(field: Element) -> bool:
    """Sites hide a field to catch the programs that fill in every one."""
    styles = " ".join(each.attr("style") or "" for each in (field, field.parent) if isinstance(each, Element))
    return field.matches("[hidden], [tabindex='-1'], [disabled]") or _HIDING_STYLE.search(styles) is not None

"""Restore what Cloudflare took for an e-mail address and masked, as its script would."""

from crawler.extract.article.normalize.markup import Markup
from crawler.extract.html import Text

_MASKED_LINK = "/cdn-cgi/l/email-protection#"


def unmask_addresses(markup: Markup) -> None:
    for link in markup.with_attribute("a[href*=email-protection]"):
        if address := _unmask((link.attr("href") or "").partition(_MASKED_LINK)[2]):
            link.attrs["href"] = f"mailto:{address}"
    for masked in markup.with_attribute("[data-cfemail]"):
        if address := _unmask(masked.attr("data-cfemail") or ""):
            masked.replace_with(Text(address))


def _unmask(digits: str) -> str:
    """The first byte is the key to the others."""
    try:
        data = bytes.fromhex(digits)
        address = bytes(byte ^ data[0] for byte in data[1:]).decode()
    except ValueError:
        return ""
    return address if address.isprintable() else ""

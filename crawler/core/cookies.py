"""The `Cookie` header."""


def cookies_in(header: str) -> dict[str, str]:
    """Of two cookies with one name, the later counts."""
    pairs = (cookie.strip().partition("=") for cookie in header.split(";"))
    return {name: value for name, _, value in pairs if name}


def merge_cookies(older: str, newer: str) -> str:
    return "; ".join(f"{name}={value}" for name, value in cookies_in(f"{older};{newer}").items())

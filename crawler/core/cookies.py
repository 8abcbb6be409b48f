"""The `Cookie` header."""


def cookie_pairs(header: str) -> list[tuple[str, str]]:
    """Each name, with its value."""
    parts = (cookie.strip().partition("=") for cookie in header.split(";"))
    return [(name, value) for name, _, value in parts if name]


def merge_cookies(older: str, newer: str) -> str:
    """Of two cookies with one name, the newer counts."""
    return "; ".join(f"{name}={value}" for name, value in dict(cookie_pairs(f"{older};{newer}")).items())

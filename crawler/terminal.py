"""Text from pages, made safe to print."""


def printable(text: str) -> str:
    """One line, with escape codes and other invisible characters spelled out instead of sent."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)

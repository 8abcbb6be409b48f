"""Imports go one way."""

import ast
from collections import defaultdict

from tests.support.needs import ROOT

PACKAGE = ROOT / "crawler"


def imports_by_part():
    """What each folder or top-level module of the package imports, by the first name below `crawler`."""
    imports = defaultdict(set)
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            imports[part] |= {name.removeprefix("crawler.").partition(".")[0] for name in names} - {part}
    return imports


def test_rules_and_parsers_know_nothing_of_scrapy():
    imports = imports_by_part()
    assert not {"scrapy", "twisted"} & (imports["extract"] | imports["policy"])

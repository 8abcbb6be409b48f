"""A recipe names the code and arguments that made a record. A stored record is reused only under the same recipe."""

from importlib.metadata import version
from pathlib import Path

from xxhash import xxh3_64

import crawler.extract
from crawler import __version__
from crawler.addons.index.writer import as_json
from crawler.config.options import Options

_LIBRARIES = ("turbohtml", "pypdfium2", "firecrawl-anydoc")
_SELECTORS = ("select", "drop", "fields", "about")


def recipe_of(options: Options, agent: str) -> str:
    login = "logged-in" if options.has_credentials else "anonymous"
    selectors = {name: repr(value) for name in _SELECTORS if (value := getattr(options, name, None))}
    recipe = f"{__version__}+{_extractor()} {options.text_format} {options.render} {agent} {login}"
    return f"{recipe} {as_json(selectors)}" if selectors else recipe


def _extractor() -> str:
    """A hash of its code, model and libraries, so that any change of them gives another recipe."""
    digest = xxh3_64(" ".join(map(version, _LIBRARIES)).encode())
    for file in sorted(Path(crawler.extract.__file__).parent.rglob("*")):
        if file.is_file() and "__pycache__" not in file.parts:
            digest.update(file.read_bytes())
    return digest.hexdigest()[:8]

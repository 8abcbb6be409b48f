"""What this installation has, and how to add to it."""

import json
import sqlite3
import sys
from importlib import metadata
from pathlib import Path
from urllib.request import url2pathname

from crawler.core.errors import CrawlError
from crawler.core.system import shell_command

_NAME = "site-crawler"
_OLDEST_SQLITE = (3, 35)


def check_sqlite(feature: str) -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise CrawlError(
            f"{feature} needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}: "
            "use one of uv's own Pythons (uv's option --managed-python), which bring theirs"
        )


def install_command(extra: str, packages: str) -> str:
    """The command that adds one of our extras, to this very copy. `packages` are its own, with spaces between."""
    try:
        origin = json.loads(metadata.distribution(_NAME).read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:  # An egg under scrapyd, or a checkout on the path.
        origin = {}
    return command_for(extra, packages, origin, Path(sys.prefix), sys.executable)


def command_for(extra: str, packages: str, origin: dict[str, object], prefix: Path, python: str) -> str:
    """`origin` is the installation's `direct_url.json`. The package is not on PyPI, so it is named by its source."""
    url, vcs = str(origin.get("url", "")), origin.get("vcs_info")
    config = prefix / "pyvenv.cfg"
    is_from_uv = config.is_file() and "\nuv = " in config.read_text(errors="replace")
    if url and (prefix / "uv-receipt.toml").is_file():
        source = f"git+{url}" if vcs else url
        if isinstance(vcs, dict) and "requested_revision" in vcs:
            source += f"@{vcs['requested_revision']}"
        extras = ",".join(sorted({extra, *_extras_of_tool(prefix / "uv-receipt.toml")}))
        return shell_command(["uv", "tool", "install", "--reinstall", f"{_NAME}[{extras}] @ {source}"])
    if (prefix / "pipx_metadata.json").is_file():
        return shell_command(["pipx", "inject", _NAME, *packages.split()])
    if is_from_uv and url.startswith("file://") and Path(url2pathname(url.removeprefix("file://"))) == prefix.parent:
        return shell_command(["uv", "sync", "--inexact", "--extra", extra])
    installer = ["uv", "pip", "install", "--python", python] if is_from_uv else [python, "-m", "pip", "install"]
    return shell_command([*installer, *packages.split()])


def _extras_of_tool(receipt: Path) -> list[str]:
    """Installing a tool again drops the extras that are not named."""
    import tomllib

    requirements = tomllib.loads(receipt.read_text(encoding="utf-8"))["tool"]["requirements"]
    return [extra for each in requirements if each.get("name") == _NAME for extra in each.get("extras", ())]

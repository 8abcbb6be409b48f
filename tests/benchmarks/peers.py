"""The contestants' own Python environments, built on first use in the user's cache folder."""

import functools
import hashlib
import os
import subprocess
import sys
from pathlib import Path

from tests.support.needs import ROOT

REQUIREMENTS = (
    "crawl4ai==0.9.5",
    "crawlberg==1.12.0",
    "crawlee[parsel]==1.11.0",
    "scrapy==2.20.0",
    "trafilatura==2.4.0",
)
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "site-crawler"


@functools.cache
def our_scrapy():
    """The command as the README installs it: with no extras, whichever the benchmarks themselves run with."""
    lock = ROOT / "requirements.lock"
    interpreter = python(("--editable", str(ROOT), "--constraint", str(lock)), lock.read_text())
    subprocess.run([interpreter, "-m", "compileall", "-q", ROOT / "crawler"], check=True)
    return interpreter.with_name("scrapy")


@functools.cache
def python(requirements=REQUIREMENTS, lock=""):
    """The interpreter that has the peers installed. Other pins give another environment."""
    pins = hashlib.sha256(" ".join([sys.version, lock, *requirements]).encode()).hexdigest()[:12]
    home = CACHE / f"peers-{pins}"
    interpreter, finished = home / "bin" / "python", home / "finished"
    if not finished.exists():
        print(f"Installing contestants in {home}", file=sys.stderr)
        subprocess.run(["uv", "venv", "-q", "--allow-existing", "--python", sys.executable, home], check=True)
        # Compiled, so that no contestant pays for bytecode at start-up.
        install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", interpreter]
        subprocess.run([*install, *requirements], check=True, cwd=home)
        finished.touch()
    return interpreter

"""Every command and program in the README and the manual runs, and prints what its page shows."""

import json
import os
import shutil
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest

from crawler.settings import SEARCH_MODEL
from tests.addons.warc.pywb import in_pywb
from tests.docs import harbour
from tests.docs.manual import MANUAL, examples
from tests.docs.reader import Reader
from tests.support.daemons import Redis
from tests.support.needs import ROOT, require

pytestmark = pytest.mark.slow
PAGES = {page.name: page for page in MANUAL}


@pytest.fixture
def chat(proxy):
    return harbour.publish(proxy)


@pytest.fixture
def reader(tmp_path, env, chat):
    require(shutil.which("jq"), "jq")
    env.pop("XDG_CACHE_HOME", None)
    reader = Reader(tmp_path, env)
    yield reader
    reader.close()


def follow(reader, name):
    for example in examples(PAGES[name]):
        reader.follow(example)


def test_readme(reader):
    shutil.copy(ROOT / "scrapy.cfg", reader.folder)

    follow(reader, "README.md")

    assert json.loads((reader.folder / "out.jsonl").read_text())["article"]["words"]


def test_articles(reader):
    require(find_spec("arro3"), "the extra `parquet`")
    follow(reader, "articles.md")


def test_audit(reader):
    harbour.build_folder(reader.folder / "public")
    follow(reader, "audit.md")


def test_copy(reader):
    [python] = in_pywb()
    reader.env["PATH"] += f"{os.pathsep}{Path(python).parent}"
    reader.env["no_proxy"] = "localhost"  # pywb calls itself there.

    follow(reader, "copy.md")


def test_deploy(reader, monkeypatch):
    require(find_spec("scrapyd") and shutil.which("curl"), "curl and the extra `scrapyd`")
    shutil.copytree(ROOT / "crawler", reader.folder / "crawler", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("LICENSE", "README.md", "pyproject.toml", "scrapy.cfg", "setup.py"):
        (reader.folder / name).write_text(reader.localised((ROOT / name).read_text()))
    install_dependencies(reader.folder / "node/venv")
    reader.env["no_proxy"] = "127.0.0.1"
    monkeypatch.setattr(Redis, "PASSWORD", "change-me")

    with Redis(reader.folder / "redis") as redis:
        reader.ports[6379] = redis.port
        follow(reader, "deploy.md")

        assert redis.client.keys() == []


def install_dependencies(folder):
    """As the page's install does, but from the tests' own packages."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for name in ("scrapyd", "scrapyd-deploy"):
        script = folder / "bin" / name
        script.write_text(f"#!{folder}/bin/python\n{Path(sys.executable).with_name(name).read_text()}")
        script.chmod(0o755)


def test_limits(reader):
    reader.env["PYTHONPATH"] = str(ROOT)  # One example is run in the clone.
    follow(reader, "limits.md")


def test_python(reader):
    require(find_spec("sqlite_vec"), "sqlite-vec")
    follow(reader, "python.md")


def test_rendering(reader, chromium):
    follow(reader, "rendering.md")


def test_search(reader):
    require(find_spec("mcp") and find_spec("onnxruntime"), "the extras `mcp` and `semantic`")
    from huggingface_hub import constants, hf_hub_download

    for name in ("onnx/model_quantized.onnx", "tokenizer.json"):
        hf_hub_download(SEARCH_MODEL, name)
    reader.env |= {"HF_HUB_CACHE": constants.HF_HUB_CACHE, "HF_HUB_OFFLINE": "1"}

    follow(reader, "search.md")


def test_watching(reader, chat):
    reader.env["NOTIFY"] = "json://chat.test/hook"

    follow(reader, "watching.md")

    [request] = chat.requests
    assert "€24" in json.loads(request.body)["message"]


@pytest.mark.parametrize("name", [page.name for page in MANUAL if f"test_{page.stem.lower()}" not in globals()])
def test_a_page_that_needs_nothing_more(reader, name):
    follow(reader, name)

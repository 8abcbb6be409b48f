"""`--semantic`, with the real model. Its first run downloads that."""

import json
import os
from importlib.util import find_spec
from pathlib import Path

import pytest

from crawler import api
from crawler.settings import SEARCH_MODEL
from tests.addons.index.support import write_pages
from tests.support.crawl import SCRAPY, run_command
from tests.support.needs import require
from tests.support.site import target_of

QUESTION = "how do I fix a flat tyre on my bike"
PAGES = {
    "/homes": ("Homes", "We fix the rent of each flat for a year. Every flat has a kitchen, and a shed for a bike."),
    "/cycling": (
        "Cycling",
        "Some notes.\n\n## Routes\n\nThe flat route by the sea has fine views and many cafés.\n\n## Punctures\n\n"
        "Take off the bicycle's wheel, lever the tyre from the rim, patch the inner tube and pump it up again.",
    ),
}


@pytest.fixture
def index(tmp_path):
    require(find_spec("onnxruntime"), "the extra `semantic`")
    return write_pages(tmp_path / "site.db", PAGES)


@pytest.fixture
def model_folder(index):
    from huggingface_hub import hf_hub_download

    hf_hub_download(SEARCH_MODEL, "onnx/model_quantized.onnx")
    return Path(hf_hub_download(SEARCH_MODEL, "tokenizer.json")).parent


def test_meaning_picks_the_page_and_the_section_and_vectors_are_kept(index, model_folder, tmp_path, monkeypatch):
    from crawler.addons.index.semantic import Model, model_named

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert target_of(api.search(index, QUESTION)[0].url) == "/homes"
    found = api.search(index, QUESTION, semantic=True)
    assert found[0].url == "https://site.test/cycling#punctures"

    model_named.cache_clear()
    embedded, embed = [], Model.embed
    monkeypatch.setattr(Model, "embed", lambda model, text: embedded.append(text) or embed(model, text))
    assert api.search(index, QUESTION, semantic=True) == found
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    assert [text for text in embedded if "flat" in text or "tyre" in text] == [QUESTION]


@pytest.mark.slow
def test_without_the_network_a_folder_works_and_a_missing_model_is_named(index, model_folder, tmp_path):
    def search(*settings):
        env = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub"), "XDG_CACHE_HOME": str(tmp_path)}
        command = [SCRAPY, "search", index, QUESTION, "--semantic", "--json", "--limit", "1", *settings]
        return run_command(*command, env=env)

    assert json.loads(search("-s", f"SEARCH_MODEL={model_folder}").stdout)["title"] == "Cycling"
    failed = search()
    assert failed.returncode == 1
    assert f"cannot load the model {SEARCH_MODEL}" in failed.stderr
    assert "Traceback" not in failed.stderr
    with pytest.raises(api.CrawlError, match=r"it has no .*model\.onnx"):
        api.search(index, QUESTION, semantic=True, settings={"SEARCH_MODEL": tmp_path})

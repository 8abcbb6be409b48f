"""Orders a search's best passages by meaning, with a sentence embedding model. It needs the extra `semantic`."""

import hashlib
import os
import sqlite3
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import numpy as np
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import RemoteEntryNotFoundError
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from crawler.addons.index.passages import MatchedPage, Passage
from crawler.addons.index.ranking import IN_PART, IN_TITLE, Ranked
from crawler.addons.index.text import to_readable
from crawler.core.errors import CrawlError
from crawler.core.files import cache_folder

Vector = NDArray[np.float32]

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # The quickest first.
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 256
_PASSAGES, _PASSAGES_OF_A_PAGE = 50, 3
_WORDS_WORTH = 0.5  # Of the score by words, beside the score by meaning.


class Model:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Or it reports to its maker from its import on.
        import onnxruntime

        editable = Tokenizer.from_file(tokenizer)
        editable.truncation, editable.padding = Truncation(max_length=_MOST_TOKENS), None
        self._tokenizer = editable.compile()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        with weights.open("rb") as file:
            self._store = cache_folder() / "vectors" / f"{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}.db"

    def reorder(self, query: str, ranked: list[Ranked]) -> None:
        """Score the pages anew, and put first the passage of each that is nearest in meaning."""
        pages = [each for each in ranked if each.group != IN_TITLE]
        offers = [(score, each, passage) for each in pages for score, passage in each.passages[:_PASSAGES_OF_A_PAGE]]
        chosen = sorted(offers, key=lambda offer: -offer[0])[:_PASSAGES]
        meaning = self.embed(query)
        vectors = self._kept_vectors([_in_context(each.page, passage) for _, each, passage in chosen])
        by_meaning: dict[MatchedPage, list[tuple[float, Passage]]] = {}
        for (_, each, passage), vector in zip(chosen, vectors, strict=True):
            by_meaning.setdefault(each.page, []).append((max(float(vector @ meaning), 0), passage))
        for each in pages:
            each.passages = sorted(by_meaning.get(each.page, [(0, each.passages[0][1])]), key=lambda pair: -pair[0])
            each.group = IN_PART
            each.fraction = (each.passages[0][0] + _WORDS_WORTH * each.fraction) / (1 + _WORDS_WORTH)

    def embed(self, text: str) -> Vector:
        """One text at a time: that wastes nothing on padding, and a quantised model's result depends on its batch."""
        ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {each.name: given[each.name] for each in self._session.get_inputs()})[0]
        vector: Vector = output.reshape(-1, output.shape[-1]).mean(axis=0, dtype=np.float32)
        return vector / np.linalg.norm(vector)

    def _kept_vectors(self, texts: list[str]) -> list[Vector]:
        """Vectors are cached by their text's hash, so they outlast a recrawl and serve an index that is read-only."""
        try:
            self._store.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._store, timeout=30, isolation_level=None)) as store:
                store.executescript(
                    "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS vectors (hash BLOB PRIMARY KEY, vector BLOB)"
                )
                return [self._kept_vector(store, text) for text in texts]
        except (OSError, sqlite3.Error) as error:
            raise CrawlError(f"cannot keep vectors in {self._store}: {error}") from None

    def _kept_vector(self, store: sqlite3.Connection, text: str) -> Vector:
        key = hashlib.sha256(text.encode()).digest()
        if row := store.execute("SELECT vector FROM vectors WHERE hash = ?", [key]).fetchone():
            return np.frombuffer(row[0], np.float32)
        vector = self.embed(text)
        store.execute("REPLACE INTO vectors VALUES (?, ?)", (key, vector.tobytes()))
        return vector


@cache
def model_named(name: str) -> Model:
    """From a folder, or by its name on the Hugging Face hub. Raises CrawlError if it cannot be had."""
    try:
        model = Model(_file(name, _WEIGHTS), _file(name, (_TOKENIZER,)))
        model.embed("a trial")
    except Exception as error:  # noqa: BLE001 - the three libraries' errors have no other common base
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise CrawlError(
            f"cannot load the model {name}: {cause}. SEARCH_MODEL is a model on the Hugging Face hub, which needs the "
            f"network once, or a folder with {_TOKENIZER} and model.onnx"
        ) from None
    return model


def _file(model: str, names: tuple[str, ...]) -> Path:
    """The first of the files that the model has. One that was downloaded before needs no network."""
    folder = Path(model).expanduser()
    is_local = folder.is_dir() or model.startswith(("/", ".", "~"))
    for name in names:
        path = folder / name if is_local else try_to_load_from_cache(model, name)
        if isinstance(path, str | Path) and Path(path).is_file():
            return Path(path)
    for name in () if is_local else names:
        with suppress(RemoteEntryNotFoundError):
            get_hf_file_metadata(hf_hub_url(model, name))  # With no network it fails at once, where a download retries.
            return Path(hf_hub_download(model, name))
    raise FileNotFoundError(f"it has no {' or '.join(names)}")


def _in_context(page: MatchedPage, passage: Passage) -> str:
    headings = [place.heading["text"] for place in passage.path if 0 < place.start < passage.start - 10]
    return to_readable("\n".join([page.title or "", *headings, page.text[passage.start : passage.end]]))

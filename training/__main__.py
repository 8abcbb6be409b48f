"""Train the article model on all the labelled pages and write it into the package."""

import gzip
from pathlib import Path

import msgspec

from crawler.extract.article import model
from training.corpus import examples_of, load_cases
from training.fit import fit


def main() -> None:
    examples = examples_of(load_cases())
    path = Path(model.__file__).with_name(model.FILE_NAME)
    path.write_bytes(gzip.compress(msgspec.json.encode(fit(examples)), mtime=0))
    print(f"{path}: {path.stat().st_size:,} bytes, from {len(examples):,} pages")


if __name__ == "__main__":
    main()

"""Train the article models on all the labelled pages and write them into the package."""

import gzip
from pathlib import Path

import msgspec

from crawler.extract.article import kinds, model
from training.corpus import examples_of, load_cases
from training.fit import fit
from training.kinds import fit_kinds, pages_of


def write(name: str, data: bytes) -> None:
    path = Path(model.__file__).with_name(name)
    path.write_bytes(data)
    print(f"{path}: {path.stat().st_size:,} bytes")


def main() -> None:
    cases = load_cases()
    weights = fit(examples_of(cases))
    write(model.FILE_NAME, msgspec.msgpack.encode(weights))
    of_kinds = fit_kinds(pages_of(cases, model.Model(weights)))
    write(kinds.FILE_NAME, gzip.compress(msgspec.json.encode(of_kinds), mtime=0))


if __name__ == "__main__":
    main()

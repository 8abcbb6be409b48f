"""The public conformance cases in ../shared."""

import base64
import json

from tests.support.needs import shared


def cases(name):
    """The set's cases, with each `x_b64` field decoded as `x`."""
    lines = shared(f"data/standards/{name}.jsonl").read_text().split("\n")
    return [
        {key.removesuffix("_b64"): base64.b64decode(value) if key.endswith("_b64") else value for key, value in case}
        for case in (json.loads(line).items() for line in lines if line)
    ]

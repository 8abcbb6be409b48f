"""What some tests need from outside the project."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def require(present, what):
    """Skip the test where `what` is missing; CI installs everything, so there it fails instead."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def shared(path):
    """A file in the folder of public data and real sites that may lie beside the clone. CI cannot install that."""
    if not SHARED.is_dir():
        pytest.skip(f"needs ../shared/{path}, and there is no ../shared beside this clone")
    require((SHARED / path).exists(), f"../shared/{path}")
    return SHARED / path


def size(usual, *, at_length):
    """How many pages, seeds or rounds a test takes. LONG_TESTS=1 asks for the long form."""
    return at_length if os.environ.get("LONG_TESTS") else usual

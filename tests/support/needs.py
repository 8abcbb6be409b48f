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
    require((SHARED / path).exists(), f"../shared/{path}")
    return SHARED / path

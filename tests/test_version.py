import re
import tomllib

from crawler import __version__
from tests.support.needs import ROOT


def test_the_package_its_metadata_and_the_changelog_agree_on_the_version():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    latest = re.search(r"^## (.+)", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)[1]

    assert __version__ == declared == latest

from types import SimpleNamespace

import pytest

from crawler.fetch.transport import descriptors


@pytest.mark.parametrize(
    ("limit", "concurrency", "connections", "crawls"),
    [(50, 256, 4, 1), (256, 256, 66, 26), (8048, 256, 1024, 1000), (8048, 2000, 2000, 1000)],
)
def test_what_a_process_with_ten_open_files_can_afford(monkeypatch, limit, concurrency, connections, crawls):
    monkeypatch.setattr(descriptors, "most_descriptors", lambda: limit)
    monkeypatch.setattr(descriptors, "Path", lambda _: SimpleNamespace(iterdir=lambda: range(10)))

    assert (descriptors.affordable_connections(concurrency), descriptors.affordable_crawls()) == (connections, crawls)

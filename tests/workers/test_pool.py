import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from crawler.core.errors import FetchError
from crawler.workers import pool as pool_module
from crawler.workers.sharing import open_pool

DIE = f"os.kill(os.getpid(), {signal.SIGKILL:d})"


def test_a_task_outlives_one_dead_worker_but_not_two(tmp_path):
    once = f"import os\nif not os.path.exists(p := {str(tmp_path / 'died')!r}): os.mkdir(p); {DIE}"

    async def work():
        with open_pool(1, 60) as pool:
            tasks = [pool.run("builtins:exec", code, {}) for code in (once, f"import os; {DIE}", "")]
            return await asyncio.gather(*tasks, return_exceptions=True)

    assert list(map(str, asyncio.run(work()))) == ["None", "parse worker died", "None"]


def test_a_task_that_hangs_is_given_up():
    async def work():
        with open_pool(1, 0.1) as pool:
            await pool.run("time:sleep", 600)

    with pytest.raises(FetchError, match="parse timed out"):
        asyncio.run(work())


def test_what_a_task_leaves_in_a_cycle_is_freed_before_the_next():
    leave = "import sys, weakref\nclass Tree: pass\nt = Tree()\nt.own = t\nsys.left = weakref.ref(t)\ndel t"

    async def work():
        with open_pool(1, 60) as pool:
            await pool.run("builtins:exec", leave, {})
            return await pool.run("builtins:eval", "__import__('sys').left() is None", {})

    assert asyncio.run(work())


@pytest.mark.parametrize(("tasks", "quick", "longest_gathering"), [(3, 1, 600), (4, 2, 600), (9, 3, 600), (9, 1, 0.1)])
def test_answers_gather_until_they_are_a_third_of_the_tasks_or_have_waited(
    monkeypatch, tasks, quick, longest_gathering
):
    monkeypatch.setattr(pool_module, "_LONGEST_GATHERING", longest_gathering)

    async def work():
        with open_pool(1, 600) as pool:
            results = [pool.run("time:sleep", 0.05 if number < quick else 600) for number in range(tasks)]
            await results[0]
            return sum(result.done() for result in results)

    assert asyncio.run(work()) == quick


def test_crawls_at_once_share_workers():
    together = Barrier(10)

    async def crawl():
        with open_pool(1, 60) as pool:
            together.wait()
            with pytest.raises(FetchError, match="ValueError"):
                await pool.run("builtins:int", "x")
            return await pool.run("os:getpid")

    with ThreadPoolExecutor(10) as threads:
        assert len(set(threads.map(lambda _: asyncio.run(crawl()), range(10)))) == 2


def test_a_large_task_retires_its_worker_at_no_cost_to_those_behind_it(tmp_path):
    once = f"import os\nif not os.path.exists(p := {str(tmp_path / 'died')!r}): os.mkdir(p); {DIE}"

    async def work():
        with open_pool(1, 60) as pool:
            tasks = [pool.run("os:getpid"), pool.run("builtins:len", bytes(7 << 20)), pool.run("os:getpid")]
            tasks += pool.run("builtins:len", bytes(9 << 20)), pool.run("os:getpid")
            tasks += pool.run("builtins:len", bytes(9 << 20)), pool.run("builtins:exec", once, {})
            return await asyncio.gather(*tasks)

    first, _, same, size, second, *_ = asyncio.run(work())
    assert (first == same, size, first == second) == (True, 9 << 20, False)

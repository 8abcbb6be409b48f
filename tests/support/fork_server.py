"""Loads the libraries once, and forks for each script that `processes.py` asks for on standard input.

It loads none of our code. A child leaves the loop, runs its script, and exits as any Python program does.
"""

import gc
import os
import pickle
import runpy
import socket
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

LIBRARIES = """
    ada_url cachetools msgspec protego publicsuffixlist pycurl sqlite3 tomllib xxhash playwright.async_api redis.asyncio
    scrapy.cmdline scrapy.commands.check scrapy.commands.parse scrapy.commands.shell scrapy.exporters
    scrapy.downloadermiddlewares.httpcache scrapy.extensions.memusage scrapy.spidermiddlewares.referer
"""


def serve():
    """Returns only in a child, which has answered with its id. Given that id, the server answers with its status."""
    with socket.socket(fileno=os.dup(0)) as tests:
        while True:
            message, files, *_ = socket.recv_fds(tests, 2**20, 3)
            if not message:
                sys.exit()
            request = pickle.loads(message)
            if isinstance(request, int):
                tests.send(pickle.dumps(os.waitstatus_to_exitcode(os.waitpid(request, 0)[1])))
            elif os.fork() == 0:
                os.setsid()
                tests.send(pickle.dumps(os.getpid()))
                return *request, files
            for file in files:
                os.close(file)


def run(command, folder, env, files):
    for number, file in enumerate(files):
        os.dup2(file, number)
        os.close(file)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[:], sys.path[0] = command, str(Path(command[0]).parent)
    runpy.run_path(command[0], run_name="__main__")


if __name__ == "__main__":
    for library in LIBRARIES.split():
        with suppress(ModuleNotFoundError):  # Some come with an extra.
            import_module(library)
    gc.freeze()  # Or each child's collector would copy every page of memory.
    run(*serve())

"""Runs benchmarks and prints their results as Markdown: `python -m tests.benchmarks [NAME ...] [OPTIONS]`.

With no name, all are run. The options go to each one that is named; `NAME --help` lists them.
A benchmark is any module in this folder that can be run as a script.
"""

import itertools
import os
import platform
import subprocess
import sys
from pathlib import Path


def benchmarks():
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [module.stem for module in modules if 'if __name__ == "__main__":' in module.read_text()]


def main(words):
    known = benchmarks()
    names = list(itertools.takewhile(lambda word: not word.startswith("-"), words))
    options = words[len(names) :]
    if not set(names) <= set(known) or (options and not names):
        sys.exit(f"{__doc__}\nNames: {', '.join(known)}")
    cores = len(os.sched_getaffinity(0))
    print(f"{platform.system()} on {cores} {platform.machine()} cores, Python {platform.python_version()}.")
    failed = []
    for name in names or known:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"{__package__}.{name}", *options]).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


main(sys.argv[1:])

"""Goes through every link once the answers are in, and finds the problems."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from crawler.addons.linkcheck.baseline import Baseline
from crawler.addons.linkcheck.bounds import EXCLUDED, Bounds
from crawler.addons.linkcheck.findings import (
    NOT_A_WEB_URL,
    Answer,
    Finding,
    anchor_in,
    finding_for,
    has_anchor,
    login_finding,
    not_checked,
)
from crawler.addons.linkcheck.ledger import Ledger
from crawler.addons.linkcheck.results import NOT_CHECKED, Problem, Totals
from crawler.core.media import is_binary_file, is_document
from crawler.core.urls import identity, route_of
from crawler.extract.inventory import INVALID, Use
from crawler.extract.parsed import BOT_CHALLENGE
from crawler.extract.template import NOT_THE_FILE, Role

MISSING_ANCHOR = "anchor not found"
UNREACHED = "the crawl ended first"

_UNREACHED = Answer(unchecked=UNREACHED)
_INVALID = Finding("invalid URL", "error")
_MAYBE_NO_FILE = Finding(NOT_THE_FILE, "warning")
_MOST_HOPS = 40
_LINK, _FIRST_FILE_ROLE = int(Role.LINK), int(Role.MEDIA)


class _Target(NamedTuple):
    """Where a URL leads in the end."""

    url: str
    answer: Answer
    finding: Finding | None = None
    is_left_out: bool = False  # By the user, so that it is only counted.
    keeps_fragment: bool = True


class Review:
    """One pass. It writes the problems to the ledger, and also the pages whose scripts may add a missing anchor."""

    def __init__(self, ledger: Ledger, bounds: Bounds, baseline: Baseline) -> None:
        self._ledger = ledger
        self._bounds = bounds
        self._baseline = baseline
        self._target = lru_cache(maxsize=20_000)(self._follow)
        self._anchors = lru_cache(maxsize=512)(ledger.anchors)
        self._unchecked: Counter[str] = Counter()
        self.totals = Totals()

    def run(self) -> Totals:
        self._ledger.replace_problems(self._problems())
        self.totals.targets, self.totals.unchecked = self._ledger.count_asked(), dict(self._unchecked.most_common())
        return self.totals

    def _problems(self) -> Iterator[Problem]:
        for source, is_page, uses in self._ledger.sources():
            self.totals.pages += is_page
            self.totals.links += len(uses)
            for use in uses:
                if problem := self._judge(source, use):
                    yield problem

    def _judge(self, source: str, use: Use) -> Problem | None:
        url, fragment, element, text, role, line = use
        if role < _LINK:
            target = _Target(url, Answer(), _INVALID if role == INVALID else NOT_A_WEB_URL)
        else:
            target = self._target(self._page_meant(source, url, fragment) if fragment else url)
        finding = target.finding
        if role >= _FIRST_FILE_ROLE and target.answer.is_html and _is_served(target.answer):
            finding = Finding(NOT_THE_FILE, "error" if self._bounds.is_own(target.url) else "warning")
        elif finding is None and fragment and target.keeps_fragment:
            finding = self._judge_anchor(target, fragment)
        if finding is None:
            return None
        link = f"{url}#{fragment}" if fragment else url
        if target.is_left_out or self._bounds.is_excluded(link):
            self._unchecked[finding.problem.removeprefix(NOT_CHECKED) if target.is_left_out else EXCLUDED] += 1
            return None
        return self._count(Problem(source, link, text, element, target.answer.status, *finding, line=line))

    def _count(self, problem: Problem) -> Problem:
        name_of = self._bounds.name_of
        if problem.is_unchecked:
            self._unchecked[problem.problem.removeprefix(NOT_CHECKED)] += 1
        elif problem.severity == "warning":
            self.totals.warnings += 1
        elif self._baseline.has(name_of(problem.source), name_of(problem.target)):
            problem.severity, problem.known = "warning", True
            self.totals.known += 1
        else:
            self.totals.errors += 1
        return problem

    def _page_meant(self, source: str, url: str, fragment: str) -> str:
        """In an app, a hash route is a page of its own."""
        if fragment[0] in "/!":
            page = url + route_of(f"#{fragment}")
            return page if self._ledger.answer(identity(page)) else url
        return source if "#" in source and source.partition("#")[0] == url else url

    def _follow(self, url: str) -> _Target:
        link, keeps_fragment = url, True
        for _ in range(_MOST_HOPS):
            if reason := self._bounds.why_left_out(url):
                return _Target(url, Answer(), not_checked(reason), is_left_out=True)
            url = identity(url)
            answer = self._ledger.answer(url) or _UNREACHED
            if answer.moved_to is None:
                break
            url, keeps_fragment = answer.moved_to, keeps_fragment and not answer.sets_fragment
        else:
            answer = Answer(302, "redirect loop")
        is_own = self._bounds.is_own(url)
        finding = finding_for(answer, is_own=is_own) or login_finding(link, url, answer)
        # Many hosts answer with their home page for a file that they lack. A code browser's page about a file is fine.
        is_download = is_own and answer.is_html and (is_binary_file(url) or is_document(url))
        return _Target(url, answer, finding or (_MAYBE_NO_FILE if is_download else None), keeps_fragment=keeps_fragment)

    def _judge_anchor(self, target: _Target, fragment: str, refreshes: int = 0) -> Finding | None:
        name, answer = anchor_in(fragment), target.answer
        if name is None or not answer.is_html:
            return None
        anchors = self._anchors(target.url)
        if anchors is not None and has_anchor(anchors, name):
            return None
        if anchors is None or answer.error:
            return not_checked("the anchor's page could not be read")
        onward = self._target(answer.refresh_to) if answer.refresh_to and refreshes < _MOST_HOPS else None
        if onward and onward.url != target.url:
            # A page with a meta refresh hands the fragment on. If its target is broken, that is reported on the page.
            return None if onward.finding else self._judge_anchor(onward, fragment, refreshes + 1)
        if not self._bounds.is_own(target.url):  # Outside pages are never rendered.
            return Finding(MISSING_ANCHOR, "warning" if answer.scripts or answer.may_add_ids else "error")
        if "=" in name and (answer.scripts or answer.may_add_ids):  # As in `#tab=2`, which is for a script to read.
            return Finding(MISSING_ANCHOR, "warning")
        self._render_if_scripted(target)
        return Finding(MISSING_ANCHOR, "error")

    def _render_if_scripted(self, target: _Target) -> None:
        answer = target.answer
        scripts = [script.url for script in map(self._target, answer.scripts) if self._may_add_ids(script)]
        if (scripts or answer.may_add_ids) and not answer.is_rendered:
            self._ledger.add_page_to_render(target.url, " ".join([str(answer.may_add_ids), *scripts]))

    def _may_add_ids(self, script: _Target) -> bool:
        """A script that we have not read may add ids, unless it is broken or the browser may not load it."""
        is_own = self._bounds.is_own(script.url)
        if script.finding is None:
            return script.answer.may_add_ids or not is_own
        return script.finding.severity != "error" and (is_own or self._bounds.checks_external)


def _is_served(answer: Answer) -> bool:
    return answer.status == 200 and answer.error != BOT_CHALLENGE

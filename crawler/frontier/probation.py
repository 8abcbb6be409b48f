"""With a login, each shape of URL is tried one URL at a time, and closed if it answers as an action does."""

from collections.abc import Iterable

from crawler.core.notes import Counts, Facts, Notes
from crawler.core.outcome import Outcome
from crawler.core.reasons import Skip
from crawler.frontier.entry import Entry, Kind
from crawler.frontier.lease import Lease
from crawler.policy.action_shapes import answers_to_close, shape_with_login
from crawler.policy.admission import Admission


class Probation:
    def __init__(self, notes: Notes, admission: Admission, outcome: Outcome) -> None:
        self._admission = admission
        self._gave_content = Facts(notes, "shape with content")
        self._actions = Counts(notes, "answers of an action")
        self._answered: set[str] = set()  # Shapes that gave no sign of an action, so their URLs may go at once.
        self._with_content: set[str] = set()
        self._changes = outcome.possible_changes

    def shape_of(self, entry: Entry) -> str | None:
        """None for what the user has asked for by name, and for all that carries no login."""
        if entry.kind is not Kind.PAGE or not self._admission.credentials.is_logged_in(entry.url):
            return None
        is_meant = entry.is_seed or entry.tag or self._admission.is_forced(entry.url)
        return None if is_meant else shape_with_login(entry.url, entry.referrer)

    def is_untried(self, shape: str | None) -> bool:
        return shape is not None and shape not in self._answered

    def must_wait(self, lease: Lease, under_way: Iterable[Lease]) -> bool:
        return self.is_untried(lease.shape) and any(each.shape == lease.shape for each in under_way if each != lease)

    async def refusal(self, lease: Lease) -> Skip | None:
        if lease.shape is None or lease.shape in self._with_content:
            return None
        has_acted = await self._actions.get(lease.shape) >= answers_to_close(lease.shape, lease.entry.url)
        return Skip.ACTION if has_acted and await self._gave_content.get(lease.shape) is None else None

    async def note_action(self, lease: Lease) -> None:
        assert lease.shape is not None
        self._changes[lease.entry.url] = None
        await self._actions.add(lease.shape, 1)

    def note_content(self, lease: Lease) -> None:
        if lease.shape and lease.shape not in self._with_content and not self._has_acted(lease):
            self._gave_content.put(lease.shape, "")
            self._with_content.add(lease.shape)

    def note_answer(self, lease: Lease) -> None:
        if lease.shape and (lease.shape in self._with_content or not self._has_acted(lease)):
            self._answered.add(lease.shape)

    def _has_acted(self, lease: Lease) -> bool:
        return lease.entry.url in self._changes

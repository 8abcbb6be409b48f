"""One download's place in the room for large bodies."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from crawler.core.backlog import Room
from crawler.frontier.hosts import HostQueue, Turn


@dataclass(slots=True)
class Seat:
    room: Room
    owner: Hashable
    hosts: HostQueue
    turns: Sequence[Turn] = ()  # Those in which the body is downloaded.

    @property
    def is_free(self) -> bool:
        return self.room.is_open_to(self.owner)

    async def wait(self) -> None:
        """The download has ended. It must not keep its host busy: pages in the room may await files from there."""
        for turn in self.turns:
            self.hosts.end_turn(turn)
        await self.room.wait_for_space(self.owner)

    def take(self, size: int) -> None:
        self.room.hold(self.owner, size)

    def leave(self) -> None:
        self.room.release(self.owner)

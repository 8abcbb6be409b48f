"""The states of a host, and every way from one to another."""

from enum import Enum, auto


class State(Enum):
    NEW = auto()
    UP = auto()
    CHECKING = auto()  # A canary, a page that has worked before, is being asked. Nothing else is sent.
    DOWN = auto()  # The canary is sent again and again. Nothing else is sent.
    GIVEN_UP = auto()  # Its URLs are left for a resumed job.
    UNREACHABLE = auto()  # It has never answered. Its URLs get records with the cause.


class Event(Enum):
    ANSWERED = auto()
    CANARY_ASKED = auto()
    CANARY_WORKED = auto()
    CANARY_FAILED = auto()
    NO_CONNECTION = auto()  # With no retries left.
    GAVE_UP = auto()


# An event that a state does not list leaves it as it is.
TRANSITIONS: dict[State, dict[Event, State]] = {
    State.NEW: {
        Event.ANSWERED: State.UP,
        Event.CANARY_ASKED: State.CHECKING,
        Event.NO_CONNECTION: State.UNREACHABLE,
        Event.GAVE_UP: State.GIVEN_UP,
    },
    State.UP: {Event.CANARY_ASKED: State.CHECKING, Event.GAVE_UP: State.GIVEN_UP},
    State.CHECKING: {Event.CANARY_WORKED: State.UP, Event.CANARY_FAILED: State.DOWN, Event.GAVE_UP: State.GIVEN_UP},
    State.DOWN: {Event.CANARY_WORKED: State.UP, Event.GAVE_UP: State.GIVEN_UP},
    State.GIVEN_UP: {},
    State.UNREACHABLE: {},
}

from tests.doors.conftest import command, run  # noqa: F401

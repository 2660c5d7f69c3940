"""The exit statuses, as src/base/exit_status.h has them."""

MISMATCH = 1
USAGE = 64
COMPILE_ERROR = 65
FINDING = 66
UNIMPLEMENTED = 69
SYSTEM_ERROR = 71


class Stop(Exception):
    """Ends the command with a message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

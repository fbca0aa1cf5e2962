"""The ways in which work ends early. Each message names the cause and what to do next."""


class OttoError(Exception):
    """A fault that is explained to the operator in one message, never as a traceback."""


class UsageError(OttoError):
    """Wrong usage or settings: exit 2."""


class Outage(OttoError):
    """Something that Otto depends on is down or missing. It is never the ticket's fault: exit 1."""


class Refused(OttoError):
    """GitHub understood a write and said no. Sending it again would not help."""


class RefusedForAll(Refused):
    """The reason is not this change's, so the next ticket would be refused as well."""


class Gone(OttoError):
    """The issue or comment was deleted or moved to another repository."""


class LeaseLost(OttoError):
    """Another Otto holds the repository, or may by now. Nothing more may be written (promise 4)."""


def exit_code(error: Exception) -> int:
    return 2 if isinstance(error, UsageError) else 1


class Interrupted(BaseException):
    """SIGINT or SIGTERM. Not an Exception, so that no library's handler swallows it."""

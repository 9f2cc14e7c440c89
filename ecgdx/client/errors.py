"""What a Client raises. Each is an InputError, with a stable `code` and a `message` that names the fix."""

from typing import TYPE_CHECKING

from ml.errors import InputError

if TYPE_CHECKING:
    from ecgdx.client.answers import Job


class ApiError(InputError):
    """The server refused a request. `details` has the problem document's other members."""

    status: int


class Unreachable(InputError):
    """No answer came, however often it was safe to ask."""


class JobFailed(InputError):
    """A job that was waited on failed or was cancelled."""

    job: Job

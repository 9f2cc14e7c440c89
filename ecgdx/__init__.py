"""Train ECG classifiers on imperfect labels and make diagnoses that obey cardiology rules."""

from typing import TYPE_CHECKING

from ecgdx.client.errors import ApiError, JobFailed, Unreachable
from ecgdx.local import LocalModel, inspect, load_model, read
from ml.ecg.recording import Recording
from ml.ecg.report import report
from ml.errors import InputError

if TYPE_CHECKING:
    from ecgdx.client.client import Client
else:

    def __getattr__(name: str) -> object:
        """The Client's HTTP stack is loaded on first use."""
        if name != "Client":
            raise AttributeError(f"module 'ecgdx' has no attribute {name!r}")
        from ecgdx.client.client import Client

        return Client


__all__ = [
    "ApiError",
    "Client",
    "InputError",
    "JobFailed",
    "LocalModel",
    "Recording",
    "Unreachable",
    "inspect",
    "load_model",
    "read",
    "report",
]

"""What to tell the user when an attempt breaks off, and whether another is worth making."""

import errno
from dataclasses import dataclass
from typing import Literal

from sqlalchemy.exc import IntegrityError

from ml.errors import InputError
from service.blobs import is_disk_full, is_unreachable
from service.database import Json, is_down

# torch, cuDNN, cuBLAS and ONNX Runtime raise no MemoryError.
OUT_OF_GPU_MEMORY = ("CUDA out of memory", "CUDA error: out of memory", "STATUS_ALLOC_FAILED")
OUT_OF_MEMORY = ("can't allocate memory", "not enough memory", "Failed to allocate memory", "bad_alloc")


@dataclass(frozen=True)
class Fault:
    cause: str
    advice: str
    code: str
    retry: Literal["never", "crash", "disk", "outage"] = "never"
    details: Json | None = None

    @property
    def error(self) -> Json:
        return {**(self.details or {}), "code": self.code, "detail": f"{self.cause} {self.advice}".strip()}


WORKER_LOST = Fault(
    "The worker died or stalled.",
    "It did so on every attempt, most likely for lack of memory. See its log.",
    "worker_lost",
    "crash",
)


def explain(error: Exception) -> Fault:
    if isinstance(error, InputError):
        return Fault(error.message, "", error.code, details=error.details)
    if any(sign in str(error) for sign in OUT_OF_GPU_MEMORY):
        advice = "Give each GPU one worker and nothing else to run, or choose a smaller network or picture."
        return Fault("The worker's GPU ran out of memory.", advice, "out_of_memory")
    if (
        isinstance(error, MemoryError)
        or getattr(error, "errno", None) == errno.ENOMEM
        or any(sign in str(error) for sign in OUT_OF_MEMORY)
    ):
        advice = "Give it more or run fewer workers on its machine, and resubmit."
        return Fault("The worker ran out of memory.", advice, "out_of_memory")
    if is_disk_full(error):
        return Fault("The disk is full.", "Free some space and resubmit.", "disk_full", "disk")
    if is_down(error) or isinstance(error, IntegrityError):
        return Fault("The database failed.", "Resubmit once it works.", "database_unavailable", "outage")
    if is_unreachable(error):
        return Fault("The file store failed.", "Resubmit once it works.", "storage_unavailable", "outage")
    # Another library's message may quote a file's content.
    return Fault(f"The job broke with {type(error).__name__}.", "Its log says where.", "internal_error")

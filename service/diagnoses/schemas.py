from typing import Annotated

from pydantic import BeforeValidator, Field

from ml.ecg.readers.patients import MAX_AGE_YEARS, parse_sex
from ml.tasks import Sex
from service.schemas import Body, Text


class DiagnosisFields(Body):
    """The form's fields, beside `files`."""

    model: Text | None = Field(default=None, description="`name` or `name@3`. Left out, the default model.")
    rule_set: Text | None = Field(
        default=None, description="`name`, `name@3` or `none`. Left out, the default."
    )
    sampling_rate_hz: float | None = Field(
        default=None, gt=0, description="For a file that does not state it."
    )
    unit: Text | None = Field(
        default=None, description="`uV`, `mV` or `V`, for a file that does not state it."
    )
    age_years: float | None = Field(default=None, ge=0, le=MAX_AGE_YEARS)
    sex: Annotated[Sex | None, BeforeValidator(lambda text: parse_sex(text) or text)] = None
    reference: Text | None = Field(
        default=None, description="Echoed in the answer, and stored with it if kept."
    )
    keep: bool = Field(default=False, description="Store the diagnosis, though not the recording.")
    trace: bool = Field(default=False, description="Add the member `trace` to the JSON: the ECG as SVG.")

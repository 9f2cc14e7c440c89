"""What this install offers, for a program that builds forms."""

from fastapi import Response
from pydantic import Field

from ml.ecg.presets import PRESETS
from ml.evaluation.titles import TITLES
from ml.tasks import TASKS, get_task
from ml.training.methods import DEFAULT_METHOD, METHODS
from service.routing import allow, api_router
from service.schemas import View
from service.warm_up import example_ecg

router = api_router("", "service")


class MethodView(View):
    options: dict[str, bool | float] = Field(description="With their defaults.")
    rates: list[str] = Field(description="Options that must be given.")
    needs_rules: bool


class Capabilities(View):
    tasks: dict[str, str] = Field(description="What each takes.")
    methods: dict[str, MethodView]
    default_method: str
    ecg_presets: list[str] = Field(description="From the quickest to train to the best.")
    metrics: dict[str, str] = Field(description="What each figure is called.")


@router.get("/capabilities", openapi_extra=allow())
def get_capabilities() -> Capabilities:
    """The task types, the training methods and presets, and the metrics."""
    return Capabilities(
        tasks={name: get_task(name).takes for name in TASKS},
        methods={name: MethodView.model_validate(entry) for name, entry in METHODS.items()},
        default_method=DEFAULT_METHOD,
        ecg_presets=list(PRESETS),
        metrics=TITLES,
    )


@router.get("/example", response_class=Response, openapi_extra=allow())
def download_example() -> Response:
    """An ECG in DICOM to try a diagnosis on. It is the anonymised one that pydicom ships."""
    headers = {"Content-Disposition": 'attachment; filename="example.dcm"'}
    return Response(example_ecg().read_bytes(), 200, headers, "application/dicom")

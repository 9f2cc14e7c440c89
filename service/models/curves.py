"""A model's curves, from the validation predictions in its bundle."""

from ml.evaluation.curves import Curves, label_curves
from ml.inference.bundle import read_card, read_validation
from service.errors import NotFound
from service.models.store import bundle_folder
from service.models.tables import ModelVersion
from service.routing import TheBackend, allow, api_router
from service.schemas import Text
from service.versions.operations import resolve

router = api_router("/models", "models")


@router.get("/{reference}/curves", openapi_extra=allow())
def get_curves(reference: str, label: Text, backend: TheBackend) -> Curves:
    """One label's ROC, precision-recall and calibration curves on the validation split, before any rule."""
    with backend.database.read() as session:
        row = resolve(session, ModelVersion, reference)
    folder = bundle_folder(backend, row)
    card, validation = read_card(folder), read_validation(folder)
    if label not in card.labels:
        raise NotFound("unknown_label", f"{row.reference} has no such label. Its card lists them.")
    column = card.labels.index(label)
    return label_curves(
        validation.states[:, column], validation.probabilities[:, column], card.thresholds[label]
    )

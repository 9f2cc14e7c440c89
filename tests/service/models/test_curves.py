import numpy as np
import pytest

from tests.service.calls import refusal


def test_a_labels_curve_encloses_the_auc_on_the_models_card(client):
    stated = client.get("/v1/models/starter").json()["card"]["metrics"]["val"]["labels"]["LVH"]
    curves = client.get("/v1/models/starter/curves", params={"label": "LVH"}).json()
    across, up = np.array([(1 - point["specificity"], point["sensitivity"]) for point in curves["points"]]).T
    assert curves["positives"] == stated["positives"]
    assert np.trapezoid(up, across) == pytest.approx(stated["auc"], abs=2e-3)
    assert refusal(client.get("/v1/models/starter/curves?label=cat")) == (404, "unknown_label")

import gc
import weakref

from service.diagnoses.catalog import MAX_MODELS


def test_a_model_that_leaves_the_catalog_is_freed_without_a_garbage_collection(client, recording, request):
    gc.disable()
    request.addfinalizer(gc.enable)
    loaded = []
    for number in range(MAX_MODELS + 2):
        change = {"labels": {"SB": {"threshold": 0.5 + number / 100}}}
        reference = client.post("/v1/models/starter/operating-points", json=change).json()["reference"]
        assert client.post("/v1/diagnoses", files=recording, data={"model": reference}).status_code == 200
        loaded.append(weakref.ref(client.app.state.catalog.choose(reference, None)[0]))
    assert [model() is not None for model in loaded] == [False] * 2 + [True] * MAX_MODELS

import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from safetensors.numpy import save_file

from ml.errors import InputError
from ml.inference.bundle import STARTER
from ml.inference.runtime import open_session
from ml.inference.vetting import vet
from tests.synthetic import synthetic_signal, write_wfdb


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STARTER, tmp_path / "bundle")


@pytest.fixture
def examples(tmp_path):
    return [write_wfdb(tmp_path, "example", synthetic_signal(), 500)]


def external(location):
    tensor = TensorProto(
        name="taken", data_type=TensorProto.UINT8, dims=[4], data_location=TensorProto.EXTERNAL
    )
    tensor.external_data.add(key="location", value=location)
    return tensor


def graph_of(nodes, tensors=()):
    output = helper.make_tensor_value_info("out", TensorProto.UINT8, [4])
    return helper.make_graph(nodes, "graph", [], [output], tensors)


def test_the_starter_passes(folder, examples):
    assert vet(folder, examples) is None


def test_the_runtime_reads_no_file_that_a_model_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "note").write_bytes(b"1234")
    graph = graph_of([helper.make_node("Identity", ["taken"], ["out"])], [external("note")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    with pytest.raises(Exception, match="External data path"):
        open_session(model.SerializeToString())


CONSTANT = helper.make_node("Constant", [], ["out"], value=external("note"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.graph.initializer.append(external("note")), "another file"),
        (lambda model: model.graph.node.append(CONSTANT), "another file"),
        (
            lambda model: model.graph.node.append(
                helper.make_node("If", [], [], then_branch=graph_of([CONSTANT]))
            ),
            "another file",
        ),
        (lambda model: model.graph.node.add(op_type="EPContext", domain="com.microsoft"), "not standard"),
        (lambda model: model.graph.node.add(op_type="Loop"), "has a loop"),
        (lambda model: model.functions.add(name="Mine"), "operators of its own"),
        (lambda model: model.graph.node.pop(), "does not fit"),
    ],
)
def test_a_graph_must_stand_alone(folder, examples, change, message):
    model = onnx.load(folder / "model.onnx")
    change(model)
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match=message):
        vet(folder, examples)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda card: card["thresholds"].update(AF=7), "threshold outside"),
        (lambda card: card["thresholds"].update(AF=float("nan")), "card.json is damaged"),
        (lambda card: card["thresholds"].pop("AF"), "each label a threshold"),
        (lambda card: card["terms"].append(card["terms"][0]), "each once"),
        (lambda card: card["notes"].append("\0"), "NUL"),
        (lambda card: card["preprocessing"].clear(), "does not fit its card"),
        (lambda card: card.update(task="sound"), "no task"),
    ],
)
def test_a_card_must_fit_its_model(folder, examples, change, message):
    card = json.loads((folder / "card.json").read_text())
    change(card)
    (folder / "card.json").write_text(json.dumps(card))
    with pytest.raises(InputError, match=message):
        vet(folder, examples)


@pytest.mark.parametrize("name", ["weights.safetensors", "seen.safetensors", "validation.safetensors"])
def test_arrays_must_be_safetensors(folder, examples, name):
    (folder / name).write_bytes(b"\x80\x04N.")  # a pickle
    with pytest.raises(InputError, match=f"{name} is damaged"):
        vet(folder, examples)


def test_validation_predictions_must_be_of_the_cards_labels(folder, examples):
    arrays = {"probabilities": np.zeros((3, 1), np.float32), "states": np.zeros((3, 1), np.int8)}
    save_file(arrays, folder / "validation.safetensors")
    with pytest.raises(InputError, match="does not fit the labels"):
        vet(folder, examples)

import numpy as np
import pytest
import torch

from ml.datasets.local import open_local
from ml.errors import InputError
from ml.images.reader import read
from ml.inference.diagnosis import diagnose
from ml.inference.model import Model
from ml.rules.decoder import Decoder
from ml.rules.language import parse
from ml.tasks import Hints, get_task
from ml.training.examples import Examples
from ml.training.hooks import Hooks
from ml.training.loop import train
from ml.training.methods import METHODS
from ml.training.optimizers import build_optimizers, set_rates
from ml.training.pipeline import plan, train_bundle
from ml.training.settings import TrainSettings
from tests.pictures import COLOURS, labels_of, needs_timm, picture, random_backbone, write_voc

pytestmark = needs_timm
LABELS = list(COLOURS)
RULES = parse("red -> not green")
PICTURES = [read(picture(number)) for number in range(24)]
STATES = np.array([[label in labels_of(number) for label in LABELS] for number in range(24)], np.int8)


def fit(options, settings, hooks=None):
    blueprint = plan("voc", LABELS, None, options)
    examples = Examples(list(blueprint.inputs(PICTURES)), STATES)
    return (
        blueprint,
        examples,
        train(blueprint, examples, examples, Decoder(RULES, LABELS), settings, hooks or Hooks()),
    )


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("freeze", ["none", "all"])
def test_every_method_runs_on_pictures(method, freeze, tmp_path):
    settings = TrainSettings(method, dict.fromkeys(METHODS[method].rates, 0.1), epochs=2)
    blueprint, examples, trained = fit(random_backbone(tmp_path, freeze=freeze), settings)
    logits = blueprint.logits(trained.network, examples.inputs)
    assert np.isfinite(logits).all()
    assert logits.std(0).min() > 0


@pytest.mark.parametrize(("freeze", "moved"), [("none", {"0", "1"}), ("early", {"1"}), ("all", set())])
def test_frozen_stages_stay_and_their_cached_features_give_what_the_whole_network_does(
    freeze, moved, tmp_path
):
    blueprint, examples, trained = fit(random_backbone(tmp_path, freeze=freeze), TrainSettings(epochs=2))
    whole, start = blueprint.whole(trained.network), blueprint.learner.pretrained(blueprint.network)
    assert {
        name[0]
        for name, value in whole.members[0].backbone.state_dict().items()
        if not value.equal(start[name])
    } == moved
    pixels = [blueprint.task.preprocess(sample, blueprint.preprocessing) for sample in PICTURES]
    assert blueprint.logits(whole, pixels) == pytest.approx(
        blueprint.logits(trained.network, examples.inputs), abs=0.05
    )


def test_a_resumed_fine_tuning_gives_the_same_model(tmp_path):
    options, saved = random_backbone(tmp_path, freeze="none"), []
    *_, straight = fit(options, TrainSettings(epochs=2), Hooks(save_checkpoint=saved.append))
    *_, resumed = fit(options, TrainSettings(epochs=2), Hooks(checkpoint=saved[0]))
    assert all(value.equal(resumed.last[name]) for name, value in straight.last.items())


@pytest.mark.parametrize(
    ("name", "size", "shape"),
    [
        ("resnet34", 448, (196, 512)),
        ("resnet50", 384, (144, 2048)),
        ("resnet101", 112, (16, 2048)),
        ("test_vit", 64, (17, 64)),
        ("test_convnext", 64, (4, 64)),
    ],
)
def test_a_backbone_from_a_file_gives_timms_own_features(name, size, shape, tmp_path):
    import timm

    blueprint = plan("coco", LABELS, None, random_backbone(tmp_path, name, image_size=size, freeze="none"))
    [pixels] = blueprint.inputs(PICTURES[:1])
    torch.manual_seed(0)
    reference = timm.create_model(name).eval()
    mean, deviation = (torch.tensor(reference.pretrained_cfg[key]) for key in ("mean", "std"))
    with torch.no_grad():
        [features] = (
            blueprint.build("linear", STATES).members[0].backbone[:2].eval()(torch.from_numpy(pixels))
        )
        assert features.shape == shape
        if name != "test_vit":  # whose positions are resampled to the size
            [expected] = reference.forward_features(
                ((torch.from_numpy(pixels) / 255 - mean) / deviation).permute(0, 3, 1, 2)
            )
            expected = expected.flatten(1).T
            if name == "test_convnext":
                expected = torch.nn.functional.rms_norm(expected, shape[1:], eps=1e-12)
            torch.testing.assert_close(features, expected, atol=1e-3, rtol=1e-3)


def test_the_ccmln_preset_is_the_papers(tmp_path):
    assert plan("voc", LABELS, None, {"preset": "ccmln"}).network == {
        "backbone": "resnet50",
        "image_size": 224,
    }
    blueprint = plan("voc", LABELS, None, random_backbone(tmp_path, preset="ccmln"))
    network = blueprint.build("addgcn", STATES)
    [adam] = build_optimizers(network, [network.members[0].backbone], blueprint.optimisation)
    set_rates([adam], 0.99, 1)
    assert {(group["lr"], group["weight_decay"]) for group in adam.param_groups} == {(5e-5, 0)}
    assert blueprint.learner.schedule(5011) == (128, 30)
    assert next(blueprint.inputs(PICTURES)).dtype == np.uint8


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"backbone": "hf-hub:someone/model"}, "bad_option"),
        ({"backbone": "resnet19"}, "unknown_backbone"),
        ({"backbone": "resnet18.nothing"}, "unknown_backbone"),
        ({"backbone": "test_convnext"}, "bad_weights"),
        ({"weights": "missing.safetensors"}, "bad_weights"),
        ({"image_size": "huge"}, "bad_option"),
        ({"image_size": 4000}, "bad_option"),
        ({"learning_rate": "nan"}, "bad_option"),
        ({"preset": "mine"}, "bad_option"),
        ({"size": 112}, "bad_option"),
    ],
    ids=str,
)
def test_bad_options_are_refused(options, code, tmp_path):
    with pytest.raises(InputError) as caught:
        plan("voc", LABELS, None, random_backbone(tmp_path) | options).build("linear", STATES)
    assert caught.value.code == code


def test_pickled_weights_and_another_depths_are_refused(tmp_path):
    import timm

    torch.save(timm.create_model("test_resnet").state_dict(), pickled := tmp_path / "pickled.safetensors")
    shallow = random_backbone(tmp_path, "resnet18")
    for options in ({"backbone": "test_resnet", "weights": str(pickled)}, shallow | {"backbone": "resnet34"}):
        with pytest.raises(InputError, match=r"not a safetensors file|not the weights of resnet34"):
            plan("voc", LABELS, None, options).build("linear", STATES)


def test_an_ecg_run_takes_no_backbone():
    with pytest.raises(InputError, match="no option 'backbone'"):
        get_task("ecg").configure({"backbone": "resnet50"}, inherited=False)


def test_a_bundle_learns_and_is_a_parent_for_deeper_fine_tuning(tmp_path):
    root = write_voc(tmp_path / "voc", trainval=range(96), test=range(96, 120))
    dataset, label_set, _ = open_local(root, None, "voc", Hints(), tmp_path / "work")
    settings = TrainSettings(
        epochs=20, task_options=random_backbone(tmp_path, freeze="all", learning_rate=0.03, weight_decay=0)
    )
    card = train_bundle(
        dataset, label_set, RULES, settings, tmp_path / "first", tmp_path / "work", None, Hooks()
    )
    assert card.metrics["test"]["map"] > 0.95
    assert str(tmp_path) not in (tmp_path / "first/card.json").read_text()

    model = Model(tmp_path / "first", "first")
    diagnosis = diagnose(read(picture(121)), model, RULES, None)
    assert sorted(finding.label for finding in diagnosis.findings) == ["blue box", "green"]
    child = plan("coco", LABELS, model, {"freeze": "early"})
    logits = child.logits(child.build("linear", STATES), list(child.inputs(PICTURES)))
    assert ((logits > 0) == STATES).mean() > 0.9
    with pytest.raises(InputError, match="comes from the model"):
        plan("voc", LABELS, model, {"image_size": 64})

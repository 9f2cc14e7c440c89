"""The one `train()`. Every method runs on every task type through it, from arrays alone."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ml.arrays import Flags, Floats
from ml.errors import InputError
from ml.evaluation.calibration import Calibration, calibrate
from ml.evaluation.metrics import merit, ranking_metrics
from ml.rules.decoder import Decoder
from ml.training.blueprint import Blueprint
from ml.training.checkpoint import RunState
from ml.training.device import best_device, mixed_precision
from ml.training.examples import Examples
from ml.training.feeding import make_feed
from ml.training.heads import Ensemble
from ml.training.hooks import Hooks
from ml.training.methods import METHODS
from ml.training.methods.bce import Batch, Method, Problem
from ml.training.optimizers import build_optimizers, set_rates
from ml.training.settings import TrainSettings


@dataclass(frozen=True)
class Trained:
    network: Ensemble
    """As it was after `best_epoch`."""
    head: str
    best_epoch: int
    history: list[dict[str, Any]]
    last: dict[str, Tensor]
    """The network's weights after the last epoch."""
    calibrate: Callable[[Floats], Calibration]
    """From the logits of the validation split."""


def train(
    blueprint: Blueprint,
    training: Examples,
    validation: Examples,
    rules: Decoder,
    settings: TrainSettings,
    hooks: Hooks,
) -> Trained:
    """On a CPU, one seed gives one model, whether or not the run was resumed."""
    cpu_started = time.process_time()
    torch.manual_seed(settings.seed)
    network, methods = _build(blueprint, training, rules, settings)
    method, pairs = methods[0], list(zip(network.members, methods, strict=True))
    device = best_device()
    torch.backends.cudnn.deterministic = True
    trained = nn.ModuleDict({"network": network, "methods": nn.ModuleList(methods)}).to(device)
    backbones = [member.backbone for member in network.members]
    state = RunState(trained, build_optimizers(trained, backbones, blueprint.optimisation))
    if hooks.checkpoint:
        state.restore(hooks.checkpoint)

    selected = method.select()
    if len(selected) < 2:
        raise InputError(
            "too_few_records", f"{settings.method} leaves {len(selected)} recordings to train on. Add more."
        )
    learner = blueprint.learner
    batch_size, default_epochs = learner.schedule(len(training.states))
    records = round(len(training.states) * method.passes)
    epochs, steps = settings.epochs or default_epochs, math.ceil(records / batch_size)
    states = torch.tensor(training.states, device=device)
    feed = make_feed(training.inputs, learner, device)

    def step(rows: Tensor, progress: float, random: np.random.Generator) -> Tensor:
        trained.zero_grad()
        losses = []
        for member, its_method in pairs:
            batch = Batch(learner.augment(feed(rows, random), progress), rows, states[rows], progress)
            with mixed_precision(device):
                losses.append(its_method.loss(member(batch.inputs), batch))
            torch.autograd.backward(losses[-1])
            its_method.after_backward(member)
        set_rates(state.optimizers, progress + 0.5 / (epochs * steps), decay)
        for optimizer in state.optimizers:
            optimizer.step()
        hooks.on_progress(progress)
        return torch.stack(losses).detach().mean()

    for epoch in range(len(state.history), epochs):
        started, decay = time.monotonic(), method.decay()
        random = np.random.default_rng([settings.seed, epoch])
        torch.manual_seed(random.integers(2**63))
        network.train()
        # A method that leaves records out sees the others more often, so that it gets as many steps.
        order = np.concatenate([random.permutation(selected) for _ in range(0, records, len(selected))])
        batches = enumerate(torch.from_numpy(order[:records]).to(device).tensor_split(steps))
        loss = torch.stack(
            [step(rows, (epoch + done / steps) / epochs, random) for done, rows in batches]
        ).mean()
        if not loss.isfinite():
            raise InputError(
                "training_diverged",
                f"The loss stopped being a number in epoch {epoch + 1}. "
                "Lower the method's options or change the seed.",
            )
        with mixed_precision(device):
            logits = blueprint.logits(network, validation.inputs)
        scores, *_ = [each.validate(logits, validation.states) for each in methods]
        figures, *_ = [each.after_epoch(member) for member, each in pairs]
        ranking = ranking_metrics(validation.states, scores)
        metrics: dict[str, Any] = {
            "epoch": epoch + 1,
            "epochs": epochs,
            "loss": loss.item(),
            **figures,
        }
        metrics |= {f"val_{name}": value for name, value in ranking.items()}
        metrics["cpu_seconds"], cpu_started = round(time.process_time() - cpu_started, 2), time.process_time()
        state.history.append(metrics | {"seconds": round(time.monotonic() - started, 2)})
        if _best_epoch(state.history, method) == epoch + 1:
            state.best = _weights(network)
        if hooks.save_checkpoint:
            hooks.save_checkpoint(state.save())
        hooks.on_epoch(state.history[-1])

    def fit(logits: Floats) -> Calibration:
        return calibrate(logits, method.believe(logits, validation.states, _contradictory(validation, rules)))

    last = _weights(network)
    network.load_state_dict(state.best)
    return Trained(network.eval(), method.head, _best_epoch(state.history, method), state.history, last, fit)


def _build(
    blueprint: Blueprint, training: Examples, rules: Decoder, settings: TrainSettings
) -> tuple[Ensemble, list[Method]]:
    """Each member has a method of its own, so that they make different mistakes."""
    kind: type[Method] = resolve_name(f"ml.training.methods.{METHODS[settings.method].path}")
    network = blueprint.build(kind.head, training.states)
    contradictory = _contradictory(training, rules)
    problem = Problem(training.states, contradictory, rules.exclusions(), settings.all_options, rules.labels)
    return network, [kind(problem, member) for member in network.members]


def _contradictory(examples: Examples, rules: Decoder) -> Flags:
    return rules.violations(examples.states, examples.measurements) > 0


def _best_epoch(history: Sequence[Mapping[str, Any]], method: Method) -> int:
    """Of equals, the later."""
    acting = [epoch for epoch in history if epoch["epoch"] / epoch["epochs"] > method.warm_up]
    return int(max(reversed(acting or history), key=merit)["epoch"])


def _weights(network: Ensemble) -> dict[str, Tensor]:
    return {name: value.clone() for name, value in network.state_dict().items()}

"""What a user asks of a training run, and the checks that can be made before it starts. Loads no torch."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec

from ml.arrays import PRESENT
from ml.errors import InputError
from ml.labels.label_set import MAX_LABELS, LabelSet
from ml.rules.decoder import Decoder
from ml.rules.formula import RuleSet
from ml.tasks import get_task, require_extra
from ml.training.methods import DEFAULT_METHOD, METHODS, flip_rates

MAX_EPOCHS = 1000
FINE_TUNE_BELOW = 5000


@dataclass(frozen=True)
class TrainSettings:
    method: str = DEFAULT_METHOD
    options: Mapping[str, float] = field(default_factory=dict)
    epochs: int | None = None
    """None leaves it to the task, which looks at the size of the dataset."""
    seed: int = 0
    task_options: Mapping[str, str | float] = field(default_factory=dict)
    """The task's own settings, such as a backbone. The task checks them."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(
                "unknown_method", f"There is no method {self.method!r}. Choose from: {', '.join(METHODS)}."
            )
        entry = METHODS[self.method]
        known = [*entry.options, *entry.rates]
        for name, value in self.options.items():
            option = name.partition(".")[0] if entry.by_label else name
            if option not in known:
                raise InputError(
                    "bad_option",
                    f"{self.method} has no option {name!r}. It has: {', '.join(known) or 'none'}.",
                )
            if not 0 <= value < math.inf:
                raise InputError("bad_option", f"The option {name} must be zero or more, not {value}.")
            if option in entry.rates and value >= 1:
                raise InputError("bad_option", f"The option {name} must be below 1, not {value}.")
        if untold := [rate for rate in entry.rates if rate not in self.options]:
            raise InputError(
                "noise_rate_needed",
                f"{self.method} must be told how noisy the labels are. Give the option "
                f"{' and '.join(untold)}, from 0 to below 1, or choose a method that needs no rate.",
            )
        if self.epochs is not None and not 1 <= self.epochs <= MAX_EPOCHS:
            raise InputError("bad_option", f"epochs must be from 1 to {MAX_EPOCHS}, not {self.epochs}.")
        if not 0 <= self.seed < 2**32:
            raise InputError("bad_option", f"seed must be from 0 to {2**32 - 1}, not {self.seed}.")

    @property
    def all_options(self) -> dict[str, float]:
        return {**METHODS[self.method].options, **self.options}


def default_init(task: str, label_set: LabelSet) -> str | None:
    """The name of the model to start from if the user names none. A large dataset is better off with none."""
    return get_task(task).starter if len(label_set.records) < FINE_TUNE_BELOW else None


def require_training(task: str) -> None:
    require_extra(get_task(task))
    if not all(find_spec(name) for name in ("torch", "onnx", "onnxscript")):
        raise InputError(
            "training_not_installed",
            "Training needs the `train` extra. In a clone of ecgdx, run: pip install '.[train]'",
        )


def check_trainable(settings: TrainSettings, label_set: LabelSet, rule_set: RuleSet) -> None:
    if not (label_set.states == PRESENT).any():
        raise InputError(
            "no_labels", "No recording has a label. Check that the label table names the recordings."
        )
    if len(label_set.labels) > MAX_LABELS:
        raise InputError(
            "too_many_labels",
            f"There are {len(label_set.labels)} labels, and the limit is {MAX_LABELS}. "
            "Is the label column free text?",
        )
    if METHODS[settings.method].needs_rules and not Decoder(rule_set, label_set.labels).binds:
        raise InputError(
            "no_binding_rules",
            f"{settings.method} learns from rules, and no rule of this rule set binds these labels, "
            "so it would be plain bce. Choose a rule set that names them, or another method.",
        )
    if METHODS[settings.method].by_label:
        _check_flip_rates(settings.options, label_set.labels)


def _check_flip_rates(options: Mapping[str, float], labels: Sequence[str]) -> None:
    for name in options:
        if "." in name and name.partition(".")[2] not in labels:
            raise InputError("bad_option", f"The option {name} names none of these: {', '.join(labels)}.")
    for label in labels:
        if sum(flip_rates(options, label)) >= 1:
            raise InputError("bad_option", f"The two noise rates of {label} must add up to less than 1.")

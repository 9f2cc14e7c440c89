"""Options that several commands share."""

from typing import Annotated, Literal

from typer import BadParameter, Option

from ecgdx.commands.groups import Group
from ecgdx.local import Stated
from ml.tasks import Difficult, Hints

Json = Annotated[bool, Option("--json", help="Print JSON, for programs.")]
ModelSource = Annotated[str, Option("--model", metavar="BUNDLE", help="A bundle's folder, or `starter`.")]
RulesSource = Annotated[
    str | None,
    Option(
        "--rules",
        metavar="FILE|NAME|none",
        help="A rule file or a built-in set.",
        show_default="cardiology for ECGs, else none",
    ),
]
SamplingRate = Annotated[float | None, Option("--sampling-rate-hz", help="For files that do not state it.")]
Unit = Annotated[str | None, Option("--unit", help="uV, mV or V, for files that do not state it.")]
Age = Annotated[float | None, Option("--age-years", help="Overrides the file's.")]
SexOption = Annotated[Literal["female", "male"] | None, Option("--sex", help="Overrides the file's.")]
DifficultOption = Annotated[
    Difficult, Option("--difficult", help="What becomes of a label that annotations mark as difficult.")
]
TaskName = Annotated[str, Option("--task")]
Epochs = Annotated[int | None, Option(show_default="by the size of the dataset")]
Split = Annotated[
    Literal["train", "val", "test", "all"] | None, Option(show_default="test if there is one, else all")
]
Processes = Annotated[int | None, Option(min=1, show_default="one for each core")]
_TaskOptions = Annotated[
    list[str] | None,
    Option(
        "--task-option", metavar="NAME=VALUE", help="Such as backbone=resnet50, for pictures. Repeatable."
    ),
]
_Preset = Annotated[str | None, Option(help="For ECGs: quick, standard or best.", show_default="standard")]


def _task_options(task_option: _TaskOptions = None, preset: _Preset = None) -> dict[str, str]:
    pairs = [text.partition("=") for text in task_option or ()]
    if not all(equals for _, equals, _ in pairs):
        raise BadParameter("Write each as NAME=VALUE.", param_hint="--task-option")
    options = {name.strip(): value.strip() for name, _, value in pairs}
    return options | {"preset": preset} if preset else options


def _method_options(
    option: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A method's option. Repeatable.")
    ] = None,
) -> dict[str, float]:
    return dict(map(_method_option, option or ()))


def _method_option(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float({"true": "1", "false": "0"}.get(value.strip().lower(), value))
    except ValueError:
        raise BadParameter(
            f"{text!r} is not NAME=NUMBER or NAME=true|false.", param_hint="--option"
        ) from None


def _data_hints(
    sampling_rate_hz: SamplingRate = None, unit: Unit = None, difficult: DifficultOption = "present"
) -> Hints:
    return Hints(sampling_rate_hz, unit, difficult=difficult)


def _stated(
    sampling_rate_hz: SamplingRate = None, unit: Unit = None, age_years: Age = None, sex: SexOption = None
) -> Stated:
    return Stated(sampling_rate_hz=sampling_rate_hz, unit=unit, age_years=age_years, sex=sex)


TaskOptions = Annotated[dict[str, str], Group(_task_options)]
MethodOptions = Annotated[dict[str, float], Group(_method_options)]
DataHints = Annotated[Hints, Group(_data_hints)]
StatedFacts = Annotated[Stated, Group(_stated)]

"""`ecgdx remote models` and `ecgdx remote rules`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option, Typer

from ecgdx.commands.groups import grouped
from ecgdx.commands.options import Json
from ecgdx.commands.remote.session import LabelSetName, ModelName, Note, Remote, find_dataset, print_rows
from ecgdx.commands.rules import print_contradictions, print_impact
from ecgdx.commands.terminal import out, print_file, print_json

if TYPE_CHECKING:
    from ecgdx.client.versions import Models, RuleSets

models = Typer(help="List, promote, download and upload models.", no_args_is_help=True)
rules = Typer(help="List, preview, save and activate rule sets.", no_args_is_help=True)

OneName = Annotated[str | None, Argument(help="List this one's versions instead.")]
Reference = Annotated[str, Argument(help="NAME or NAME@3.")]
OneVersion = Annotated[str, Argument(metavar="NAME@VERSION", help="An earlier one rolls back.")]
RuleFile = Annotated[Path, Argument(help="A rule file.")]


def _list(series: Models | RuleSets, name: str | None, json: bool) -> None:
    if name:
        print_rows(series.versions(name), "reference author created_at note", json)
    else:
        print_rows(series.list(), "name active_version latest_version", json)


def _activate(series: Models | RuleSets, reference: str, note: str | None) -> None:
    name, _, version = reference.partition("@")
    if not version.isdecimal():
        raise BadParameter(f"Name the version, such as {name}@2.")
    out.print(f"{series.activate(name, int(version), note).reference} is active.")


def _text(file: Path) -> str:
    from ml.rules.builtin import read_rules

    return read_rules(file).text


@models.command("list")
@grouped
def list_models(client: Remote, name: OneName = None, json: Json = False) -> None:
    """Each model, with its active and latest version."""
    _list(client.models, name, json)


@models.command()
@grouped
def promote(version: OneVersion, client: Remote, note: Note = None) -> None:
    """Make a version the one that its name means."""
    _activate(client.models, version, note)


@models.command("default")
@grouped
def default_model(model: Reference, client: Remote) -> None:
    """Use this model where a request names none."""
    defaults = client.models.set_defaults(client.models.get(model).task, model=model)
    out.print(f"The default model is {defaults.model}.")


@models.command()
@grouped
def download(model: Reference, to: Annotated[Path, Option("--out", metavar="ZIP")], client: Remote) -> None:
    """Download a bundle."""
    out.print(f"Wrote {client.models.download(model, to)}.")


@models.command()
@grouped
def upload(
    name: str, bundle: Annotated[Path, Argument(help="A folder or a zip.")], client: Remote, note: Note = None
) -> None:
    """Upload a bundle as this name's next version."""
    out.print(f"Made {client.models.upload(name, bundle, note).reference}.")


@rules.command("list")
@grouped
def list_rules(client: Remote, name: OneName = None, json: Json = False) -> None:
    """Each rule set, with its active and latest version."""
    _list(client.rule_sets, name, json)


@rules.command()
@grouped
def show(rule_set: Reference, client: Remote) -> None:
    """Print a rule set's text."""
    print_file(client.rule_sets.get(rule_set).text)


@rules.command()
@grouped
def preview(
    file: RuleFile,
    client: Remote,
    model: ModelName = None,
    dataset: Annotated[
        str | None, Option(help="Also find this dataset's labels that they contradict.")
    ] = None,
    label_set: LabelSetName = None,
    json: Json = False,
) -> None:
    """Show what the rules would change. Nothing is saved."""
    from pydantic import TypeAdapter

    from ml.rules.preview import Contradictions, ModelImpact

    id = dataset and find_dataset(client, dataset).id
    answer = client.rule_sets.preview(_text(file), model, dataset=id, label_set=label_set)
    if json:
        return print_json(answer)
    if impact := answer["model"]:
        print_impact(TypeAdapter(ModelImpact).validate_python(impact), impact["model"], impact["baseline"])
    if answer["label_set"]:
        print_contradictions(TypeAdapter(Contradictions).validate_python(answer["label_set"]))
    return None


@rules.command()
@grouped
def save(name: str, file: RuleFile, client: Remote, note: Note = None) -> None:
    """Save the rules as this name's next version."""
    saved = client.rule_sets.save(name, _text(file), note)
    for remark in saved.remarks:
        out.print(remark["message"], style="yellow")
    state = (
        "is active" if saved.active_version == saved.version else "waits for `ecgdx remote rules activate`"
    )
    out.print(f"Saved {saved.reference}, which {state}.")


@rules.command()
@grouped
def activate(version: OneVersion, client: Remote, note: Note = None) -> None:
    """Make a version the one that its name means."""
    _activate(client.rule_sets, version, note)


@rules.command("default")
@grouped
def default_rules(rule_set: Reference, client: Remote) -> None:
    """Use these rules where an ECG request names none."""
    out.print(f"The default rule set is {client.models.set_defaults(rule_set=rule_set).rule_set}.")

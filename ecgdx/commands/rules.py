"""`ecgdx rules`: check, preview, suggest, compare and export rules, with no server."""

from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from rich.table import Table
from typer import Argument, Option, Typer

from ecgdx.commands.groups import grouped
from ecgdx.commands.label_options import KnownLabels, Labels, TableOptions
from ecgdx.commands.options import DataHints, Json, ModelSource
from ecgdx.commands.terminal import figure, out, print_file, print_json, progress_bar

if TYPE_CHECKING:
    from ml.rules.preview import Contradictions, ModelImpact

app = Typer(help="Check, preview, suggest, compare and export rules.", no_args_is_help=True)

Rules = Annotated[str, Argument(help="A rule file, a built-in set or `none`.")]


@app.command()
@grouped
def check(rules: Rules, known: KnownLabels, json: Json = False) -> None:
    """Make the checks that saving makes. The rules may use the labels of the model and of the table."""
    from ml.rules.builtin import load_rules
    from ml.rules.checks import find_remarks

    name, rule_set = load_rules(rules, known.all())
    remarks = find_remarks(rule_set, known.of_model())
    if json:
        fields = {"rules": len(rule_set.rules), "labels": list(rule_set.labels)}
        return print_json(fields | {"remarks": [asdict(remark) for remark in remarks]})
    out.print(f"{name} passes the checks: {len(rule_set.rules)} rules over {len(rule_set.labels)} labels.")
    for remark in remarks:
        out.print(remark.message, style="yellow")
    return None


@app.command()
@grouped
def preview(
    rules: Rules,
    model: ModelSource = "starter",
    baseline: Annotated[
        str | None, Option(help="The rules to compare with.", show_default="cardiology")
    ] = None,
    labels: Labels = None,
    *,
    options: TableOptions,
    hints: DataHints,
    data: Annotated[Path | None, Option(help="The table's recordings, for rules on measurements.")] = None,
    json: Json = False,
) -> None:
    """Show how the rules change a model's validation findings, and which labelled records they contradict."""
    from ml.datasets.local import open_local, read_label_table
    from ml.inference.bundle import read_validation
    from ml.inference.model import open_model
    from ml.rules.builtin import load_rules
    from ml.rules.preview import preview_labels, preview_model

    loaded = open_model(model)
    label_set, measured = None, {}
    if data:
        with TemporaryDirectory() as scratch, progress_bar("Measuring") as on_progress:
            task = loaded.card.task
            dataset, label_set, _ = open_local(data, labels, task, hints, Path(scratch), options, on_progress)
            measured = {record.name: record.measurements for record in dataset.records}
    elif labels:
        label_set = read_label_table(labels, options).label_set
    known = (*loaded.labels, *(label_set.labels if label_set else ()))
    _, rule_set = load_rules(rules, known)
    baseline, before = load_rules(baseline or loaded.task.default_rules, known)
    on_model = preview_model(loaded.card, read_validation(loaded.folder), before, rule_set)
    on_labels = label_set and preview_labels(rule_set, label_set, measured)
    if json:
        fields = {**asdict(on_model), "model": loaded.name, "baseline": baseline}
        return print_json({"model": fields, "label_set": on_labels and asdict(on_labels)})
    print_impact(on_model, loaded.name, baseline)
    if on_labels:
        print_contradictions(on_labels)
    return None


@app.command()
@grouped
def suggest(
    labels: Annotated[Path, Argument(help="A label table.")],
    *,
    options: TableOptions,
    json: Json = False,
) -> None:
    """Print a draft of the rules that a label table never breaks, each with its support."""
    from ml.datasets.local import read_label_table
    from ml.rules.suggestions import suggest_rules

    draft = suggest_rules(read_label_table(labels, options).label_set)
    print_json(asdict(draft)) if json else print_file(draft.text)


@app.command()
@grouped
def diff(old: Rules, new: Rules, known: KnownLabels, json: Json = False) -> None:
    """Compare two rule sets: their text, and what is newly allowed or forbidden."""
    from ml.rules.builtin import load_rules
    from ml.rules.diff import diff_rules

    labels = known.all()
    (old_name, before), (new_name, after) = load_rules(old, labels), load_rules(new, labels)
    result = diff_rules(before, after, old_name, new_name)
    if json:
        return print_json(asdict(result))
    sections = {
        "Newly forbidden": [f"{c.description}  ({', '.join(c.rules)})" for c in result.newly_forbidden],
        "Newly allowed": [f"{c.description}  ({', '.join(c.rules)})" for c in result.newly_allowed],
        "Now yields": result.now_yields,
        "No longer yields": result.no_longer_yields,
    }
    changes = ["\n  ".join([f"{title}:", *lines]) for title, lines in sections.items() if lines]
    out.print("\n\n".join(filter(None, [result.text, *(changes or ["The two mean the same."])])))
    return None


@app.command()
@grouped
def export(rules: Rules, known: KnownLabels, json: Json = False) -> None:
    """Print a rule set as text or as JSON. Either is a file that `--rules` takes."""
    from ml.rules.builtin import load_rules
    from ml.rules.document import to_document

    _, rule_set = load_rules(rules, known.all())
    print_json(to_document(rule_set, Path(rules).stem).model_dump()) if json else print_file(rule_set.text)


def print_impact(impact: ModelImpact, model: str, baseline: str) -> None:
    out.print(
        f"Compared with {baseline}, the findings of {model} change in {impact.changed:,} "
        f"of its {impact.records:,} validation records."
    )
    table = Table("label", "positives", "removed", "added", "sensitivity", "precision", box=None)
    for row in impact.labels:
        if row.removed or row.added:
            sensitivity = f"{figure(row.before.sensitivity)} -> {figure(row.after.sensitivity)}"
            precision = f"{figure(row.before.precision)} -> {figure(row.after.precision)}"
            table.add_row(
                row.label, *map(figure, (row.positives, row.removed, row.added)), sensitivity, precision
            )
    if table.rows:
        out.print(table)
    _print_unknowns(impact.over_threshold, "model")


def print_contradictions(found: Contradictions) -> None:
    share = found.contradicted / found.records
    out.print(
        f"\nThe rules contradict {found.contradicted:,} of {found.records:,} labelled records ({share:.1%})."
    )
    table = Table("rule", "records", "examples", box=None)
    for rule in sorted(found.rules, key=lambda rule: -rule.contradicted):
        examples = (f"{example.record} ({', '.join(example.labels)})" for example in rule.examples[:2])
        table.add_row(rule.rule, f"{rule.contradicted:,}", "; ".join(examples))
    out.print(table)
    _print_unknowns(found, "label set")
    if found.records in found.unmeasured.values():
        out.print("To test measurements, give the recordings with --data.", style="yellow")


def _print_unknowns(found: Contradictions, source: str) -> None:
    if found.unknown_labels:
        out.print(f"Unknown, since the {source} lacks them: {', '.join(found.unknown_labels)}.")
    for name, count in found.unmeasured.items():
        if count:
            out.print(f"Unknown in {count:,} records, where it is null: {name}.")

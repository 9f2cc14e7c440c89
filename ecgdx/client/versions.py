"""Models and rule sets: series of immutable versions, written `name@3`, of which one is active."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, ClassVar, Literal
from zipfile import ZipFile

from ecgdx.client.answers import Activation, Defaults, Model, RuleSet, SavedRuleSet, Series, Version
from ecgdx.client.connection import Connection, Json, StrPath, given, route
from ecgdx.client.files import read_bytes


@dataclass(frozen=True)
class _Versioned:
    _server: Connection
    _root: ClassVar[str]

    def _route(self, template: str = "", *names: str) -> str:
        return route(self._root + template, *names)

    def list(self) -> Iterator[Series]:
        return self._server.items(Series, self._route())

    def versions(self, name: str) -> Iterator[Version]:
        return self._server.items(Version, self._route("/{}/versions", name))

    def history(self, name: str) -> Iterator[Activation]:
        return self._server.items(Activation, self._route("/{}/history", name))

    def activate(self, name: str, version: int, note: str | None = None) -> Version:
        """Promote a version, or roll back to one."""
        return self._server.change(
            Version, "PUT", self._route("/{}/active", name), version=version, note=note
        )


class Models(_Versioned):
    _root = "/models"

    def get(self, reference: str) -> Model:
        return Model.model_validate(self._server.get(self._route("/{}", reference)))

    def curves(self, reference: str, label: str) -> Json:
        return dict(self._server.get(self._route("/{}/curves", reference), label=label))

    def download(self, reference: str, to: StrPath) -> Path:
        """A zip. Unpacked, it is what `ecgdx.load_model` takes."""
        return self._server.download(self._route("/{}/bundle", reference), to)

    def upload(self, name: str, bundle: StrPath, note: str | None = None) -> Version:
        """`bundle` is a folder that `ecgdx train` wrote, or a zip of one."""
        files = {
            "file": ("bundle.zip", _zipped(Path(bundle)) if Path(bundle).is_dir() else read_bytes(bundle))
        }
        response = self._server.send("POST", self._route(), files=files, data=given(name=name, note=note))
        return Version.model_validate(response.json())

    def preview_operating_points(self, reference: str, labels: Mapping[str, Any], **fields: Any) -> Json:
        path = self._route("/{}/operating-points/preview", reference)
        return dict(self._server.ask(path, labels=labels, **fields))

    def set_operating_points(self, reference: str, labels: Mapping[str, Any], **fields: Any) -> Version:
        path = self._route("/{}/operating-points", reference)
        return self._server.change(Version, "POST", path, labels=labels, **fields)

    def defaults(self) -> Iterator[Defaults]:
        return self._server.items(Defaults, route("/defaults"))

    def set_defaults(
        self, task: str = "ecg", model: str | None = None, rule_set: str | None = None
    ) -> Defaults:
        return self._server.change(
            Defaults, "PUT", route("/defaults/{}", task), model=model, rule_set=rule_set
        )


class RuleSets(_Versioned):
    _root = "/rule-sets"

    def get(self, reference: str) -> RuleSet:
        return RuleSet.model_validate(self._server.get(self._route("/{}", reference)))

    def save(self, name: str, text: str, note: str | None = None) -> SavedRuleSet:
        """A new version. Unless it is the name's first, it waits to be activated."""
        return self._server.change(SavedRuleSet, "POST", self._route(), name=name, text=text, note=note)

    def check(self, text: str) -> Json:
        return dict(self._server.ask(self._route("/check"), text=text))

    def preview(
        self,
        text: str,
        model: str | None = None,
        baseline: str | None = None,
        dataset: str | None = None,
        label_set: str | None = None,
    ) -> Json:
        fields = {"model": model, "baseline": baseline, "dataset": dataset, "label_set": label_set}
        return dict(self._server.ask(self._route("/preview"), text=text, **fields))

    def diff(self, text: str, baseline: str) -> Json:
        return dict(self._server.ask(self._route("/diff"), text=text, baseline=baseline))

    def suggest(self, dataset: str, label_set: str | None = None) -> Json:
        return dict(self._server.ask(self._route("/suggest"), dataset=dataset, label_set=label_set))

    def exclusions(
        self, text: str, allow: Sequence[str] | None = None, exclude: Sequence[str] | None = None
    ) -> Json:
        """The pairs of labels that the rules exclude, after allowing or excluding one."""
        return dict(self._server.ask(self._route("/exclusions"), text=text, allow=allow, exclude=exclude))

    def export(self, reference: str, to: StrPath, format: Literal["text", "json"] = "text") -> Path:
        return self._server.download(self._route("/{}/export", reference), to, format=format)


def _zipped(folder: Path) -> bytes:
    """The bundle's own files, and nothing else that lies in its folder."""
    from ml.inference.bundle import BUNDLE_FILES, read_card

    read_card(folder)
    with ZipFile(packed := BytesIO(), "w") as archive:
        for name in BUNDLE_FILES:
            archive.writestr(name, read_bytes(folder / name))
    return packed.getvalue()

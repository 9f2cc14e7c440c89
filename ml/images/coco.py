"""COCO's `instances` files, whose objects' categories are a picture's labels."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from ml.datasets.names import stem
from ml.errors import InputError, Notice
from ml.labels.label_set import Split
from ml.tasks import Annotation, Annotations

_FILE = re.compile(r"(?i)(?:^|/)(?:instances_?([^/]*)|[^/]*\.coco)\.json$")
_DAMAGED = Notice(
    "bad_annotations",
    "This is not a COCO instances file, or is damaged. It needs `images`, `categories` and `annotations`, "
    "and each annotation must name one of the categories.",
)
_UNMATCHED = Notice(
    "unmatched_annotations", "None of the pictures that this names is here. Send it with them, or after them."
)


def annotate(records: Collection[str], paths: Collection[str], files: Mapping[str, bytes]) -> Annotations:
    found = Annotations()
    by_file: defaultdict[str, list[str]] = defaultdict(list)
    for record in records:
        by_file[posixpath.basename(record)].append(record)
    # The name of each file's set, such as train2017. It is also the name of its pictures' folder.
    sets = {
        path: match[1] or posixpath.basename(posixpath.dirname(path))
        for path in sorted(paths)
        if (match := _FILE.search(path))
    }
    # COCO's own test labels are not public, so the papers test on its validation set.
    held_out: Split = "val" if any("test" in name.lower() for name in sets.values()) else "test"
    splits: dict[str, Split] = {"test": "test", "val": held_out, "train": "train"}
    for path, name in sets.items():
        found.opened.add(path)
        try:
            labels = _read_labels(files, path)
        except InputError as error:
            found.refused.append((path, error.notice))
            continue
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            found.refused.append((path, _DAMAGED))
            continue
        words = name.lower().replace("trainval", "train")
        split = next((split for word, split in splits.items() if word in words), None)
        matched = {own: labels[file] for file in labels if (own := _match(file, name, by_file))}
        if not matched:
            found.refused.append((path, _UNMATCHED))
        for record, categories in matched.items():
            if record not in found.records or found.records[record].split != "test":
                found.records[record] = Annotation(tuple(sorted(categories)), split=split)
    return found


def _read_labels(files: Mapping[str, bytes], path: str) -> dict[str, set[str]]:
    """Each picture's categories, by its file's name. One with no annotation has none."""
    document = json.loads(files[path], object_hook=_slim)
    categories = {category["id"]: category["name"].strip() for category in document["categories"]}
    labels: defaultdict[object, set[str]] = defaultdict(set)
    for image, category in document["annotations"]:
        labels[image].add(categories[category])
    return {image["file_name"].replace("\\", "/"): labels[image["id"]] for image in document["images"]}


def _slim(item: dict[str, Any]) -> object:
    """Outlines are dropped as they are parsed. Kept, those of a real file would take several gigabytes."""
    if "category_id" in item:
        return item["image_id"], item["category_id"]
    return {"id": item["id"], "file_name": item["file_name"]} if "file_name" in item else item


def _match(file: str, set_name: str, by_file: Mapping[str, list[str]]) -> str | None:
    """The one record with this file's name; of several, the one in the folder that it or its set names."""
    folder, name = posixpath.split(file)
    candidates = by_file.get(name) or by_file.get(stem(name), [])
    if len(candidates) > 1:
        candidates = [
            record
            for record in candidates
            if f"/{posixpath.dirname(record)}".endswith(f"/{folder or set_name}")
        ]
    return candidates[0] if len(candidates) == 1 else None

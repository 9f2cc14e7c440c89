"""PASCAL VOC's layout: `JPEGImages`, an XML file for each in `Annotations`, and lists in `ImageSets/Main`."""

from collections.abc import Collection, Mapping
from xml.etree.ElementTree import ParseError

from defusedxml import ElementTree

from ml.datasets.names import stem
from ml.errors import InputError, Notice
from ml.labels.label_set import Split
from ml.tables import decode_text
from ml.tasks import Annotation, Annotations, Difficult

# A later list overrides an earlier one. As in the papers, `trainval` is trained on, less a validation share.
_LISTS: dict[str, Split] = {"train": "train", "val": "val", "trainval": "train", "test": "test"}
_DAMAGED = Notice(
    "bad_annotations", "This is not a VOC annotation, or is damaged. Its picture has no labels."
)


def annotate(
    records: Collection[str], paths: Collection[str], files: Mapping[str, bytes], difficult: Difficult
) -> Annotations:
    found = Annotations()
    lists: dict[str, dict[str, Split]] = {}
    for record in records:
        root, inside, name = f"/{record}".rpartition("/JPEGImages/")
        if not inside:
            root, name = "", record
        root = f"{root}/".lstrip("/")
        if root not in lists:
            lists[root] = _read_lists(root, paths, files)
        places = [f"{root}Annotations/{name}.xml", f"{root}Annotations/{stem(name)}.xml", f"{record}.xml"]
        if not (path := next((place for place in places if place in paths), None)):
            continue
        found.opened.add(path)
        # VOC2012 also has pictures for other contests, in which only the people are annotated.
        split = lists[root].get(name) or lists[root].get(stem(name))
        if lists[root] and not split:
            continue
        try:
            clear, hard = _read_objects(files[path])
        except InputError as error:
            found.refused.append((path, error.notice))
        except ParseError, ValueError, LookupError:
            found.refused.append((path, _DAMAGED))
        else:
            found.records[record] = Annotation(
                tuple(sorted(clear if difficult == "absent" else clear | hard)),
                tuple(sorted(hard - clear)) if difficult == "not_assessed" else (),
                split,
            )
    found.opened.update(path for path in paths if "/ImageSets/" in f"/{path}")
    return found


def _read_lists(root: str, paths: Collection[str], files: Mapping[str, bytes]) -> dict[str, Split]:
    return {
        stem(line.strip()): split
        for name, split in _LISTS.items()
        if (path := f"{root}ImageSets/Main/{name}.txt") in paths
        for line in decode_text(files[path]).splitlines()
        if line.strip()
    }


def _read_objects(content: bytes) -> tuple[set[str], set[str]]:
    """The classes of the clear objects and of the difficult ones. A person's parts are not objects."""
    annotation = ElementTree.fromstring(content)
    if annotation.tag != "annotation":
        raise ValueError
    clear: set[str] = set()
    hard: set[str] = set()
    for item in annotation.iterfind("object"):
        if not (name := item.findtext("name", "").strip()):
            raise ValueError
        (hard if item.findtext("difficult", "").strip() == "1" else clear).add(name)
    return clear, hard

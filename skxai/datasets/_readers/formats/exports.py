"""The records that labelling and training tools export. Each is recognised by its keys alone."""

from collections.abc import Callable
from typing import Any, NamedTuple

from skxai.datasets._readers.header import USUAL_NAMES, is_text_name, plain_name
from skxai.datasets._readers.sheet import Layout

Fields = dict[str, Any]


class Export(NamedTuple):
    """One tool's form of record."""

    name: str
    matches: Callable[[Fields], bool]
    flatten: Callable[[Fields, Layout], Fields | None]  # None leaves the record out
    left_out: str = "with no label"


def find_export(record: Fields, layout: Layout) -> Export | None:
    """Return the export that a record is from, unless the user reads a plain field as the label."""
    export = next((export for export in EXPORTS if export.matches(record)), None)
    if export is None:
        return None
    fields = {plain_name(name) for name in record if not isinstance(record[name], list | dict)}
    asked = {plain_name(name) for name in layout.labels or ()}
    if export.flatten is _prodigy:  # its field "label" is only a proposal
        return None if layout.labels is None or asked - {"label", "accept"} else export
    has_text = not fields.isdisjoint(map(plain_name, layout.texts or USUAL_NAMES["text"]))
    has_label = layout.labels is None or not fields.isdisjoint(asked or USUAL_NAMES["label"])
    return None if has_text and has_label else export


def _is_label_studio(record: Fields) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)


def _label_studio(record: Fields, layout: Layout) -> Fields | None:
    """Give a column to each text of the task, and to each control that was filled in."""
    data = record.get("data") or {}
    texts = {
        name: value
        for name, value in data.items()
        if isinstance(value, str) and plain_name(name) not in USUAL_NAMES["label"]
    }
    if layout.labels is None or (layout.labels and all(map(_is_path, layout.labels))):
        return texts
    annotations = [one for one in record.get("annotations") or [] if not one.get("was_cancelled")]
    annotations = [one for one in annotations if one.get("ground_truth")] or annotations
    answers = [answer for answer in map(_controls, annotations) if answer]
    if not answers or any(answer != answers[0] for answer in answers):
        return None
    return {**texts, **answers[0]}


def _controls(annotation: Fields) -> Fields:
    controls = {}
    for result in annotation.get("result") or []:
        value = result.get("value") or {}
        # A choice with a start belongs to a passage, and not to the text.
        kinds = [kind for kind in ("choices", "rating", "number") if kind in value]
        if kinds and "start" not in value:
            answer = value[kinds[0]]
            name = result.get("from_name") or "label"
            controls[name] = sorted(answer) if isinstance(answer, list) else answer
    return controls


def _is_prodigy(record: Fields) -> bool:
    has_decision = record.get("answer") in ("accept", "reject", "ignore")
    return has_decision and "text" in record and ("label" in record or "accept" in record)


def _prodigy(record: Fields, layout: Layout) -> Fields | None:
    if record.get("answer") != "accept":
        return None
    return {**record, "label": record["accept"]} if "accept" in record else record


def _is_spacy(record: Fields) -> bool:
    return isinstance(record.get("cats"), dict)


def _spacy(record: Fields, layout: Layout) -> Fields | None:
    categories = record.get("cats")
    if not categories:
        return None
    chosen = [name for name, share in categories.items() if float(share or 0) >= 0.5]
    # A single category is a binary label.
    return {**record, "label": len(chosen) if len(categories) == 1 else chosen}


def _is_chat(record: Fields) -> bool:
    messages = record.get("messages")
    if not isinstance(messages, list) or not messages:
        return False
    return all(isinstance(message, dict) and "role" in message for message in messages)


def _chat(record: Fields, layout: Layout) -> Fields | None:
    """Take the user's last message as the text, and the reply to it as the label."""
    fields: Fields = {}
    for message in record.get("messages") or []:
        if message.get("role") == "user":
            fields = {"text": _content(message)}
        elif message.get("role") == "assistant" and fields:
            fields["label"] = _content(message)
    others = {name: value for name, value in record.items() if not is_text_name(name)}
    return {**others, **fields} if fields else None


def _content(message: Fields) -> Any:
    content = message.get("content")
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if "text" in part)
    return content


def _is_path(name: str) -> bool:
    return "." in name or "[" in name


EXPORTS = [
    Export(
        "an export of Label Studio",
        _is_label_studio,
        _label_studio,
        "with no annotation, or annotations that disagree",
    ),
    Export("an export of Prodigy", _is_prodigy, _prodigy, "marked as rejected or ignored"),
    Export("spaCy's categories", _is_spacy, _spacy),
    Export("chats, with the last reply as the label", _is_chat, _chat, "with no user's message"),
]

"""Discord's documented limits, stated independently of the bot's. Each validator yields a payload's violations."""

import re

NAME_PATTERN = re.compile(r"[-_a-z0-9]{1,32}")


def _count_code_units(text):
    return len(text.encode("utf-16-le")) // 2


def _validate_length(text, min_length, max_length, label):
    if not min_length <= _count_code_units(text) <= max_length:
        yield f"{label} has {_count_code_units(text)} characters"


def _validate_count(items, max_count, label):
    if len(items) > max_count:
        yield f"{len(items)} {label}"


def _compute_total_length(node):
    children = [*node.get("options", ()), *node.get("choices", ())]
    node_length = sum(_count_code_units(str(node.get(key, ""))) for key in ("name", "description", "value"))
    return node_length + sum(map(_compute_total_length, children))


def validate_commands(commands):
    yield from _validate_count(commands, 100, "commands")
    yield from _validate_siblings(commands)
    for command in commands:
        if (total_length := _compute_total_length(command)) > 8000:
            yield f"/{command['name']} has {total_length} characters"


def _validate_siblings(nodes):
    if len({node["name"] for node in nodes}) < len(nodes):
        yield "a name is repeated"
    required_flags = [node.get("required", False) for node in nodes]
    if required_flags != sorted(required_flags, reverse=True):
        yield "a required option follows an optional one"
    for node in nodes:
        if not NAME_PATTERN.fullmatch(node["name"]):
            yield f"the name {node['name']} is invalid"
        if node.get("autocomplete") and (node.get("choices") or node["type"] not in (3, 4, 10)):
            yield f"{node['name']} cannot autocomplete"
        yield from _validate_length(node["description"], 1, 100, "a description")
        yield from _validate_count(node.get("options", ()), 25, "options")
        yield from _validate_siblings(node.get("options", ()))
        yield from validate_choices(node.get("choices", ()))


def validate_choices(choices):
    yield from _validate_count(choices, 25, "choices")
    for choice in choices:
        yield from _validate_length(choice["name"], 1, 100, "a choice's name")
        yield from _validate_length(str(choice["value"]), 1, 100, "a choice's value")


def validate_message(message, files=()):
    embeds = message.get("embeds") or ()
    if not (message.get("content") or embeds or files):
        yield "the message is empty"
    yield from _validate_length(message.get("content") or "", 0, 2000, "a message")
    yield from _validate_count(embeds, 10, "embeds")
    yield from _validate_count(files, 10, "files")
    limited_texts = []
    for embed in embeds:
        fields = embed.get("fields", ())
        yield from _validate_count(fields, 25, "fields")
        limited_texts += [
            (embed.get("title", ""), 256),
            (embed.get("description", ""), 4096),
            (embed.get("footer", {}).get("text", ""), 2048),
            (embed.get("author", {}).get("name", ""), 256),
            *((field["name"], 256) for field in fields),
            *((field["value"], 1024) for field in fields),
        ]
        image_url = embed.get("image", {}).get("url")
        if image_url and image_url.removeprefix("attachment://") not in files:
            yield f"{image_url} is not attached"
    for text, max_length in limited_texts:
        yield from _validate_length(text, 0, max_length, "a part of an embed")
    yield from _validate_length("".join(text for text, _ in limited_texts), 0, 6000, "the text of all embeds")

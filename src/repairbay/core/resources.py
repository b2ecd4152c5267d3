"""Labels for the resources that `--keep` can reserve, so that a user's name never collides with a built-in one."""

from collections.abc import Iterable

from repairbay.core.text import find_name, match_choice, slugify

# A built-in name, such as "coins"; or a kind and a name that a user chose, such as ("lot", "Roadwheels").
type ResourceKey = str | tuple[str, str]


def label_resources[K: ResourceKey](keys: Iterable[K]) -> dict[str, K]:
    """Return `keys` by unique label. A user's name that matches a built-in one is prefixed with its kind."""
    keys = list(keys)
    builtin_slugs = {slugify(key) for key in keys if isinstance(key, str)}
    used_slugs = builtin_slugs | {slugify(key[1]) for key in keys if isinstance(key, tuple)}
    keys_by_label: dict[str, K] = {}
    for key in keys:
        label = key[1] if isinstance(key, tuple) else str(key)
        if isinstance(key, tuple) and slugify(label) in builtin_slugs:
            while slugify(label) in used_slugs:
                label = f"{key[0]} {label}"
            used_slugs.add(slugify(label))
        keys_by_label[label] = key
    return keys_by_label


def find_resource[K: ResourceKey](name: str, keys: Iterable[K]) -> K:
    """Return the key that `name` denotes: by exact label, then by a user's exact name, then in any spelling."""
    keys_by_label = label_resources(keys)
    exact_matches = {key[1]: key for key in keys_by_label.values() if isinstance(key, tuple)} | keys_by_label
    if name in exact_matches:
        return exact_matches[name]
    return keys_by_label[find_name(name, keys_by_label) or match_choice(name, keys_by_label, "stock to keep called")]

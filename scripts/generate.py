"""Generates campaign/typed_base.py, each game's api.py and docs/commands.md from the command declarations."""

import argparse
import sys
from pathlib import Path

from command_reference import render_reference
from typed_api import render_modules

from repairbay.core.game import find_game, list_installed_games

ROOT = Path(__file__).resolve().parent.parent


def render_files() -> dict[Path, str]:
    """Return the content of each generated file. Games from other packages are ignored."""
    packages = {
        find_game(name): entry_point.module
        for name, entry_point in sorted(list_installed_games().items())
        if entry_point.module.startswith("repairbay.")
    }
    files = {ROOT / "docs/commands.md": render_reference(list(packages))}
    for module, source in render_modules(packages).items():
        files[ROOT / "src" / f"{module.replace('.', '/')}.py"] = source
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")
    check_only = parser.parse_args().check
    stale_files = {
        path: text for path, text in render_files().items() if not path.exists() or path.read_text("utf-8") != text
    }
    for path, text in stale_files.items():
        print(path.relative_to(ROOT))
        if not check_only:
            path.write_text(text, "utf-8", newline="\n")
    if check_only and stale_files:
        sys.exit("These files are out of date. Run `python scripts/generate.py`.")


if __name__ == "__main__":
    main()

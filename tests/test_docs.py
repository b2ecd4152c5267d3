"""Runs each page's examples in order, in an empty directory.

- `console`: each `$ repairbay ...` line prints what is shown, or succeeds if nothing is. `> FILE` saves its output.
- `python`: is run, as a doctest if it starts with `>>>`. A page's blocks share their variables.
- `toml title="FILE"`, or any other language with a title: is saved as FILE.
"""

import doctest
import re
import shlex
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import unquote, urlsplit

import plugin_game
import pytest
from pages import PAGES, README, ROOT, find_anchors, find_code_blocks, find_links, matches_output, split_console_block

from repairbay.cli.program import run_program

parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def assert_console_block(block, capsys):
    for line, expected in split_console_block(block):
        command, _, output_path = line.partition(" > ")
        program, *arguments = shlex.split(command, comments=True)
        assert program == "repairbay", f"A console block runs only repairbay. Put this in an sh block: {line}"
        capsys.readouterr()
        exit_status = run_program(arguments)
        stdout, stderr = capsys.readouterr()
        if output_path:
            Path(output_path).write_text(stdout, encoding="utf-8")
        is_expected = matches_output(expected, stdout + stderr) if expected.strip() else exit_status == 0
        assert is_expected, (
            f"In the block at line {block.map[0] + 1}, this is what happens:\n$ {line}\n{stdout}{stderr}"
        )


def assert_python_block(block, page, variables):
    if block.content.startswith(">>>"):
        test = doctest.DocTestParser().get_doctest(block.content, variables, page.name, str(page), block.map[0] + 1)
        report = []
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)
        variables.update(test.globs)
    else:
        exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), variables)


@parametrize_pages
@pytest.mark.slow
def test_examples_produce_the_documented_output(page, working_directory, capsys):
    variables = {"__name__": "__main__", "__file__": str(working_directory / "example.py")}
    with plugin_game.install_plugin() if page.name == "adding-a-game.md" else nullcontext():
        for block in find_code_blocks(page):
            if title := re.search(r'title="(.+)"', block.info):
                Path(title[1]).write_text(block.content, encoding="utf-8")
            elif block.info == "console":
                assert_console_block(block, capsys)
            elif block.info == "python":
                assert_python_block(block, page, variables)


@parametrize_pages
def test_relative_links_resolve(page):
    def link_exists(link):
        target = page.parent / unquote(link.path) if link.path else page
        return target.exists() and (not link.fragment or link.fragment in find_anchors(target))

    assert [link for link in find_links(page) if not urlsplit(link).scheme and not link_exists(urlsplit(link))] == []


def test_readme_links_to_every_page():
    linked = {ROOT / urlsplit(link).path for link in find_links(README)}
    assert [page for page in PAGES if page not in {README, *linked}] == []


@pytest.mark.parametrize(
    ("documented", "is_match"),
    [
        ("DT: 5\nTN: 6\nDice: 8", True),
        ("...\nTN: 6\n  ...\n", True),
        ("DT: 5\nTN: 6", False),
        ("DT: 5\n...\nDice: 9", False),
        ("TN: 6\n...", False),
    ],
)
def test_output_comparison_detects_differences(documented, is_match):
    assert matches_output(documented, "DT: 5\n  TN: 6\n  Dice: 8\n") is is_match

"""Completes `commands.md` with each command's own help, as tables that fit any screen."""

import io
import re
from typing import Any

from cyclopts.help import HelpEntry, HelpPanel
from rich.console import Console
from sphinx.application import Sphinx

from hypergraph_xmc.cli.commands import COMMANDS
from hypergraph_xmc.cli.dispatch import app_of


def _plain(renderable: Any) -> str:
    """Return what a terminal would show, with each paragraph on one line."""
    console = Console(file=io.StringIO(), width=10_000, color_system=None)
    console.print(renderable or "")
    return "\n".join(line.strip() for line in console.file.getvalue().strip().splitlines())


def _escaped(text: str) -> str:
    """Escape the signs that Markdown would read as markup, and set options as code."""
    escaped = re.sub(r"[\\*_<>\[\]|$]", r"\\\g<0>", text)
    return re.sub(r"--[a-z][a-z\d-]*", r"`\g<0>`", escaped)


def _row(entry: HelpEntry) -> str:
    names = ", ".join(f"`{name}`" for name in entry.display_labels)
    value = f" {entry.metavar}" if entry.metavar and not entry.positional_label else ""
    sentences = [_escaped(" ".join(_plain(entry.description).split()))]
    if entry.choices:
        sentences.append(f"Choices: {', '.join(f'`{one}`' for one in entry.choices)}.")
    if entry.default not in (None, "False"):
        sentences.append(f"Default: `{entry.default}`.")
    if entry.required:
        sentences.append("Required.")
    return f"| {names}{value} | {' '.join(sentences)} |"


class _MarkdownHelp:
    """A formatter for cyclopts that collects Markdown in place of printing."""

    def __init__(self) -> None:
        self.parts: list[str] = []

    def render_usage(self, _: Console, options: Any, usage: Any) -> None:
        self.parts.append(f"```text\n{_plain(usage).removeprefix('Usage: ')}\n```")

    def render_description(self, _: Console, options: Any, description: Any) -> None:
        self.parts.append(_escaped(_plain(description)))

    def __call__(self, _: Console, options: Any, panel: HelpPanel) -> None:
        if not panel.entries:
            return
        rows = [f"| {_plain(panel.title)} | |", "|---|---|", *map(_row, panel.entries)]
        self.parts.append("\n".join(["```{table}", ":class: options", "", *rows, "```"]))


def _complete_page(_: Sphinx, page: str, source: list[str]) -> None:
    if page != "docs/commands":
        return
    rows = [f"| [`{name}`](#hxmc-{name}) | {summary} |" for name, (_, summary) in COMMANDS.items()]
    app, formatter = app_of(COMMANDS), _MarkdownHelp()
    app.help_formatter = formatter
    for name in COMMANDS:
        formatter.parts.append(f"## hxmc {name}")
        app.help_print([name])
    overview = "\n".join(["| Command | What it does |", "|---|---|", *rows])
    source[0] = "\n\n".join([source[0], overview, *formatter.parts])


def setup(app: Sphinx) -> None:
    """Complete the page when Sphinx reads it."""
    app.connect("source-read", _complete_page)

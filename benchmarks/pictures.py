"""Play `otto demo`, and write docs/demo.svg and docs/example-pr.md from it."""

import io
import re
import tempfile
from contextlib import nullcontext
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme

from otto.cli.demo import OTTO
from otto.sim.demo import night
from otto.sim.demo.narrator import Narrator

DOCS = Path(__file__).parents[1] / "docs"
COLOURS = ["484f58", "ff7b72", "3fb950", "d29922", "58a6ff", "bc8cff", "56c8d8", "b1bac4"]
THEME = TerminalTheme((13, 17, 23), (230, 237, 243), [tuple(bytes.fromhex(colour)) for colour in COLOURS])
FONTS = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"


class Picture(Narrator):
    """It ends with the table of the receipt."""

    def waiting(self):
        return nullcontext()

    def document(self, title, body):
        super().document(title, body.partition("The failure without the change")[0] + "</details>")

    def link(self, words, page):
        page.unlink()


def main():
    console = Console(file=io.StringIO(), record=True, force_terminal=True, width=96, _environ={})
    pull = night.play(OTTO, Picture(console))
    svg = console.export_svg(title="otto demo", theme=THEME, unique_id="demo")
    svg = re.sub(r"@font-face \{.*?\}\s*|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = re.sub(r"font-family: [^;]*;", f"font-family: {FONTS};", svg)
    example = (
        f"# {pull.title}\n\n"
        "*This is the pull request that `otto demo` opens on the stand-in GitHub, with a scripted agent.*\n\n"
        f"{pull.body}\n"
    )
    for name, text in {"demo.svg": svg, "example-pr.md": example}.items():
        assert f"{tempfile.gettempdir()}/" not in text
        (DOCS / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()

"""The floor: a Textual app with four tabs and nothing in them."""

from textual.app import App, ComposeResult
from textual.widgets import Footer, Static, TabbedContent


class Empty(App[None]):
    def compose(self) -> ComposeResult:
        with TabbedContent("One", "Two", "Three", "Four"):
            for _ in range(4):
                yield Static("Nothing here")
        yield Footer()


if __name__ == "__main__":
    Empty().run()

"""The two themes, and where the style sheets are."""

from pathlib import Path

from textual.app import App
from textual.theme import Theme

DARK = Theme(
    name="hermes-dark",
    primary="#7aa2f7",
    secondary="#b49af5",
    accent="#ecc06c",
    success="#8ed3a0",
    warning="#ffa066",
    error="#f7768e",
    foreground="#d5d9e8",
    background="#13151d",
    surface="#1a1d29",
    panel="#232838",
    variables={"muted": "#8a92ad", "faint": "#3a4159", "cursor": "#2b3452", "block-cursor-background": "#2b3452"},
)
LIGHT = Theme(
    name="hermes-light",
    dark=False,
    primary="#2f5fc4",
    secondary="#7647c2",
    accent="#946200",
    success="#22783f",
    warning="#b8500c",
    error="#c22947",
    foreground="#252a3a",
    background="#fbfaf7",
    surface="#f1efe9",
    panel="#e6e3da",
    variables={"muted": "#656b7e", "faint": "#c9c7c0", "cursor": "#d9e2f8", "block-cursor-background": "#d9e2f8"},
)
THEMES = {"dark": DARK, "light": LIGHT}


def install_themes(app: App[None], first: str) -> None:
    """Put our themes in place of Textual's."""
    for name in list(app.available_themes):
        app.unregister_theme(name)
    for theme in THEMES.values():
        app.register_theme(theme)
    # Assigning the theme would have every style sheet parsed twice.
    app.set_reactive(App.theme, THEMES[first].name)
    app.stylesheet.set_variables(app.get_css_variables())


def style_sheets() -> list[Path]:
    """The style sheets, the shared one first. They are beside the package in a checkout, and inside it in a wheel."""
    package = Path(__file__).resolve().parent.parent
    folder = package / "styles" if (package / "styles").is_dir() else package.parent / "styles"
    return sorted(folder.glob("*.tcss"), key=lambda sheet: (sheet.stem != "app", sheet.stem))

"""What a pane or a dialog may ask of the app. They know it by this, so that none of them imports it."""

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from ..engine.secrets.masking import Words


class Shell(Protocol):
    """The app, as its panes and dialogs see it."""

    revealed: bool
    session_id: str | None

    def copy(self, words: "Words", title: str = ...) -> None: ...

    def pin(self, words: "Words") -> None: ...

    def open_compaction(self, compaction_id: str) -> None: ...

    async def show_pane(self, name: str) -> object: ...

    def refresh_status(self) -> None: ...

    def action_help(self) -> None: ...

    def action_plugin(self) -> None: ...

    def action_reveal(self) -> None: ...

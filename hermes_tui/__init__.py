"""The context workbench for Hermes Agent. This folder is also the plugin, as `hermes plugins install` takes it."""

__version__ = "0.2.0"


def register(ctx: object) -> None:
    """What Hermes calls to load the plugin."""
    from .plugin.entry import register

    register(ctx)

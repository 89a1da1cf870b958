"""Regenerates screenshots/ from the demo. It needs the Fira Code font, and DejaVu for symbols."""

import asyncio
import os
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import resvg_py

from hermes_tui.demo.home import build_demo
from hermes_tui.workbench.settings import Settings
from tests.support.ui import make_app, press, settle, wait_until

ROOT = Path(__file__).resolve().parents[2]
NOW = datetime(2026, 6, 11, 14, 32, tzinfo=UTC).timestamp()


@dataclass
class Shot:
    name: str
    keys: tuple = ()
    size: tuple = (120, 36)
    theme: str = "dark"
    solo: bool = False


SHOTS = [
    Shot("live"),
    Shot("history", ("2", "enter")),
    Shot("words", ("2", "enter", "tab"), size=(120, 28)),
    Shot("memory", ("3", "d", "d")),
    Shot("prompt", ("4", "space", "space")),
    Shot("doctor", ("5",)),
    Shot("cost", ("6",)),
    Shot("tune", ("6", "tab"), size=(120, 32)),
    Shot("savings", ("7",)),
    Shot("search", ("slash", *"/srv/quota", "enter"), size=(120, 20)),
    Shot("history-light", ("2", "c", "tab"), theme="light"),
    Shot("monitor", size=(50, 14), solo=True),
]


async def take(shot, home):
    vocabulary = ROOT / ".cache" / "o200k_base.tiktoken"
    settings = Settings(theme=shot.theme)
    app = make_app(home, now=NOW, solo=shot.solo, is_demo=True, settings=settings, tokenizer_file=vocabulary)
    async with app.run_test(size=shot.size) as pilot:
        await wait_until(pilot, "likely rule")
        await settle(pilot)
        await press(pilot, *shot.keys)
        await pilot.pause()
        return app.export_screenshot(title="hermes-tui")


def main(names):
    os.environ["TZ"] = "UTC"
    os.environ.pop("NO_COLOR", None)
    time.tzset()
    for shot in SHOTS:
        if names and shot.name not in names:
            continue
        home = Path(tempfile.mkdtemp(prefix="demo-"))
        try:
            svg = asyncio.run(take(shot, build_demo(home, NOW).home))
        finally:
            shutil.rmtree(home)
        (ROOT / "screenshots" / f"{shot.name}.png").write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg)))
        print(shot.name)


if __name__ == "__main__":
    main(sys.argv[1:])

import threading

from hermes_tui.engine import yielding
from hermes_tui.ui import background
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.history.timeline import read_timeline
from tests.support.builders import HomeBuilder


async def test_a_load_waits_from_a_key_to_its_paint(monkeypatch):
    monkeypatch.setattr(background, "_LONGEST_ANSWER_S", 60)
    priority, order, begun = background._UiPriority(), [], threading.Event()

    def load():
        yielding.pause.set(priority.wait)
        begun.set()
        yielding.yield_to_ui()
        order.append("load")

    priority.take()
    thread = threading.Thread(target=load)
    thread.start()
    begun.wait()
    order.append("paint")
    priority.release()
    thread.join()
    assert order == ["paint", "load"]


def test_indexing_gives_way_at_least_once_a_conversation(tmp_path):
    home, pauses = HomeBuilder(tmp_path), []
    for number in range(20):
        home.chat(f"Chat {number}").filler(8).compact()
    token = yielding.pause.set(lambda: pauses.append(None))
    try:
        assert len(read_timeline(open_workbench(tmp_path)).entries) == 20
    finally:
        yielding.pause.reset(token)
    assert len(pauses) >= 20

import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_tui.engine.errors import WorkbenchError
from hermes_tui.engine.tokens import Basis, Counts, estimate_tokens
from hermes_tui.storage.vocabulary import SIZE, our_copy
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.tokenizer import count_tokens

TIKTOKENS_NAME = "fb374d419588a4632f3f557e76b4b70aebbca790"
SAMPLES = {
    "prose": "The export job was moved to the night shift, because the reports were slowing the shop down. " * 5,
    "code": Path(json.__file__).with_name("decoder.py").read_text(),
    "json": json.dumps([{"id": n * 7919, "name": f"order-{n}", "paid": n % 2 == 0} for n in range(50)]),
    "log": "".join(f"2026-03-02 10:{n:02}:11,204 INFO worker.queue: batch {n} done in 0.{n}s\n" for n in range(40)),
    "ruled": f"{'═' * 46}\nThe staging host runs Debian and is reached through the bastion.\n" * 3,
    "russian": "Задание экспорта перенесли на ночь, потому что отчёты замедляли работу магазина.",
    "japanese": "レポートの作成で店舗の動作が遅くなるため、エクスポート処理を夜間に移しました。",
    "korean": "보고서 때문에 상점이 느려져서 내보내기 작업을 야간으로 옮겼습니다.",
    "arabic": "تم نقل مهمة التصدير إلى الليل لأن التقارير كانت تبطئ عمل المتجر.",
}


@pytest.fixture
def counting(tmp_path, vocabulary):
    return partial(count_tokens, open_workbench(tmp_path, tokenizer_file=vocabulary))


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/file"
        server.shutdown()


def test_counts_equal_tiktokens_own(counting, vocabulary, tmp_path, monkeypatch):
    import tiktoken

    shutil.copy(vocabulary, tmp_path / TIKTOKENS_NAME)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    texts = [*SAMPLES.values(), "<|endoftext|> I'LL \ud800", "", SAMPLES["prose"] * 200]
    expected = Counts(tuple(len(tiktoken.get_encoding("o200k_base").encode_ordinary(t)) for t in texts), Basis.COUNTED)
    assert counting(texts) == count_tokens(open_workbench(tmp_path), texts) == expected


def test_a_million_spaces(counting):
    assert counting([" " * 1_000_000]).basis is Basis.COUNTED


@pytest.mark.parametrize("kind", SAMPLES)
def test_the_estimate_is_near(counting, kind):
    assert estimate_tokens(SAMPLES[kind]) == pytest.approx(counting([SAMPLES[kind]]).total.value, rel=0.25)


@given(st.text(st.characters()))
def test_only_nothing_is_estimated_at_nothing(text):
    assert (estimate_tokens(text) > 0) == bool(text)


def test_a_wrong_file_is_passed_over_unless_it_was_named(tmp_path, monkeypatch):
    (tmp_path / TIKTOKENS_NAME).write_bytes(b"x" * SIZE)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    assert count_tokens(open_workbench(tmp_path), ["hello"]).basis is Basis.ESTIMATED
    with pytest.raises(WorkbenchError, match="hash differs"):
        count_tokens(open_workbench(tmp_path, tokenizer_file=tmp_path / TIKTOKENS_NAME), ["hello"])


def test_fetch_keeps_only_the_genuine_file(run, served, vocabulary, tmp_path):
    assert "could not be fetched" in run("tokenizer", "fetch", "--url", served).err
    (tmp_path / "file").write_text("<html>Sign in to this network</html>")
    assert "hash differs" in run("tokenizer", "fetch", "--url", served).err
    shutil.copy(vocabulary, tmp_path / "file")
    assert run("--read-only", "tokenizer", "fetch", "--url", served).code == 1
    assert not our_copy().exists()
    assert run("tokenizer", "fetch", "--url", served, "--json").json == {"path": str(our_copy())}
    assert count_tokens(open_workbench(tmp_path), ["hello world"]) == Counts((2,), Basis.COUNTED)

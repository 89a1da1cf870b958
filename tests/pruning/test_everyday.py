"""What stays whole on arrival, and what still shrinks. The outputs are invented, in the real tools' formats."""

import json
import re

import pytest

from hermes_tui.engine.pruning.arrival import prune
from hermes_tui.engine.pruning.wrapping import unwrap
from tests.support.shared import shared_path


def each(form, count=200):
    return [
        form.format(n=n, v=n * 37 % 991, t=f"10:{n // 60:02}:{n % 60:02}", h=f"{n * 2654435761:012x}")
        for n in range(count)
    ]


def pruned(command, lines, code=0):
    result = json.dumps({"output": "\n".join(lines), "exit_code": code, "error": None})
    return prune("terminal", {"command": command}, result)


LOG = each("2026-03-02T{t}Z INFO worker-1 posted batch {n} in {v} ms")
PASSES = each("tests/test_shop.py::test_total[{n}] PASSED [ 50%]")
COMPILES = each("gcc -O2 -c src/unit{n}.c -o build/unit{n}.o")
DATA = {
    "csv": ["time,sensor,value", *each("2026-03-02 {t},boiler,{v}.5")],
    "csv of events": ["time,level,text", *each("2026-03-02T{t}Z,INFO,posted batch {n}")],
    "tsv of events": each("2026-03-02 {t}\tINFO\tposted batch {n}"),
    "readings": each("2026-03-02 {t} {v}.5 {n}"),
    "psql": [
        "         at          | level |      text",
        "---------------------+-------+----------------",
        *each(" 2026-03-02 {t} | INFO  | posted batch {n}"),
        "(200 rows)",
    ],
    "statuses": each("node{n:<6}   {v:>5}   ok"),
    "checked": each("account {n} holds {v} ok"),
    "figures": each("month {n}: balance {v}.25"),
    "epochs": each("epoch {n} | loss 0.{v} | lr 3e-4"),
    "addresses": each("10.{n}.0.0/24"),
    "json": [json.dumps([{"id": n, "state": "open"} for n in range(200)], indent=2)],
    "json lines": each('{{"id": {n}, "time": "2026-03-02T{t}Z", "cents": {v}}}'),
    "yaml": each("- host: node{n}\n  cpu: {v}"),
    "paths": each("data/2026/batch_{n}.csv"),
    "packages": ["Package    Version", "---------- -------", *each("plugin{n}   1.{v}.0")],
    "commits": each(
        "commit {h}{h}{h}abcd\nAuthor: Dev <dev@example.com>\nDate:   Mon Mar 2 {t} 2026\n\n    Round {n}\n", 80
    ),
    "diff": ["--- a/x.py", "+++ b/x.py", *each("@@ -{n},3 +{n},3 @@\n import os\n-LIMIT = {n}\n+LIMIT = {v}")],
}


@pytest.mark.parametrize("kind", DATA)
def test_data_stays_whole_whatever_printed_it(kind):
    for command in ("./test.sh", "python build.py", "npm run build", "make test", "pytest -s", "cat out.log", "psql"):
        assert not pruned(command, DATA[kind]).saved, command


@pytest.mark.parametrize("kind", DATA)
def test_data_in_the_middle_of_a_run_stays(kind):
    cut = pruned("pytest -sv", [*PASSES, *DATA[kind], *PASSES, "400 passed in 1.0s"])
    assert cut.saved and "\n".join(DATA[kind]) in unwrap(cut.result).text


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("grep batch app.log", LOG),
        ("cat app.log | grep -v DEBUG", LOG),
        ("/usr/bin/awk '/batch/' app.log", LOG),
        ("sed -n 100,300p app.log", LOG),
        ("sort app.log", LOG),
        ("journalctl -u shop --grep batch", LOG),
        ("docker logs shop 2>&1 | rg batch", LOG),
        ("ssh web1 'grep batch /var/log/shop.log'", LOG),
        ("python3 find_batches.py logs/app.log", LOG),
        ("python3 -c \"print(open('a').read())\"", LOG),
        ("python3 - <<'END'\nprint(1)\nEND", LOG),
        ("sqlite3 shop.db 'select line from events'", LOG),
        ("curl -s localhost:8000/events", LOG),
        ("cat tests/fixtures/events.txt", LOG),
        ("cat app.log notes.md", LOG),
        ("git log --format='%ad INFO %s'", LOG),
        ("echo 'unclosed", LOG),
        ("python report.py", LOG[:40]),
        ("pytest -v | grep PASSED", PASSES),
        ("pytest -v | tail -n 50", PASSES[:50]),
        ("make -n", COMPILES),
        ("cat build.sh", COMPILES),
        ("make && cat build.sh", COMPILES),
        ("apt-get -s upgrade", each("Inst lib{n} [1.{n}] (1.{v} Debian:12/stable [amd64])")),
        ("./check_hosts.sh", each("✓ node{n} answers in {v} ms")),
        ("make report", each("customer {n} owes {v} ok")),
    ],
)
def test_what_was_picked_out_stays_whole_even_if_it_looks_routine(command, lines):
    assert not pruned(command, lines).saved


def test_the_reported_results_come_back_unchanged(run):
    path = shared_path("inputs/harm/small-data-cut.jsonl")
    before, after = (
        list(map(json.loads, text.splitlines())) for text in (path.read_text("utf-8"), run("prune", path).out)
    )
    assert after == before


@pytest.mark.parametrize(
    ("command", "lines", "failure"),
    [
        ("cd shop && CI=1 timeout 600 uv run pytest -v 2>&1 | tee run.log", PASSES, "t.py::test_vat FAILED"),
        ("source .venv/bin/activate\npython -m pytest -v", PASSES, "E   assert 1 == 2"),
        ("pytest -v > out.log 2>&1; cat out.log", PASSES, "t.py::test_vat FAILED"),
        ("docker compose exec -T web pytest -v", PASSES, "t.py::test_vat FAILED"),
        ("./ci.sh", ["=== test session starts ===", *PASSES], "t.py::test_vat FAILED"),
        ("npm test", each("  ✓ adds item {n} ({v} ms)"), "  ✕ removes an item"),
        ("npx jest", each("PASS src/cart{n}.test.js"), "FAIL src/tax.test.js"),
        ("npm ci --verbose", each("npm http fetch GET 200 http://mirror.test/p{n} {v}ms"), "npm error code E404"),
        ("pnpm run build:web", each("dist/chunk-{h}.js  {v}.1 kB"), "error TS2304: Cannot find name 'x'"),
        ("cargo +nightly build", each("   Compiling crate{n} v0.{v}.0"), "error[E0425]: cannot find value `x`"),
        ("go test -v ./...", each("=== RUN   TestSum{n}\n--- PASS: TestSum{n} (0.00s)"), "--- FAIL: TestTax (0.00s)"),
        ("make -j$(nproc) -C src", COMPILES, "make: *** [Makefile:9: all] Error 1"),
        ("make test", each("step {n} ok"), "step 77 failed"),
        ("pip install -r r.txt", each("Collecting plugin{n}"), "ERROR: No matching distribution found for x"),
        (
            "sudo apt-get update && sudo apt-get install -y gcc",
            each("Setting up lib{n} (1.{v}) ..."),
            "E: Broken packages",
        ),
        (
            "bash -lc 'tail -n 500 /var/log/syslog'",
            each("Mar  2 {t} web1 cron[{v}]: session opened"),
            "kernel: I/O error",
        ),
        (
            "cat access.log",
            each('10.0.0.{n} - - [02/Mar/2026:{t} +0000] "GET /a HTTP/1.1" 200 {v}'),
            '"GET /b HTTP/1.1" 502 0',
        ),
        (
            "kubectl -n shop logs api",
            each('{{"time":"2026-03-02T{t}Z","level":"info","msg":"served {n}"}}'),
            "panic: nil map",
        ),
        ("docker compose logs", [f"web-1  | {line}" for line in LOG], "web-1  | ERROR no database"),
        ("ssh web1 journalctl -u shop", LOG, "Traceback (most recent call last):"),
        ("timeout 20 python server.py", LOG, "2026-03-02T10:01:00Z ERROR batch 60 rejected"),
        ("uvicorn app:api", each('INFO:     127.0.0.1:5{v} - "GET /a HTTP/1.1" 200 OK'), "ERROR:    Exception in ASGI"),
    ],
)
def test_runs_and_logs_shrink_and_keep_their_failure(command, lines, failure):
    cut = pruned(command, [*lines[:90], failure, *lines[90:]], 1)
    assert failure in unwrap(cut.result).text and len(cut.result) < len("".join(lines)) / 3


@pytest.mark.parametrize("every", [200, 33, 10, 2])
@pytest.mark.parametrize(
    ("command", "form", "good", "bad"),
    [
        ("docker logs api", "2026-03-02 {t} INFO GET /api/items/{n} # {v}ms", "200", "500"),
        ("journalctl -u job", "Mar 03 {t} web1 job[1]: task {n} exited with code #", "0", "1"),
        ("journalctl -u job", "Mar 03 {t} web1 job[1]: task {n} left in state #", "0", "3"),
        ("cat app.log", "{t} INFO login {n} #", "accepted", "denied"),
        ("kubectl logs api", '{{"level":#,"time":17000{n:05},"msg":"request completed"}}', "30", "50"),
        ("kubectl logs api", '{{"level":30,"time":17000{n:05},"msg":"served","statusCode":#}}', "200", "503"),
        ("cat access.log", '10.0.0.1 - - [02/Mar/2026:{t} +0000] "GET /a/{n} HTTP/1.1" # 512', "200", "401"),
        ("npm install --verbose", "npm http fetch GET # http://mirror.test/p{n} {v}ms", "200", "404"),
    ],
)
def test_a_failure_stays_however_often_it_comes(command, form, good, bad, every):
    lines = each(form.replace("#", good))
    lines[every // 2 :: every] = failures = each(form.replace("#", bad))[every // 2 :: every]
    cut = pruned(command, lines)
    assert set(failures) <= set(unwrap(cut.result).text.split("\n"))
    assert cut.saved or every < 30


def test_a_log_of_nothing_but_failures_stays_whole():
    assert not pruned("docker logs api", each("2026-03-02 {t} INFO GET /api/items/{n} 500 {v}ms")).saved


@pytest.mark.parametrize("failure", ["INFO GET /health 503", "ERROR no database"])
def test_the_mark_counts_a_failure_that_is_repeated_word_for_word(failure):
    text = unwrap(pruned("docker logs api", each(f"2026-03-02 {{t}} {failure}")).result).text
    counted = re.search(r"(\d+) repeating a failure", text)
    assert text.count(failure) + int(counted[1]) == 200


WORDS = ("budget", "review", "friday", "client", "release", "late", "move")


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("make status", each("✓ shop-{n} running version 1.{v}.9 on port 3{v}", 40)),
        ("make -C ops hosts", ["make: Entering directory '/ops'", *each("node{n} ... ok")]),
        ("make check", each("checking node{n} ... ok")),
        ("make test", each("✓ shop-{n} running on port 3{v}", 40)),
        ("npm run check:links", each("✓ https://shop.test/p{n} -> 301", 40)),
        ("npm run verify", [f"✓ {a} {b} is signed" for a in WORDS for b in WORDS]),
        ("cat irclogs/team.log", [f"10:00:00 <ann> {a} {b} {c}" for a in WORDS for b in WORDS for c in WORDS]),
        ("cat trades.log", each("2026-03-02 {t} BUY {n} ACME at {v}.55 USD filled")),
        ("cat query.out", each("2026-03-02 {t} finn paid {v} EUR")),
        ("cat ~/notes/logs/workouts", each("2026-03-02 {t} ran {n} km in {v} min")),
        ("python cleanup.py --dry", each("2026-03-02 {t} INFO would delete account {n}")),
        ("python cleanup.py", each("2026-03-02 {t} INFO deleted /srv/data/file{n}.csv")),
        ("python report.py", each("2026-03-02 {t} INFO customer {n} balance {v}.26")),
        ("python unpaid.py", each("2026-03-02 {t} INFO invoice {v} is unpaid")),
        ("python keys.py", each("2026-03-02 {t} INFO made key {h}")),
    ],
)
def test_lines_with_values_of_their_own_are_data(command, lines):
    assert not pruned(command, lines).saved


def test_ticks_go_where_a_test_runner_signs_for_them():
    assert pruned("npm run check", [*each("  ✓ adds {n} to {v}"), "  200 passing (2s)"]).saved

"""A warm request against a cold one on a real llama.cpp server: python -m benchmarks.warm LLAMA_SERVER MODEL.gguf"""

import json
import os
import random
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import psutil

from hermes_tui.engine.compaction.warm import Body, Mode, Reply, choose_tail, instruction, rows_covered, warm_request
from hermes_tui.engine.conversation.messages import message_from_dict
from hermes_tui.engine.tokens import estimate_tokens

WINDOW = 8192
TURNS = 24
_STARTS_WITHIN_S = 120
_SYSTEM = {"role": "system", "content": "You review the modules of an inventory service. Be brief and exact."}
_THINGS = ("orders", "refunds", "stock levels", "suppliers", "invoices", "shipments", "returns", "prices")
_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Reading:
    prompt: int
    cached: int
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process

    def cpu_seconds(self) -> float:
        return float(sum(self.process.cpu_times()[:2]))


def conversation(seed: int) -> list[dict[str, str]]:
    rng, rows = random.Random(seed), []
    for turn in range(TURNS):
        name, things = f"job_{seed}_{turn}.py", rng.sample(_THINGS, 5)
        findings = (
            f"It reads {thing} in batches of {rng.randrange(900)} and retries a failed one." for thing in things
        )
        rows += [
            {"role": "user", "content": f"Review {name} and tell me how it treats {things[0]}."},
            {"role": "assistant", "content": f"I have read {name}. {' '.join(findings)}"},
        ]
    return rows


def measure(server: Server, seed: int) -> dict[str, Reading]:
    rows = conversation(seed)
    messages = [message_from_dict(row) for row in rows]
    last = {"model": "local", "messages": [_SYSTEM, *rows[:-1]], "temperature": 0}
    main = send(server, last)
    added = [*rows[rows_covered(Mode.CHAT, last, messages) :], {"role": "user", "content": instruction()}]
    warm = send(server, warm_request(Mode.CHAT, last, added, WINDOW - main.prompt))

    # As an auxiliary summarizer gets it: only the rows to be replaced, as a transcript in one new message.
    sizes = [estimate_tokens(message.text) for message in messages]
    tail = choose_tail(messages, sizes, budget=sum(sizes) // 5, least_rows=8, ceiling=sum(sizes) // 2)
    transcript = "\n\n".join(f"[{row['role'].upper()}]: {row['content']}" for row in rows[: tail.start])
    cold = send(
        server, {"model": "local", "messages": [{"role": "user", "content": f"{transcript}\n\n{instruction()}"}]}
    )
    return {"main": main, "warm": warm, "cold": cold}


def send(server: Server, body: Body) -> Reading:
    """Only the prompt is measured, so the reply is cut to one token."""
    body = {**body, "max_tokens": 1, "stream": True, "stream_options": {"include_usage": True}}
    request = urllib.request.Request(
        f"{server.url}/v1/chat/completions", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    started = server.cpu_seconds()
    with _OPENER.open(request, timeout=900) as lines:
        events: list[Any] = [json.loads(line[6:]) for line in lines if line.startswith(b"data: {")]
    reply = Reply()
    for event in events:
        reply.add(Mode.CHAT, event)
    if reply.prompt_tokens is None or reply.cached_tokens is None:
        raise click.ClickException("This llama-server does not report cached tokens. Use a newer build.")
    seconds = events[-1]["timings"]["prompt_ms"] / 1000
    return Reading(reply.prompt_tokens, reply.cached_tokens, seconds, server.cpu_seconds() - started)


@contextmanager
def serving(program: Path, model: Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c {WINDOW} -t 1 -tb 1 -np 1 --cache-ram 0 --offline".split()
    threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    command = [str(program.absolute()), "-m", str(model), *options]
    with subprocess.Popen(command, env=os.environ | threads, stderr=subprocess.DEVNULL) as server:
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + _STARTS_WITHIN_S
            while not is_ready(url):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise click.ClickException(f"The server did not start. Try it alone: {' '.join(command)}")
                time.sleep(0.5)
            yield Server(url, psutil.Process(server.pid))
        finally:
            server.terminate()


def is_ready(url: str) -> bool:
    try:
        _OPENER.open(f"{url}/health", timeout=5).close()
    except OSError:
        return False
    return True


@click.command()
@click.argument("llama_server", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--runs", default=1, show_default=True, help="Each has a conversation of its own.")
def main(llama_server: Path, model: Path, runs: int) -> None:
    click.echo(
        "| Run | Request | Prompt tokens | Cached | Uncached | Prompt time, s | Server CPU, s |\n" + "|---" * 7 + "|"
    )
    with serving(llama_server, model) as server:
        for run in range(1, runs + 1):
            for name, got in measure(server, run).items():
                times = (f"{got.seconds:.1f}", f"{got.cpu_seconds:.1f}")
                cells = (run, name, got.prompt, got.cached, got.prompt - got.cached, *times)
                click.echo(f"| {' | '.join(map(str, cells))} |")
    click.echo(f"\nLoad average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()

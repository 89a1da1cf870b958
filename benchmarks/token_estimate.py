"""The estimate's error against o200k, and its speed: python -m benchmarks.token_estimate FILE..."""

import statistics
import sys
import time
from pathlib import Path

from hermes_tui.engine.tokens import Basis, estimate_tokens, rough_tokens
from hermes_tui.workbench.context import open_workbench
from hermes_tui.workbench.tokenizer import count_tokens

CHUNK_CHARS = 2500


def main() -> None:
    texts = [Path(name).read_text("utf-8", "replace") for name in sys.argv[1:]]
    chunks = [text[i : i + CHUNK_CHARS] for text in texts for i in range(0, len(text), CHUNK_CHARS)]
    truth = count_tokens(open_workbench(Path.cwd()), chunks)
    if truth.basis is not Basis.COUNTED:
        sys.exit("This needs the vocabulary: run `hermes-tui tokenizer fetch`.")
    for estimate in (estimate_tokens, rough_tokens):
        start = time.process_time()
        guesses = [estimate(chunk) for chunk in chunks]
        speed = sum(map(len, chunks)) / (time.process_time() - start) / 1e6
        error = statistics.mean(abs(guess / true - 1) for guess, true in zip(guesses, truth.values, strict=True))
        print(f"{estimate.__name__}: mean error {error:.1%}, {speed:.0f}M characters a second")


if __name__ == "__main__":
    main()

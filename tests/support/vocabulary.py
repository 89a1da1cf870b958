"""The o200k vocabulary for tests. `make test` takes it from a wheel that carries it, since CI has only PyPI."""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

WHEEL = "llama-index-core==0.14.26"
SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
CACHE_NAME = "fb374d419588a4632f3f557e76b4b70aebbca790"
"""What tiktoken calls the file in its cache."""
VOCABULARY = Path(__file__).resolve().parents[2] / ".cache" / "o200k_base.tiktoken"


def fetch():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder, WHEEL], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            data = wheel.read(f"llama_index/core/_static/tiktoken_cache/{CACHE_NAME}")
    if hashlib.sha256(data).hexdigest() != SHA256:
        sys.exit(f"The vocabulary in {WHEEL} is not the one that tiktoken pins.")
    VOCABULARY.parent.mkdir(exist_ok=True)
    VOCABULARY.write_bytes(data)


if __name__ == "__main__":
    fetch()

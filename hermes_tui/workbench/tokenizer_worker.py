"""A process that holds the tokenizer, which takes 74 MB and would stall the app's threads while it loads.

Each line in is a JSON list of texts, and each line out their counts. It is run by path, and imports nothing of ours.
"""

import base64
import json
import sys
from pathlib import Path

SLICE_CHARS = 20_000
"""A very long run of one character makes tiktoken slow, and then panic."""
_LEAD, _CONTRACTION = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
# Part of the encoding's definition. tiktoken's own constructor is not used, because it may download.
_PIECES = (
    f"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def slices(text: str) -> list[str]:
    """Divide a long text, before a space where there is one, so that no word is split."""
    parts, start = [], 0
    while len(text) - start > SLICE_CHARS:
        space = text.rfind(" ", start + SLICE_CHARS // 2, start + SLICE_CHARS)
        end = space if space > 0 else start + SLICE_CHARS
        parts.append(text[start:end])
        start = end
    return [*parts, text[start:]]


def main() -> None:
    import tiktoken

    pairs = map(bytes.split, Path(sys.argv[1]).read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in pairs}
    encode = tiktoken.Encoding("o200k_base", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={}).encode_ordinary
    for line in sys.stdin:
        print(json.dumps([sum(len(encode(part)) for part in slices(text)) for text in json.loads(line)]), flush=True)


if __name__ == "__main__":
    main()

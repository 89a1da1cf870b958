"""What reference text might cost if it were sent as an image, as Snapcompact does. An estimate only."""

from collections.abc import Iterable

from ..conversation.messages import Message

CAVEAT = "Not applied, and lossy: the published ratio needs a font so dense that models misread it."
# Image tokens over text tokens for a full frame, at four characters a token.
RATIOS = {
    "published": 0.3279,
    "Anthropic": 0.90,
    "OpenAI": 0.83,
    "Gemini 3": 0.19,
}
_SHORTEST = 2000
_RULES_FILES = ("AGENTS.md", "CLAUDE.md", "SOUL.md", "SKILL.md", ".hermes.md", ".cursorrules", ".mdc")
_INSTRUCTION_TOOLS = frozenset({"skill_view", "tool_describe", "tool_search", "memory", "clarify"})


def reference_rows(messages: Iterable[Message]) -> set[int | None]:
    """The row ids of long tool results, except those that carry rules or schemas, which must be read exactly."""
    binding, rows = set[str | None](), set()
    for message in messages:
        for call in message.tool_calls:
            if call.name in _INSTRUCTION_TOOLS or any(name in call.arguments for name in _RULES_FILES):
                binding.add(call.id)
        if message.role == "tool" and len(message.text) >= _SHORTEST and message.tool_call_id not in binding:
            rows.add(message.row_id)
    return rows


def as_images(tokens: int) -> dict[str, int]:
    return {reader: round(tokens * ratio) for reader, ratio in RATIOS.items()}

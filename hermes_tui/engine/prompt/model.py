"""What a request is made of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from ..conversation.sessions import Session
from ..tokens import Basis, Tokens


class Bucket(StrEnum):
    """A top-level division of a request."""

    IDENTITY = "identity"
    GUIDANCE = "guidance"
    SKILLS = "skills"
    ENVIRONMENT = "environment"
    RULES = "rules"
    MEMORY = "memory"
    PROFILE = "profile"
    OTHER = "other"
    TOOLS = "tools"
    DELEGATION = "delegation"
    MCP = "mcp"
    CONVERSATION = "conversation"


SCHEMA_BUCKETS = (Bucket.TOOLS, Bucket.DELEGATION, Bucket.MCP)
SYSTEM_BUCKETS = tuple(bucket for bucket in Bucket if bucket not in {*SCHEMA_BUCKETS, Bucket.CONVERSATION})


class Need(StrEnum):
    REQUIRED = "required"
    PRUNABLE = "prunable"
    ON_DEMAND = "on demand"


@dataclass(frozen=True)
class About:
    """A bucket's label, how much it is needed, and advice on it."""

    label: str
    need: Need
    advice: str


ABOUT = {
    Bucket.IDENTITY: About("Identity", Need.REQUIRED, "SOUL.md, or Hermes' default persona."),
    Bucket.GUIDANCE: About("Hermes' guidance", Need.REQUIRED, "Hermes' own text. Some leaves with its tool."),
    Bucket.SKILLS: About("Skills index", Need.ON_DEMAND, "A line for each skill. Its body loads only when used."),
    Bucket.ENVIRONMENT: About("Environment", Need.REQUIRED, "The host, workspace, profile and platform."),
    Bucket.RULES: About("Project rules", Need.PRUNABLE, "Rules files of the working folder. Shorten them there."),
    Bucket.MEMORY: About("Memory", Need.PRUNABLE, "MEMORY.md, as it was when the prompt was built."),
    Bucket.PROFILE: About("User profile", Need.PRUNABLE, "USER.md, as it was when the prompt was built."),
    Bucket.OTHER: About("Other text", Need.REQUIRED, "The date and model, and what plugins and providers add."),
    Bucket.TOOLS: About("Built-in tools", Need.PRUNABLE, "Every schema that is not deferred goes with every call."),
    Bucket.DELEGATION: About("Delegation", Need.PRUNABLE, "The tool that starts subagents."),
    Bucket.MCP: About("MCP servers", Need.ON_DEMAND, "Sent in full, unless tools.tool_search defers them."),
    Bucket.CONVERSATION: About("Conversation", Need.PRUNABLE, "The messages that the model still sees."),
}


class PartKind(StrEnum):
    BUCKET = "bucket"
    SECTION = "section"
    TOOLSET = "toolset"
    SERVER = "mcp"
    TOOL = "tool"
    SKILL = "skill"
    FILE = "file"
    MESSAGE = "message"
    REMAINDER = "remainder"


@dataclass(frozen=True, order=True)
class PromptCut:
    """A toolset, MCP server or skill to switch off, or a tool to load on demand."""

    kind: PartKind
    name: str
    restores: bool = False
    """The opposite: switch it back on, or send the tool in full."""

    @property
    def opposite(self) -> "PromptCut":
        return PromptCut(self.kind, self.name, not self.restores)

    @property
    def verb(self) -> str:
        """What it does, in a word or two."""
        if self.kind is PartKind.TOOL:
            return "in full" if self.restores else "on demand"
        return "back on" if self.restores else "cut"


@dataclass(frozen=True)
class Use:
    """How often a tool or skill was called, and when last."""

    calls: int = 0
    last_used: float | None = None

    def __add__(self, other: "Use") -> "Use":
        return Use(self.calls + other.calls, max(self.last_used or 0, other.last_used or 0) or None)


@dataclass(frozen=True)
class Usage:
    """Calls by tool and by skill, over the days up to the newest message."""

    days: int
    conversations: int
    tools: Mapping[str, Use]
    skills: Mapping[str, Use]


@dataclass(frozen=True)
class Part:
    """A piece of a request, with its size. A part with children is exactly their sum. None means unknown."""

    kind: PartKind
    name: str
    text: str = ""
    """Not masked. Empty in a part with children."""
    chars: int | None = None
    tokens: Tokens | None = None
    use: Use | None = None
    children: tuple["Part", ...] = ()
    note: str = ""
    row_id: int | None = None
    title: str = ""
    """Shown in place of the name."""
    catalogue_entry: str | None = None
    """Set for a deferred tool: what tool_search's description says of it, which is all that it costs."""

    @property
    def size(self) -> int:
        """Its tokens, or 0 if unknown, for ordering and drawing."""
        return self.tokens.value if self.tokens else 0

    @property
    def label(self) -> str:
        return self.title or (ABOUT[Bucket(self.name)].label if self.kind is PartKind.BUCKET else self.name)

    @property
    def cut(self) -> PromptCut:
        return PromptCut(self.kind, self.name)

    @property
    def is_deferred(self) -> bool:
        """Whether it is a tool behind tool search, or a group that has no others."""
        return all(part.is_deferred for part in self.children) if self.children else self.catalogue_entry is not None

    @property
    def whole_text(self) -> str:
        return "".join(part.text for part in self.walk())

    def walk(self) -> Iterator["Part"]:
        yield self
        for child in self.children:
            yield from child.walk()


def total_of(figures: Sequence[Tokens | None]) -> Tokens | None:
    """The sum of those that are known. One estimate makes it an estimate."""
    known = [figure for figure in figures if figure]
    exact = all(figure.basis is not Basis.ESTIMATED or not figure.value for figure in known)
    return Tokens(sum(f.value for f in known), Basis.COUNTED if exact else Basis.ESTIMATED) if known else None


@dataclass(frozen=True)
class Reported:
    """The provider's figures for the newest request."""

    tokens: int
    cached_tokens: int | None
    tokens_since: int
    """What the conversation has gained since that request."""


@dataclass(frozen=True)
class Offer:
    """A cut that can be made, and what it saves alone."""

    cut: PromptCut
    saved: Tokens
    use: Use | None
    loses: str
    needed_by: tuple[str, ...] = ()
    recommended: bool = False
    tools: tuple[str, ...] = ()
    """Every tool that leaves, deferred ones included."""


@dataclass(frozen=True)
class Switch:
    """A change that takes nothing from the agent: a tool loaded on demand, or something brought back."""

    cut: PromptCut
    about: str = ""
    saved: Tokens | None = None
    """Unknown for what is not sent now, until Hermes has built a request with it."""


@dataclass(frozen=True)
class Breakdown:
    """One request divided into buckets, with the cuts on offer."""

    platform: str
    buckets: Mapping[Bucket, Part]
    session: Session | None = None
    """None for a conversation that has not begun."""
    window_tokens: int | None = None
    system_source: str | None = None
    schema_source: str | None = None
    first_request_tokens: int | None = None
    reported: Reported | None = None
    usage: Usage | None = None
    offers: tuple[Offer, ...] = ()
    """The best first."""
    switches: tuple[Switch, ...] = ()
    switched_off: frozenset[PromptCut] = frozenset()
    """Parts of this conversation that config.yaml has since cut."""
    not_sent: tuple[str, ...] = ()
    """Toolsets that are enabled and send nothing."""
    reference_tokens: int = 0
    notes: tuple[str, ...] = ()
    problems: Mapping[str, str] = field(default_factory=dict)
    """From a source that failed to the reason."""

    @property
    def total(self) -> Tokens | None:
        return total_of([part.tokens for part in self.buckets.values()])

    @property
    def fixed(self) -> Tokens | None:
        """What every call carries before a word is said. Unknown without the tools, which are most of it."""
        figures = [part.tokens for bucket, part in self.buckets.items() if bucket is not Bucket.CONVERSATION]
        return total_of(figures) if self.buckets[Bucket.TOOLS].tokens else None

    @property
    def unexplained_tokens(self) -> int | None:
        if self.reported is None or self.total is None:
            return None
        return self.reported.tokens + self.reported.tokens_since - self.total.value

    def share(self, part: Part) -> float | None:
        return part.size / self.window_tokens if part.tokens and self.window_tokens else None

    def parts(self, *kinds: PartKind) -> list[Part]:
        return [part for top in self.buckets.values() for part in top.walk() if not kinds or part.kind in kinds]

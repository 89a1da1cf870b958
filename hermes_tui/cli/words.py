"""`history words`, `keep` and `unkeep`: what the user said, and making it last."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..engine.display import one_line, plural, when
from ..engine.errors import RefusedError
from ..engine.secrets.masking import shown
from ..workbench.context import Workbench
from . import output
from .options import apply_option, limit_option, reports_stored_text, session_option

if TYPE_CHECKING:
    from ..engine.conversation.model import Conversation
    from ..workbench.history.keeping import Saying
    from ..workbench.history.words import ListedWords


@click.command()
@session_option
@click.option("--all", "everywhere", is_flag=True, help="Of every conversation, what no memory holds.")
@click.option("--rules", is_flag=True, help="Only the messages that look like rules.")
@click.option("--ask", is_flag=True, help="Say where your words would go to have your model name the rules.")
@click.option("--send", is_flag=True, help="With --ask, send them.")
@limit_option
@reports_stored_text
def words(
    workbench: Workbench, /, session: str | None, limit: int | None, as_json: bool, reveal: bool, **flags: bool
) -> None:
    """List what you typed, and where each message stands now."""
    from ..workbench.history.words import unsaved_words, words_of
    from ..workbench.roster import chosen_conversation

    if flags["everywhere"] and (session or flags["ask"]):
        raise click.UsageError("--all goes with neither --session nor --ask.")
    if flags["send"] and not flags["ask"]:
        raise click.UsageError("--send needs --ask.")
    if flags["everywhere"]:
        newest_first = chain.from_iterable(map(reversed, unsaved_words(workbench)))
    else:
        conversation = chosen_conversation(workbench, session)
        if flags["ask"]:
            _ask(workbench, conversation, flags["send"])
        newest_first = chain(reversed(words_of(workbench, conversation)))
    wanted = (each for each in newest_first if each.is_likely_rule or each.kept or each.named or not flags["rules"])
    listed = [*islice(wanted, limit)][::-1]
    if flags["everywhere"]:
        listed.sort(key=lambda each: each.words.time or 0)
    if as_json:
        output.print_json({"words": [_as_json(each, reveal) for each in listed]})
    else:
        _print(listed, workbench.now(), reveal, flags["everywhere"])


def _ask(workbench: Workbench, conversation: "Conversation", send: bool) -> None:
    from ..workbench.history.words import review_words
    from ..workbench.own_model import find_destination

    destination = find_destination(workbench)
    output.notice(destination.notice("Your words and the summary") + ("" if send else " Add --send to go ahead."))
    if send:
        output.notice(review_words(workbench, conversation, destination).sentence)


def _as_json(listed: "ListedWords", reveal: bool) -> dict[str, object]:
    said = listed.words
    return {
        **{key: getattr(said, key) for key in ("session_id", "row_id", "time")},
        "text": shown(said.text, reveal),
        "place": said.place,
        "likely_rule": listed.is_likely_rule,
        "kept": bool(listed.kept),
        "title": listed.title,
        "rules": [shown(rule, reveal) for rule in said.rules],
        "saved_in_memory": listed.saved,
        "named_by_model": [{"text": shown(text, reveal), "status": status} for text, status in listed.named],
    }


def _print(listed: Sequence["ListedWords"], now: float, reveal: bool, with_titles: bool) -> None:
    from ..workbench.history.words import tally

    if not listed:
        output.line("No words of yours fit that.")
        return
    rows = [
        (
            *(each.words.row_id, when(each.words.time, now), *[one_line(each.title, 24)] * with_titles),
            *(each.words.place, each.mark, one_line(shown(each.words.text, reveal), 300)),
        )
        for each in listed
    ]
    output.table(("row", "when", *["conversation"] * with_titles, "now", "", "you said"), rows, right=("row",))
    output.line(" · ".join(tally(listed)), dim=True)


@click.command()
@click.argument("row", type=int)
@click.argument("text", required=False)
@click.option(
    "--in",
    "place",
    type=click.Choice(["conversation", "memory", "rules"]),
    default="conversation",
    help="Where: this conversation, MEMORY.md, or the project's rules file. The last two need --apply.",
)
@click.option("--folder", type=click.Path(path_type=Path), help="The project, if not the conversation's own folder.")
@apply_option
@reports_stored_text
def keep(workbench: Workbench, /, row: int, text: str | None, place: str, folder: Path | None, **flags: bool) -> None:
    """Keep what you said in ROW, or its part TEXT, as an instruction."""
    from ..workbench.history.keeping import find_saying

    saying, reveal = find_saying(workbench, row, text), flags["reveal"]
    if place == "conversation":
        told, more = _keep_in_conversation(workbench, saying, reveal)
    elif place == "memory":
        told, more = _keep_in_memory(workbench, saying, flags["apply"], reveal)
    else:
        told, more = _keep_in_rules(workbench, saying, folder, flags["apply"], reveal)
    if flags["as_json"]:
        about = {"session_id": saying.conversation.sessions[-1].id, "row_id": saying.row_id, "in": place}
        written = place == "conversation" or flags["apply"]
        output.print_json(about | {"text": saying.words.shown(reveal), "kept": written, "message": told} | more)
        return
    output.line(told)
    for value in more.values():
        if isinstance(value, str):
            output.verbatim(value)


def _keep_in_conversation(workbench: Workbench, saying: "Saying", reveal: bool) -> tuple[str, dict[str, object]]:
    from ..engine.words.loss import reminder
    from ..workbench.history import keeping

    keeping.keep(workbench, saying)
    if reason := keeping.why_not_delivered(workbench):
        told = f"Kept. {reason}, so paste this into the conversation, or run `hermes-tui plugin install`:"
        return told, {"delivered": False, "reminder": reminder([saying.words]).outgoing(reveal)}
    return keeping.DELIVERY, {"delivered": True, "reminder": None}


def _keep_in_memory(workbench: Workbench, saying: "Saying", apply: bool, reveal: bool) -> tuple[str, dict[str, object]]:
    from ..engine.memory.format import Target
    from ..workbench.memory.actions import pin_entry

    told = "Nothing was written. Add --apply to write it."
    if apply:
        told = pin_entry(workbench, Target.MEMORY, saying.words.outgoing(reveal))
    return told, {"diff": f"+++ {Target.MEMORY.file_name}\n+{saying.words.shown(reveal)}"}


def _keep_in_rules(
    workbench: Workbench, saying: "Saying", folder: Path | None, apply: bool, reveal: bool
) -> tuple[str, dict[str, object]]:
    from ..workbench.history.keeping import RULES_FILE_DELIVERY
    from ..workbench.rules_file import plan_append, rules_file_for, write_append

    if (folder := folder or saying.folder) is None:
        raise RefusedError("Hermes recorded no folder for this conversation.", "Name the project with --folder.")
    append, told = plan_append(rules_file_for(folder), saying.words), "Nothing was written. Add --apply to write it."
    if apply:
        told = RULES_FILE_DELIVERY if write_append(workbench, append, "keep") else "It was already there."
    return " ".join([told, *append.warnings]), {"diff": append.diff(reveal)}


@click.command()
@click.argument("row", type=int)
@reports_stored_text
def unkeep(workbench: Workbench, row: int, as_json: bool, reveal: bool) -> None:
    """Take back what was kept of ROW for its conversation."""
    from ..workbench.history import keeping

    saying = keeping.find_saying(workbench, row)
    texts = keeping.unkeep(workbench, saying)
    if as_json:
        output.print_json({"row_id": saying.row_id, "unkept": [shown(text, reveal) for text in texts]})
    else:
        output.line(f"Took back {plural(len(texts), 'instruction')}." if texts else "Nothing of it was kept.")

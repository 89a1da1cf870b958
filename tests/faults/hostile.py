"""A home in which every stored text is hostile, and the commands that read it."""

import json
import sqlite3
from contextlib import closing

from hermes_tui.demo.home import interrupt
from hermes_tui.engine.pruning.arrival import original_id
from hermes_tui.ledger.database import Ledger
from hermes_tui.ledger.savings import Saving, add_saving
from tests.support.builders import HomeBuilder

SECRET = "sk-ant-api03-" + "Zq7Rk2Lw9Xv4Tn6Bm1Yc8Hd3Jf5Gs0Pa" * 2
SECRET_PART = "Lw9Xv4Tn6B"
NAME = "[/b][red <img src=x> \x1b]0;t\x07\x1b[2J\x9b 漢字👩‍👩‍👧 \u202eשלום\x00 {0}%s'"
NASTY = f"{NAME} {SECRET} "
SURROGATE = "\ud83d"
DRIVES_A_TERMINAL = "\x1b\x07\x9b\x00\u202e"


def hostile_home(folder, schema=31, huge=0):
    home = HomeBuilder(folder, schema)
    home.config(
        {
            "model": {"default": NAME, "provider": NAME, "context_length": 128_000, "api_key": SECRET},
            "compression": {"threshold": NASTY, NASTY: 1},
            "context": {"engine": NAME},
            "auxiliary": {"compression": {"model": NAME, "base_url": f"http://127.0.0.1:9/?key={SECRET}"}},
            "agent": {"disabled_toolsets": [NAME]},
        }
    )
    home.memory(NASTY, f"{NASTY} again", "Deploys go through staging.", "Deploys go through staging!")
    home.memory(f"Likes {NASTY}", name="USER.md").file("SOUL.md", NASTY)
    home.file("skills/a/[b]/SKILL.md", f"---\nname: {json.dumps(NAME)}\ndescription: '[/x]'\n---\n{NASTY}")
    home.file("skills/.usage.json", json.dumps({NAME: {"use_count": NASTY, "last_used_at": 1e99}}))
    home.file("cron/jobs.json", json.dumps({"jobs": [{"name": NASTY, "skills": [NASTY]}]}))
    payload = {"target": "memory", "operations": [{"action": "add", "content": NASTY + SURROGATE}]}
    home.file("pending/memory/p1.json", json.dumps({"id": "p1", "summary": NASTY, "payload": payload}))
    home.file("batch.json", json.dumps(payload))
    home.file("results.jsonl", json.dumps({"tool": "terminal", "args": {}, "result": "[/b]\x1b" + SURROGATE}))
    with home.transaction():
        _converse(home, huge)
    with (folder / "logs/agent.log").open("ab") as log:
        log.write(b"\xff\xfe\x00 broken\n9999-99-99 99:99:99,999 INFO x: y\n")
    return home


def _converse(home, huge):
    tool = {"type": "function", "function": {"name": NAME, "description": NASTY, "parameters": {}}}
    prompt = f"{NASTY}\n\n<available_skills>\n  {NAME}:\n    - {NAME}: {NASTY}\n</available_skills>\n"
    for rotate in (True, False):
        chat = home.chat(f"{rotate} {NASTY}", model=NAME, cwd=NAME, system_prompt=prompt, tools=[tool])
        chat.turn("Hello", NASTY).filler(1).turn(f"Never use {NASTY} in /srv/[b]/x.csv.", NASTY)
        chat.user([{"type": "text", "text": f"Always say {SURROGATE}."}]).tool(NAME, NASTY, path=NASTY)
        chat.terminal(NASTY, f"Error: {NASTY}{SURROGATE}", 1).tool("memory", action="add", content=NASTY)
        chat.assistant(NASTY * (1 + huge // len(NASTY))).filler(1).compact(f"## Goal\n{NASTY}", rotate=rotate)
        chat.filler(2).compact("", failure=NASTY).turn(f"Do not touch {NASTY}", NASTY, tokens=100_000)
        chat.user(NASTY * (1 + huge // len(NASTY))).terminal(NASTY, f"{NASTY}\n" * 200, 1)
        interrupt(chat, {"prompt": [NASTY], "completed": [NASTY], "pending": [NASTY + SURROGATE], "calls": []})
        with Ledger(home.path).writing() as db:
            names = (chat.id, chat.live[-3].tool_call_id or "", original_id(NASTY))
            add_saving(db, Saving(*names, chat.time, NAME, NAME, "[/b]\x1b", "arrival", {"[/b]": 9}, 3, chat.time))
    home.sql("UPDATE messages SET content = CAST(CAST(content AS BLOB) || x'ffeda0bd' AS TEXT) WHERE id % 7 = 0")


WRONG_VALUES = ("text", b"\xff\x00", -1, 9e999, 1e300, 2**63 - 1, "[]", '{"a": [null]}', "[" * 5000, "", None)


def scramble(database, random, share=0.15):
    """Put values of the wrong type in a share of all cells, as far as the constraints allow."""
    with closing(sqlite3.connect(database)) as db, db:
        tables = db.execute(
            "SELECT name FROM pragma_table_list WHERE type = 'table' AND NOT wr AND name NOT LIKE 'sqlite%'"
        )
        for (table,) in sorted(tables):
            for (column,) in db.execute("SELECT name FROM pragma_table_info(?) WHERE NOT pk", [table]).fetchall():
                for (row,) in db.execute(f"SELECT rowid FROM {table}").fetchall():
                    if random.random() < share:
                        change = f'UPDATE OR IGNORE {table} SET "{column}" = ? WHERE rowid = ?'
                        db.execute(change, [random.choice(WRONG_VALUES), row])


READS = (
    "monitor --once",
    "monitor --line",
    "history",
    "history show {compaction}",
    "history export {compaction}",
    "history search Never",
    "history list",
    "history context",
    "history context --request 2",
    "history words",
    "history words --all",
    "history plan",
    "handoff",
    "memory show",
    "memory log",
    "memory lost",
    "memory pending",
    "memory check {home}/batch.json",
    "memory repair",
    "memory mnemosyne list",
    "prompt --all",
    "prompt text identity",
    "prompt cut --recommended",
    "doctor",
    "store",
    "plugin status",
    "prune {home}/results.jsonl",
    "cost --days 9999 --top 3",
    "cost --days 9999 --by cause --row results",
    "tune --days 9999",
    "savings",
    "savings --replay --all",
    "checkpoint list",
    "checkpoint show",
    "checkpoint resume",
    "checkpoint check",
)
WRITES = (
    "history keep 7",
    "history keep 7 --in memory --apply",
    "history keep 7 --in rules --folder {home} --apply",
    "history unkeep 7",
    "memory apply {home}/batch.json",
    "memory repair --apply",
    "memory reject p1",
    "memory undo",
    "tune --days 9999 --apply",
    "tune undo",
    "prompt cut --recommended --apply",
    "prompt undo",
    "doctor fix --apply",
    "doctor undo",
    "plugin install --replace-engine",
    "plugin uninstall",
)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def last_used(folder):
    with closing(sqlite3.connect(f"file:{folder / 'state.db'}?mode=ro", uri=True)) as db:
        return db.execute("SELECT max(timestamp) FROM messages").fetchone()[0]

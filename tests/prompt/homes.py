"""An invented prompt in Hermes' shape, and a home that stores it."""

from tests.support.builders import HomeBuilder

RULE = "═" * 46


def store_block(title, text):
    return f"{RULE}\n{title} [5% — {len(text):,}/2,200 chars]\n{RULE}\n{text}"


INDEX = "  work:\n    - sql-review: Check a query plan.\n    - trip-planner: Plan a trip, with trains first.\n"
BLOCKS = {
    "identity": "You are Quill.\n\n# Manner\nBe brief.",
    "guidance": "You run on Hermes Agent, they say.\n\n# Finishing the job\nFinish it.\n\nThen say so.",
    "skills": f"## Skills (mandatory)\nLook.\n\n<available_skills>\n{INDEX}</available_skills>\n\nOnly proceed so.",
    "environment": "Host: Linux (6.1)\nUser home directory: /home/dev\n\nActive Hermes profile: default.",
    "rules": "# Project Context\n\nFollow these:\n\n## AGENTS.md\n\n# shop\n\nRun the tests.",
    "memory": store_block("MEMORY (your personal notes)", "Uses uv.\n§\nDeploys on Monday."),
    "profile": store_block("USER PROFILE (who the user is)", "Likes [b]short[/b] answers."),
    "other": "Conversation started: Monday\nModel: scripted",
}
PROMPT = "\n\n".join(BLOCKS.values())
CONFIG = """\
# my settings
model: {default: scripted, context_length: 64000}
platform_toolsets:
  cli:
    - terminal  # always
    - file
    - delegation
    - session_search
    - cronjob
    - skills
mcp_servers:
  team-wiki:
    command: wiki
"""


def tool(name, sentences):
    return {"type": "function", "function": {"name": name, "description": "It does one thing well. " * sentences}}


SIZES = {"terminal": 200, "read_file": 90, "patch": 60, "delegate_task": 250, "session_search": 180, "cronjob": 300}
TOOLS = [tool(name, size) for name, size in {**SIZES, "skill_view": 30, "mcp__team_wiki__find": 120}.items()]


def shop(folder, schema=33):
    home = HomeBuilder(folder, schema).config(CONFIG)
    chat = home.chat("Checkout", system_prompt=PROMPT, tools=TOOLS, id="20260528_202740_aaaaaa")
    chat.turn("hello", tokens=8_400)
    for number in range(12):
        chat.terminal(f"pytest -k case{number}", "passed in no time at all\n" * 10 * number)
    chat.tool("skill_view", name="sql-review").tool("cronjob", action="list").assistant("All green.", tokens=13_500)
    return home, chat

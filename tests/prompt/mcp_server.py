"""A stdio MCP server with three tools, on the standard library alone. It notes each start in the file named."""

import json
import sys
from pathlib import Path

SCHEMA = {"type": "object", "properties": {"title": {"type": "string", "description": "The page's title."}}}
TOOLS = [
    {"name": f"{verb}_page", "description": f"{verb} a page of the team's wiki. " * 12, "inputSchema": SCHEMA}
    for verb in ("find", "read", "write")
]

for log in sys.argv[1:]:
    with Path(log).open("a") as starts:
        print("started", file=starts)

for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = {"tools": TOOLS} if request["method"] == "tools/list" else {}
        if request["method"] == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "wiki", "version": "1"}}
            result = {"protocolVersion": request["params"]["protocolVersion"], **about}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)

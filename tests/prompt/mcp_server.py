"""A stdio MCP server with three tools, on the standard library alone."""

import json
import sys

SCHEMA = {"type": "object", "properties": {"title": {"type": "string", "description": "The page's title."}}}
TOOLS = [
    {"name": f"{verb}_page", "description": f"{verb} a page of the team's wiki. " * 12, "inputSchema": SCHEMA}
    for verb in ("find", "read", "write")
]

for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = {"tools": TOOLS} if request["method"] == "tools/list" else {}
        if request["method"] == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "wiki", "version": "1"}}
            result = {"protocolVersion": request["params"]["protocolVersion"], **about}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)

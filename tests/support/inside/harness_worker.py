"""Runs on Hermes' interpreter: takes one function call a line on stdin, and answers one line of JSON each."""

import json
import os
import sys
import traceback


def serve():
    # Hermes prints, and its tools start programs that read stdin, so the protocol moves to private descriptors.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for line in requests:
        request, namespace = json.loads(line), {"__name__": "harness_call"}
        try:
            exec(request["source"], namespace)
            result = namespace[request["name"]](*request["args"], **request["kwargs"])
            reply = json.dumps({"result": result}, default=str)
        except (Exception, SystemExit):
            reply = json.dumps({"error": traceback.format_exc()})
        # Hermes writes its log on another thread, and tests read it as soon as they have the reply.
        if logs := sys.modules.get("hermes_logging"):
            logs.flush_log_queue()
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    serve()

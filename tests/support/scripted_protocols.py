"""A scripted reply as each protocol puts it: the response's text and content type.

The reply is a chat message. With `"cut_off": True` it ends as if it had run out of tokens.
"""

import json


def _json(value):
    return json.dumps(value), "application/json"


def _named_events(events):
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return text, "text/event-stream"


def _written(message):
    return len(json.dumps(message)) // 4


def _calls(message):
    return [
        (each["id"], each["function"]["name"], each["function"]["arguments"]) for each in message.get("tool_calls", [])
    ]


def chat_completions(request, message):
    usage = {
        "prompt_tokens": request.prompt_tokens,
        "completion_tokens": _written(message),
        "total_tokens": request.prompt_tokens + _written(message),
        "prompt_tokens_details": {"cached_tokens": request.cached_tokens},
    }
    head = {"id": "reply", "created": 0, "model": request.body["model"]}
    finish = "length" if message.get("cut_off") else "tool_calls" if message.get("tool_calls") else "stop"
    if not request.body.get("stream"):
        choices = [{"index": 0, "message": message, "finish_reason": finish}]
        return _json({**head, "object": "chat.completion", "choices": choices, "usage": usage})
    calls = [{**each, "index": index} for index, each in enumerate(message.get("tool_calls", []))]
    chunks = [
        {"choices": [{"index": 0, "delta": {**message, "tool_calls": calls or None}, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
        {"choices": [], "usage": usage},
    ]
    events = [json.dumps({**head, "object": "chat.completion.chunk", **chunk}) for chunk in chunks]
    return "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]), "text/event-stream"


def anthropic_messages(request, message):
    text = message.get("content")
    # Each block as it ends up, as it opens, and as the delta that fills it.
    blocks = [({"type": "text", "text": text}, {"text": ""}, {"type": "text_delta", "text": text})] if text else []
    for call_id, name, arguments in _calls(message):
        block = {"type": "tool_use", "id": call_id, "name": name, "input": json.loads(arguments)}
        blocks.append((block, {"input": {}}, {"type": "input_json_delta", "partial_json": arguments}))
    stop = "max_tokens" if message.get("cut_off") else "tool_use" if _calls(message) else "end_turn"
    usage = {
        "input_tokens": request.prompt_tokens - request.cached_tokens,
        "cache_read_input_tokens": request.cached_tokens,
        "output_tokens": _written(message),
    }
    head = {"id": "reply", "type": "message", "role": "assistant", "model": request.body["model"], "usage": usage}
    if not request.body.get("stream"):
        return _json({**head, "content": [block for block, *_ in blocks], "stop_reason": stop})
    events = [{"type": "message_start", "message": {**head, "content": []}}]
    for index, (block, empty, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    closing = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": _written(message)}}
    return _named_events([*events, closing, {"type": "message_stop"}])


def codex_responses(request, message):
    text = message.get("content")
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    items = [{**said, "status": "completed"}] if text else []
    for call_id, name, arguments in _calls(message):
        call = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id, "name": name}
        items.append({**call, "arguments": arguments, "status": "completed"})
    usage = {
        "input_tokens": request.prompt_tokens,
        "input_tokens_details": {"cached_tokens": request.cached_tokens},
        "output_tokens": _written(message),
        "total_tokens": request.prompt_tokens + _written(message),
    }
    status = "incomplete" if message.get("cut_off") else "completed"
    response = {"id": "reply", "object": "response", "model": request.body["model"], "output": items}
    response |= {"status": status, "usage": usage}
    if not request.body.get("stream"):
        return _json(response)
    events = [{"type": "response.output_text.delta", "delta": text}] if text else []
    events += [{"type": "response.output_item.done", "output_index": at, "item": item} for at, item in enumerate(items)]
    return _named_events([*events, {"type": f"response.{status}", "response": response}])


ENDPOINTS = {"/chat/completions": chat_completions, "/messages": anthropic_messages, "/responses": codex_responses}

"""Log lines as Hermes writes them."""

from datetime import UTC, datetime

T0 = datetime(2026, 3, 2, 14, 0, tzinfo=UTC).timestamp()


def record(message, at=0.0, tag="s1", level="INFO", start=T0):
    moment = datetime.fromtimestamp(start + at, UTC)
    session = f" [{tag}]" if tag else ""
    return f"{moment:%Y-%m-%d %H:%M:%S},{moment.microsecond // 1000:03} {level}{session} agent.loop: {message}\n"


def turn(text="hello", session="s1", history=0):
    return f"conversation turn: session={session} model=m provider=p platform=cli history={history} msg={text!r}"


def request(number, size, cached=None, seconds=1.0):
    cache = f" cache={cached}/{size} (1%)" if cached else ""
    return f"API call #{number}: model=m provider=p in={size} out=20 total={size + 20} latency={seconds:.1f}s{cache}"


def ended(session="s1", limit=90):
    return f"Turn ended: reason=text_response(finish_reason=stop) model=m api_calls=2/{limit} session={session}"


def started(session="s1", tokens=56365):
    return f"context compression started: session={session} messages=53 tokens=~{tokens:,} model=m focus=None"


def done(session="s1", tokens=25600):
    return (
        f"context compression done: session={session} messages=53->17 rough_tokens=~{tokens:,} awaiting_real_usage=true"
    )


REVIEW = "Review the conversation above and consider saving to memory if appropriate.  Foc..."

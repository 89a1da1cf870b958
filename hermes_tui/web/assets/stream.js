// The server's events, shared between tabs.
//
// A browser opens at most six connections to one server, so a stream for each tab would hang the seventh.
// The tab that holds a lock reads the stream, and passes it on. When it closes, the next takes over.

const RETRY_S = [1, 2, 4, 8, 15, 30];
const PATIENCE_MS = 3000;
const NAME = `hermes-tui ${location.pathname}`;

// Calls `show(name, state)` with "live", "savings" and "link". Gives a function that tries the server again.
// The link is "open", "retrying", "full", or one of two that are not retried: "stopped" and "replaced".
export function follow(show) {
  const tabs = new BroadcastChannel(NAME);
  const latest = {};
  let [leading, failures, stream, timer, waiting, unanswered, release] = [false, 0];

  function hear(name, state) {
    show(name, (latest[name] = state));
    if (leading) tabs.postMessage({ [name]: state });
  }

  function disconnect() {
    clearTimeout(timer);
    stream?.close();
    stream = null;
  }

  function connect() {
    disconnect();
    const own = (stream = new EventSource("events"));
    for (const name of ["live", "savings"]) own.addEventListener(name, ({ data }) => hear(name, JSON.parse(data)));
    own.onopen = () => {
      failures = 0;
      hear("link", "open");
    };
    own.onerror = async () => {
      // An EventSource does not tell why. It stays CONNECTING after a broken connection, and closes on a refusal.
      const refused = own.readyState === EventSource.CLOSED;
      own.close();
      const reply = refused && (await fetch("icon.svg", { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null));
      if (own !== stream) return;
      if (reply && !reply.ok) return hear("link", "replaced");
      const pause = reply ? RETRY_S[1] : RETRY_S[failures++];
      hear("link", reply ? "full" : pause ? "retrying" : "stopped");
      if (pause) timer = setTimeout(connect, 1000 * pause);
    };
  }

  function lead() {
    leading = true;
    connect();
    return new Promise((resolve) => (release = resolve));
  }

  function resign() {
    leading = false;
    disconnect();
    clearTimeout(unanswered);
    release?.();
    waiting?.abort();
    waiting = null;
  }

  function queue(steal = false) {
    resign();
    if (!navigator.locks) return lead();
    const own = (waiting = new AbortController());
    navigator.locks.request(NAME, steal ? { steal } : { signal: own.signal }, lead).catch((error) => {
      if (own !== waiting) return;
      if (error.name === "AbortError") queue();
      else lead(); // Locks are refused where site data is blocked.
    });
  }

  function answer() {
    tabs.postMessage(latest);
    if (["retrying", "stopped"].includes(latest.link)) connect();
  }

  // Not every browser tells a tab that it is being put to sleep, so one that does not answer loses its lock.
  function ask() {
    if (leading) return answer();
    tabs.postMessage("ask");
    clearTimeout(unanswered);
    unanswered = setTimeout(() => leading || queue(true), PATIENCE_MS);
  }

  tabs.onmessage = ({ data }) => {
    if (data === "ask") return leading && answer();
    clearTimeout(unanswered);
    if (!leading) for (const [name, state] of Object.entries(data)) hear(name, state);
  };
  document.addEventListener("visibilitychange", () => document.hidden || ask());
  setInterval(() => leading || document.hidden || ask(), 10 * PATIENCE_MS);
  document.addEventListener("freeze", resign);
  document.addEventListener("resume", () => queue());
  queue();
  ask();
  return ask;
}

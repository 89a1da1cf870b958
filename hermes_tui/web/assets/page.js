// Stored text only ever becomes textContent.

const RETRY_MS = 3000;
const part = (id) => document.getElementById(id);
const whole = (number) => number.toLocaleString("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const brief = (number) => short.format(number).replace("K", "k");
const percent = (amount, total) => `${Math.min(100, (100 * amount) / (total || 1))}%`;

function make(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function row(children, kind = "") {
  const item = make("li");
  item.dataset.kind = kind;
  item.append(...children);
  return item;
}

function write(texts) {
  for (const [id, text] of Object.entries(texts)) {
    if (part(id).textContent !== (text ?? "")) part(id).textContent = text;
  }
}

// Unchanged rows are left alone, so that a selection survives.
function fill(id, children) {
  const old = part(id).children;
  if (old.length !== children.length || children.some((child, index) => !child.isEqualNode(old[index]))) {
    part(id).replaceChildren(...children);
  }
}

function columns(id, values, label) {
  const top = Math.max(...values);
  fill(id, values.map((value, index) => {
    const column = make("i", "", value ? "" : "none");
    column.style.height = percent(value, top);
    column.title = label(value, index);
    return column;
  }));
}

function ago(time) {
  const seconds = Date.now() / 1000 - time;
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= size) ?? [];
  return unit ? `${Math.floor(seconds / size)}${unit} ago` : "just now";
}

function showConnection(state, words = state) {
  part("connection").dataset.state = state;
  write({ connection: words });
}

function showGauge(live) {
  const { gauge, context_tokens: size, window_tokens: limit, trigger_tokens: trigger } = live;
  const measurable = size !== null && limit !== null;
  write({
    size: gauge.figure,
    window: `of ${limit ? whole(limit) : "an unknown window"}${live.context_basis ? ` (${live.context_basis})` : ""}`,
    percent: measurable ? `${Math.round((100 * size) / limit)}%` : "",
    doing: gauge.doing,
    forecast: gauge.forecast,
  });
  Object.assign(part("meter"), { hidden: !measurable, ariaValueNow: size, ariaValueMax: limit });
  part("used").style.width = percent(size, limit);
  part("fixed").style.width = percent(Math.min(gauge.fixed_tokens, size), limit);
  part("trigger").style.left = percent(trigger, limit);
  part("trigger").hidden = !trigger;
  columns("requests", gauge.requests, (tokens) => `A request of ${whole(tokens)} tokens`);
  const facts = {
    "Prompt and tools": gauge.fixed_tokens && `~${brief(gauge.fixed_tokens)}`,
    "Cached": gauge.cache,
    "Compactions": live.compactions,
    "Cost": gauge.cost,
  };
  fill("facts", Object.entries(facts).map(([name, value]) => {
    const fact = make("div");
    fact.append(make("dt", name), make("dd", value ?? "unknown"));
    return fact;
  }));
}

function showLive(live) {
  const { gauge } = live;
  showConnection(live.idle ? "idle" : "live");
  document.title = gauge ? `${gauge.figure} · hermes-tui` : "hermes-tui";
  write({ profile: `profile ${live.profile}`, title: gauge?.title ?? "No conversation yet", about: gauge?.about });
  part("gauge").hidden = !gauge;
  if (gauge) showGauge(live);
  fill("alerts", live.alerts.map((alert) => row([make("b", alert.message), make("bdi", alert.detail)])));
  fill("events", live.events.map((event) => row(
    [make("span", event.clock, "muted"), make("b", event.label), make("span", event.text), make("span", event.tokens, "muted")],
    event.failed ? "failed" : event.kind,
  )));
  showConversations(live);
}

function showConversations(live) {
  fill("conversations", live.conversations.map((each) => row(
    [make("b", each.title), make("span", `${each.platform} · ${ago(each.last_active)}`, "muted")],
    each.session_id === live.session_id ? "shown" : "",
  )));
}

function showSavings(savings) {
  const { days, strategies } = savings;
  write({
    source: savings.source === "replay" ? "a replay of your history" : "checked against real requests",
    claim: savings.claim,
    saved: `~${whole(savings.saved_tokens)}`,
    share: savings.share === null ? "tokens" : `tokens, ${Math.round(100 * savings.share)}% of tool output`,
  });
  fill("strategies", strategies.map(({ label, about, tokens }) => {
    const bar = make("i");
    bar.style.width = percent(tokens, strategies[0].tokens);
    return row([make("span", label), make("span", about, "muted"), make("b", `~${brief(tokens)}`), bar]);
  }));
  columns("days", days.map((day) => day.tokens), (tokens, index) => `${days[index].day}: ~${whole(tokens)} tokens`);
  fill("span", [make("span", days[0].day), make("span", days.at(-1).day)]);
  fill("notes", savings.notes.map((note) => make("li", note)));
}

let lastLive = null;

function connect() {
  const stream = new EventSource("events");
  const follow = (name, show) => stream.addEventListener(name, (event) => {
    const state = JSON.parse(event.data);
    fill(`${name}-problems`, state.problems.map((problem) => make("li", problem)));
    // A source that has never been read has only its problems to show.
    if (Object.keys(state).length > 1) show(state);
  });
  follow("live", (live) => showLive((lastLive = live)));
  follow("savings", showSavings);
  stream.onerror = () => {
    stream.close();
    showConnection("lost", "not connected, retrying");
    setTimeout(connect, RETRY_MS);
  };
}

part("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
};
setInterval(() => lastLive && showConversations(lastLive), 30_000);
connect();

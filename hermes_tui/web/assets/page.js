// Draws the page from the latest state.

import { Chart, brief } from "./chart.js";
import { fill, make, part, percent, prose, write } from "./dom.js";
import { follow } from "./stream.js";

const OPEN_ALERTS = 2;
const state = { live: null, savings: null, link: null };
const messages = new Map();
const requestChart = new Chart(part("requests"));
const dayChart = new Chart(part("days"));

const whole = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const saved = (tokens) => (tokens ? `~${whole(tokens)}` : "0");
const facts = (named) => Object.entries(named).filter(([, value]) => value !== undefined)
  .map(([name, value]) => make("div", [make("dt", name), make("dd", value ?? "unknown")]));

function dayName(day, withYear = false) {
  const date = new Date(`${day}T12:00`);
  return isNaN(date) ? day : `${date.getDate()} ${date.toLocaleString("en", { month: "short" })}${withYear ? ` ${date.getFullYear()}` : ""}`;
}

function ago(time) {
  const seconds = Date.now() / 1000 - time;
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "m"]].find(([size]) => seconds >= size) ?? [];
  return unit ? `${Math.floor(seconds / size)}${unit} ago` : "just now";
}

function showLink() {
  const { link, live } = state;
  const serve = live?.command ?? "hermes-tui serve";
  const lost = link && link !== "open";
  const word = lost ? "not connected" : !live || !link ? "connecting" : live.failed ? "stalled" : live.idle ? "idle" : "live";
  const newAddress = `Each start has a new address. \`${serve} --status --open\` opens the one that is running, and \`${serve} --open\` starts one.`;
  const [heading, advice] = {
    retrying: ["The server is not answering. Trying again for a minute.", newAddress],
    stopped: ["The server has stopped.", newAddress],
    replaced: ["The server has restarted, and this address has expired.", newAddress],
    full: ["Too many browsers are following this page.", "Close it in one of them, and this one will connect."],
  }[link] ?? [];
  part("connection").dataset.state = lost ? "lost" : word;
  part("lost").hidden = !lost;
  part("retry").hidden = link !== "stopped";
  write({ connection: word, "lost-heading": heading });
  fill(part("lost-advice"), [advice && prose("span", advice)]);
  document.title = [lost ? word : live?.gauge?.figure, "hermes-tui"].filter(Boolean).join(" · ");
}

// Both parts read the store and the config, and name a fault with or without its source.
function showProblems() {
  const all = [...new Set([state.live, state.savings].flatMap((each) => each?.problems ?? []))];
  fill(part("problems"), all.filter((one) => !all.some((other) => other.endsWith(`: ${one}`))).map((one) => make("li", one)));
}

function showGauge(live) {
  const { gauge, context_tokens: size, window_tokens: limit, trigger_tokens: trigger } = live;
  const measurable = size !== null && limit !== null;
  write({
    size: gauge.figure,
    window: `of ${limit ? whole(limit) : "an unknown window"}${live.context_basis ? `, ${live.context_basis}` : ""}`,
    percent: measurable ? `${Math.round((100 * size) / limit)}%` : "",
    doing: gauge.doing,
    forecast: gauge.forecast,
  });
  Object.assign(part("meter"), { hidden: !measurable, ariaValueNow: size, ariaValueMax: limit });
  part("used").style.width = percent(size, limit);
  part("fixed").style.width = percent(Math.min(gauge.fixed_tokens, size), limit);
  part("trigger").style.left = percent(trigger, limit);
  part("trigger").hidden = !trigger;
  requestChart.show(gauge.requests.map((value, index) => (
    { name: gauge.request_times[index], value, text: `${gauge.request_estimates[index] ? "~" : ""}${whole(value)}` }
  )), { mark: trigger });
  fill(part("facts"), facts({
    "Prompt and tools": gauge.fixed_tokens && `~${brief(gauge.fixed_tokens)}`,
    "Cached": gauge.cache,
    "Compactions": live.compactions,
    "Cost": gauge.cost,
  }));
}

function alertRow(alert, index) {
  const bare = (text) => text.replace(/["\s]/g, "");
  const repeated = [alert.quotes[0] ?? "", alert.quotes.join("")].some((quote) => bare(quote) === bare(alert.detail));
  const row = make("details", [
    make("summary", [make("b", alert.message)]),
    alert.detail && !repeated && make("p.detail", alert.detail),
    alert.quotes.length && make("ul.quotes", alert.quotes.map((quote) => make("li", quote))),
    alert.advice && prose("p.advice", alert.advice),
  ]);
  row.open = index < OPEN_ALERTS;
  return make("li", [row], { key: alert.id });
}

function eventRow(event, key) {
  const message = messages.get(key);
  const about = [event.label, `${event.date}, ${event.clock}`, event.tokens && `${event.tokens} tokens`, event.took && `took ${event.took}`];
  return make("li", [make("details", [
    make("summary", [make("time", event.clock), make("b", event.label), make("span.text", event.text), make("span.figure", event.tokens)]),
    make("p.about", about.filter(Boolean).join(" · ")),
    message && message !== event.text && make("pre", message),
  ])], { key, kind: event.failed ? "failed" : event.kind, row: event.row_id ?? "" });
}

function showEvents(events) {
  const [rows, keys] = [[], new Set()];
  // Oldest first, so that an event keeps its key when another comes at the same moment.
  for (const [index, event] of [...events.entries()].reverse()) {
    let key = `${event.time} ${event.kind}`;
    while (keys.has(key)) key += "+";
    keys.add(key);
    rows.unshift(eventRow(event, key));
    if (events[index - 1]?.date !== event.date) rows.unshift(make("li.date", event.date, { key: event.date }));
  }
  for (const key of messages.keys()) if (!keys.has(key)) messages.delete(key);
  fill(part("events"), rows);
}

async function openEvent({ target }) {
  const { key, row } = target.parentElement?.dataset ?? {};
  if (!target.open || !row) return;
  const text = await fetch(`messages/${row}`).then((reply) => reply.text(), () => "The whole message needs the server, which is not answering.");
  messages.set(key, text);
  showEvents(state.live.events);
}

// A conversation that a replay has not read has unknown savings, which is not the same as none.
function savingsOf({ origin_id: id }) {
  const { conversations, replayed } = state.savings ?? {};
  if (!conversations || (replayed && !replayed.includes(id))) return null;
  return conversations.find((each) => each.origin_id === id) ?? { tokens: 0, cuts: 0 };
}

function spendInWords({ cost, tokens, unpriced_tokens: unpriced }) {
  if (!cost) return `no price for its ${whole(tokens)} tokens`;
  return `${cost} for ${whole(tokens - unpriced)} tokens${unpriced ? `, and no price for ${whole(unpriced)} more` : ""}`;
}

function conversationRow(each, savedHeading) {
  const { spend, subagent_spend: subagents } = each;
  const savings = savingsOf(each);
  return make("li", [make("details", [
    make("summary", [
      make("b.text", each.title),
      make(savings?.tokens ? "span.figure.saved" : "span.figure", !savings ? "unknown" : savings.tokens ? `~${brief(savings.tokens)}` : "0"),
      make(spend?.cost ? "span.figure.cost" : "span.figure", !spend ? "unknown" : spend.cost ? spend.cost + (spend.unpriced_tokens ? "+" : "") : "no price"),
      make("span.about", [each.platform, ago(each.last_active)].filter(Boolean).join(" · ")),
    ]),
    make("dl", facts({
      "Cost": spend && spendInWords(spend),
      "Subagents": subagents ? `${spendInWords(subagents)}, besides` : undefined,
      [savedHeading]: savings ? `${saved(savings.tokens)} tokens in ${counted(savings.cuts, "cut")}` : state.savings?.replayed ? "not replayed" : null,
      "Model": each.model || null,
      "Last active": each.date,
      "Session": each.session_id,
    })),
  ])], { key: each.origin_id, kind: each.session_id === state.live.session_id ? "shown" : "" });
}

function showConversations() {
  const heading = state.savings?.source === "replay" ? "Would save" : "Saved";
  write({ "saved-heading": heading });
  fill(part("conversations"), state.live?.conversations?.map((each) => conversationRow(each, heading)) ?? []);
}

function showLive(live) {
  // A part that has never been read has only its problems.
  const { gauge, alerts = [], events = [], unreadable = ["store"] } = live;
  const [noStore, noLog] = ["store", "log"].map((source) => unreadable.includes(source));
  write({
    profile: live.profile && `profile ${live.profile}`,
    title: gauge?.title ?? (noStore ? "The store cannot be read" : "No conversation yet"),
    about: gauge?.about,
    hint: gauge ? "" : noStore ? "The reason is above. This page carries on as soon as it is mended." : "Start one with hermes, and it will appear here.",
  });
  part("gauge").hidden = !gauge;
  if (gauge) showGauge(live);
  part("attention").hidden = !alerts.length;
  fill(part("alerts"), alerts.map(alertRow));
  part("events").dataset.empty = noLog ? "The log cannot be read." : gauge ? "The log has nothing on this conversation." : noStore ? "The store cannot be read." : "None yet.";
  part("conversations").dataset.empty = noStore ? "The store cannot be read." : "None yet.";
  showEvents(events);
}

function showDays({ days, saved_tokens: total }) {
  const values = days.map((day) => day.tokens);
  const shown = values.reduce((sum, value) => sum + value, 0);
  const period = `${dayName(days[0].day)} to ${dayName(days.at(-1).day, true)}`;
  dayChart.show(
    days.map(({ day, tokens }) => ({ name: dayName(day), value: tokens, text: saved(tokens) })),
    { usual: values.lastIndexOf(Math.max(...values)) },
  );
  part("figures").hidden = !shown;
  write({ period: `${period}: ${shown === total ? "the whole total" : `${saved(shown)} of the total`}` });
  fill(part("day-figures"), facts({
    ...Object.fromEntries(days.filter((day) => day.tokens).reverse().map(({ day, tokens }) => [dayName(day), saved(tokens)])),
    "Other days": shown === total ? undefined : saved(total - shown),
  }));
}

function showSavings(savings) {
  const { strategies, share, since } = savings;
  part("savings-body").hidden = !strategies;
  if (!strategies) return write({ claim: "Savings cannot be worked out", "savings-hint": "The reason is above." });
  write({
    source: savings.source === "replay" ? "a replay of your history" : "checked against real requests",
    claim: savings.claim,
    "savings-hint": "",
    saved: saved(savings.saved_tokens),
    share: `tokens${since ? ` since ${dayName(since, true)}` : ""}${share === null ? "" : `, ${share && share < 0.005 ? "<1" : Math.round(100 * share)}% of tool output`}`,
  });
  fill(part("strategies"), strategies.map(({ label, about, tokens }) => {
    const bar = make("i");
    bar.style.width = percent(Math.max(tokens, 0), strategies[0].tokens);
    return make("li", [make("span", label), make("span.muted", about), make("b", `~${brief(tokens)}`), bar]);
  }));
  showDays(savings);
  fill(part("notes"), savings.notes.map((note) => prose("li", note)));
}

part("retry").onclick = follow((name, news) => {
  state[name] = news;
  if (name === "live") showLive(news);
  if (name === "savings") showSavings(news);
  showConversations();
  showProblems();
  showLink();
});
part("events").addEventListener("toggle", openEvent, true);
setInterval(showConversations, 30_000);

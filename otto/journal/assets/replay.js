// Everything in the data may be foreign, so it only ever becomes a text node or a tooltip.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);

const PHASES = ["PREFLIGHT", "RECONCILE", "SELECT", "GUARD", "TRIAGE", "PLAN", "EXECUTE", "GATES", "SHIP", "REPORT"];
const COLOURS = { TRIAGE: "merged", PLAN: "merged", EXECUTE: "accent", GATES: "teal", SHIP: "good" };
const LANES = ["research", "build", "release", "respond", "review"];
const FILTERS = {
  All: null,
  Prompts: ["agent.prompt", "agent.done"],
  "Tool calls": ["agent.step"],
  Gates: ["check", "problem"],
  Findings: ["finding", "disposition"],
  Approvals: ["approval"],
  Outcomes: ["ticket.done", "merged", "deployment", "goal.done", "run.ended"],
};
const ROW = 30;
const DAY = 86400;

function el(tag, className = "", ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const clock = (at) => new Date(at * 1000).toISOString().slice(11, 19);
const dateFormat = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const date = (at) => dateFormat.format(at * 1000);
const number = (value) => value.toLocaleString("en");

/** The last index below `length` that passes `test`, given that none passes after one has failed; or -1. */
function lastIndex(length, test) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(middle)) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

// The events, each with its phase and its stretch of the timeline

const runs = data.runs.map(([id, repo]) => ({ id, repo }));
const events = data.events.map(([at, run, kind, ticket, tone, words, facts, body], index) => (
  { index, at, run: runs[run], kind, ticket, tone, words, facts, body }
));
const phaseStarts = events.filter((event) => event.kind === "phase").map((event) => event.index);

events.forEach((event, index) => {
  const [before, after] = [events[index - 1], events[index + 1]];
  event.run.first ??= index;
  event.run.last = index;
  event.phase = event.kind === "phase" ? event.words : before?.run === event.run ? before.phase : PHASES[0];
  // By the root of the time taken, so that an hour's work leaves a second's wide enough to point at.
  const seconds = after?.run === event.run ? Math.max(0, after.at - event.at) : 0;
  event.from = before?.to ?? 0;
  event.to = event.from + 1 + Math.sqrt(seconds);
});

let current = events[0];
let shown = events;
let filter = "All";

// The timeline

class Track {
  constructor(node, range, paint) {
    Object.assign(this, { node, range, paint });
    node.onpointerdown = (pointer) => {
      node.setPointerCapture(pointer.pointerId);
      this.scrub(pointer);
    };
    node.onpointermove = (pointer) => node.hasPointerCapture(pointer.pointerId) && this.scrub(pointer);
    new ResizeObserver(() => this.draw()).observe(node);
  }

  share(position) {
    const { first, last } = this.range();
    return (position - events[first].from) / (events[last].to - events[first].from);
  }

  scrub({ clientX }) {
    const { first, last } = this.range();
    const box = this.node.getBoundingClientRect();
    const index = lastIndex(events.length, (i) => this.share(events[i].from) <= (clientX - box.left) / box.width);
    select(clamp(index, first, last));
  }

  draw() {
    const { clientWidth: width, clientHeight: height, firstChild: canvas } = this.node;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = canvas.getContext("2d");
    const theme = getComputedStyle(this.node);
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.paint(height, (colour, from, to, top, tall, least = 1) => {
      const left = this.share(from) * width;
      const wide = Math.max(least, this.share(to) * width - left);
      pen.fillStyle = theme.getPropertyValue(`--${colour}`);
      pen.beginPath();
      pen.roundRect(Math.min(left, width - wide), top, wide, tall, 3);
      pen.fill();
    });
  }

  point() {
    const { first, last } = this.range();
    this.node.lastChild.style.left = `${100 * this.share((current.from + current.to) / 2)}%`;
    Object.assign(this.node, {
      ariaValueMin: first + 1,
      ariaValueMax: last + 1,
      ariaValueNow: current.index + 1,
      ariaValueText: `${current.phase}: ${current.words}`,
    });
  }
}

const overview = new Track($("overview"), () => ({ first: 0, last: events.length - 1 }), (height, bar) => {
  runs.forEach(({ first, last }, index) => index % 2 && bar("line", events[first].from, events[last].to, 0, height));
  for (const { kind, tone, from } of events) {
    if (kind === "merged") bar("merged", from, from, 7, height - 14, 3);
    if (kind === "ticket.done") bar(tone === "good" ? "accent" : tone || "idle", from, from, 7, height - 14, 3);
  }
});

const timeline = new Track($("timeline"), () => current.run, (height, bar) => {
  const tall = height / (PHASES.length + 1);
  const run = events.slice(current.run.first, current.run.last + 1);
  PHASES.forEach((_, row) => bar("card", run[0].from, run.at(-1).to, (row + 1) * tall, 1));
  let from = run[0].from;
  run.forEach(({ phase, to, tone, from: at }, index) => {
    if (tone) bar(tone, at, at, PHASES.length * tall + 5, tall - 9, 4);
    if (run[index + 1]?.phase === phase) return;
    bar(COLOURS[phase] ?? "idle", from, to, PHASES.indexOf(phase) * tall + 3, tall - 5, 2);
    from = to;
  });
});

// The list holds only the rows in view

const placeOf = (index) => lastIndex(shown.length, (i) => shown[i].index <= index);

function drawRows() {
  const first = Math.max(0, Math.floor($("list").scrollTop / ROW) - 5);
  const rows = shown.slice(first, first + Math.ceil($("list").clientHeight / ROW) + 10).map((event, offset) => {
    const row = el("div", `row ${event.tone}`, el("time", "", clock(event.at)),
      el("span", "ticket", event.ticket ? `#${event.ticket}` : ""), el("span", "kind"), el("bdi", "words", event.words));
    Object.assign(row, { id: `event-${event.index}`, role: "option", ariaSelected: event === current });
    row.dataset.kind = event.kind;
    row.style.top = `${(first + offset) * ROW}px`;
    row.onclick = () => select(event.index);
    return row;
  });
  $("rows").replaceChildren(...rows);
}

function drawDetail() {
  const { kind, tone, ticket, at, words, facts, body } = current;
  const place = [ticket && `#${ticket}`, current.phase, `${date(at)}, ${clock(at)}`].filter(Boolean).join(" · ");
  const byAgent = ["agent.step", "agent.done", "finding", "disposition"].includes(kind);
  $("detail").replaceChildren(
    el("p", `quiet ${tone}`, el("span", "badge", kind), place),
    el("h3", "", words),
    el("dl", "", ...Object.entries(facts).flatMap(([name, value]) => [el("dt", "", name), el("dd", "", value)])),
    ...(body && byAgent ? [el("p", "quiet", "From the agent:")] : []),
    ...(body ? [el("pre", "", body)] : []),
  );
  $("detail").scrollTop = 0;
}

function select(index) {
  const before = current;
  current = events[clamp(index, 0, events.length - 1)];
  const { run, phase } = current;
  if (run !== before.run) timeline.draw();
  overview.point();
  timeline.point();
  for (const name of $("phases").children) name.className = name.textContent === phase ? "now" : "";
  $("where").textContent = `Event ${number(current.index + 1)} of ${number(events.length)} · ${run.repo} · ${run.id}`;
  $("began").textContent = `${date(events[run.first].at)}, ${clock(events[run.first].at)}`;
  $("ended").textContent = clock(events[run.last].at);
  const [list, top] = [$("list"), placeOf(current.index) * ROW];
  if (top < list.scrollTop || top + ROW > list.scrollTop + list.clientHeight) {
    list.scrollTop = top - ROW * Math.floor(list.clientHeight / ROW / 2);
  }
  list.setAttribute("aria-activedescendant", `event-${current.index}`);
  drawRows();
  drawDetail();
}

function narrow() {
  const query = $("search").value.trim().toLowerCase();
  const text = (event) => event.text ??= [event.words, event.body, ...Object.values(event.facts)].join("\n").toLowerCase();
  const matches = /^#\d+$/.test(query) ? (event) => `#${event.ticket}` === query : (event) => !query || text(event).includes(query);
  shown = events.filter((event) => (FILTERS[filter]?.includes(event.kind) ?? true) && matches(event));
  $("rows").style.height = `${shown.length * ROW}px`;
  for (const button of $("filters").children) button.ariaPressed = button.name === filter;
  select((shown[placeOf(current.index - 1) + 1] ?? shown.at(-1) ?? current).index);
}

const go = (event) => event && select(event.index);
const phaseAt = (index) => lastIndex(phaseStarts.length, (i) => phaseStarts[i] <= index);
const moves = {
  back: () => go(shown[placeOf(current.index - 1)]),
  forward: () => go(shown[placeOf(current.index) + 1]),
  "back-phase": () => select(phaseStarts[phaseAt(current.index - 1)] ?? 0),
  "forward-phase": () => select(phaseStarts[phaseAt(current.index) + 1] ?? events.length),
};
const KEYS = {
  ArrowLeft: moves.back, ArrowUp: moves.back, ArrowRight: moves.forward, ArrowDown: moves.forward,
  PageUp: moves["back-phase"], PageDown: moves["forward-phase"], Home: () => go(shown[0]), End: () => go(shown.at(-1)),
};

function onKey(press) {
  if (press.altKey || press.ctrlKey || press.metaKey || press.target === $("search")) return;
  // Outside the player, and in an event's text, the keys that scroll keep doing so.
  const steering = $("player").contains(press.target) && press.target !== $("detail");
  if (press.key in KEYS && (steering || /Left|Right/.test(press.key))) {
    press.preventDefault();
    KEYS[press.key]();
  }
}

// A goal's lanes

function goalCard(goal) {
  const used = goal.tasks.flatMap((task) => [...task.days, ...task.marks.map((mark) => mark.day)]);
  const [first, last] = [Math.min(1, ...used), Math.max(1, ...used)];
  const length = last - first + 1;
  const step = length <= 7 ? 1 : 7 * Math.ceil(length / 42);
  const on = (node, from, to = from) => {
    node.style.gridColumn = `${from - first + 1} / ${to - first + 2}`;
    return node;
  };
  const ruler = el("div", "span");
  for (let day = first; day + step / 2 <= last + 1; day += step) ruler.append(on(el("span", "", `Day ${day}`), day));

  const tasks = goal.tasks.toSorted((a, b) => LANES.indexOf(a.lane) - LANES.indexOf(b.lane) || a.days[0] - b.days[0]);
  const rows = tasks.map((task, index) => {
    const opensLane = task.lane !== tasks[index - 1]?.lane;
    const planned = on(el("div", `planned-days ${task.state}`), ...task.days);
    planned.title = `Days ${task.days.join(" to ")}${task.approval ? ", needs approval" : ""}. ${task.rationale ?? ""}`;
    const marks = task.marks.map(({ day, event, tone, text }) => {
      const button = on(el("button", `mark ${events[event].facts.outcome ?? (events[event].kind === "merged" ? "merged" : tone)}`), day);
      button.title = button.ariaLabel = `Day ${day}: ${text}`;
      button.onclick = () => {
        select(event);
        $("player").scrollIntoView();
      };
      return button;
    });
    return el("div", `task ${opensLane ? "first" : ""}`, el("span", "lane", opensLane ? task.lane : ""),
      el("span", "name", el("span", "quiet", task.number ? `#${task.number} ` : ""), el("bdi", "", task.title)),
      el("div", "span", planned, ...marks), el("span", `badge ${task.state}`, task.state));
  });

  const lanes = el("div", "lanes", el("div", "task ruler", el("span", "lane"), el("span", "name"), ruler), ...rows);
  lanes.style.setProperty("--days", length);
  lanes.style.setProperty("--step", step);
  const about = `From ${goal.start}${goal.plans > 1 ? ` · plan ${goal.plans}` : ""} · bars are the plan, dots what happened`;
  return el("section", "card goal", el("div", "heading",
    el("h2", "", `Goal${goal.number ? ` #${goal.number}` : ""}: `, el("bdi", "", goal.title)),
    el("span", `badge ${goal.done ? "good" : ""}`, goal.done ? "done" : "open"), el("p", "quiet", about)), lanes);
}

// The charts

function calendar() {
  const byTime = new Map(data.days.map((day) => [Date.parse(day.day) / 1000, day]));
  const times = [...byTime.keys()];
  return Array.from({ length: (times.at(-1) - times[0]) / DAY + 1 }, (_, index) => {
    const at = times[0] + index * DAY;
    return { at, ...byTime.get(at) };
  });
}

/** `series` maps a day's field to its colour. The scale's middle line falls on a multiple of `unit`. */
function chart(days, title, series, format, unit) {
  const fields = Object.keys(series);
  const most = Math.max(unit, ...days.flatMap((day) => fields.map((field) => day[field] ?? 0)));
  const grain = Math.max(unit, 10 ** Math.floor(Math.log10(most / 2)) / (most >= 20 ? 2 : 1));
  const top = 2 * grain * Math.ceil(most / 2 / grain);
  const columns = days.map((day) => {
    const column = el("div", "day", ...fields.map((field) => {
      const remark = field === "cost_usd" && day.estimated ? "estimated" : field === "share" && day.share === 0 ? "zero" : "";
      const bar = el("i", `${series[field]} ${remark}`);
      bar.style.height = `${(100 * (day[field] ?? 0)) / top}%`;
      return bar;
    }));
    const values = fields.map((field) => `${day[field] == null ? "no" : format(day[field])} ${series[field]}`);
    column.title = `${date(day.at)}: ${values.join(", ")}${column.querySelector(".estimated") ? " (estimated)" : ""}`;
    return Object.assign(column, { role: "img", ariaLabel: column.title });
  });
  const keys = fields.length > 1 ? fields.map((field) => el("span", `key quiet ${series[field]}`, series[field])) : [];
  const dates = [...new Set([days[0], days.at(-1)])].map((day) => el("span", "", date(day.at)));
  return el("div", "card chart", el("div", "heading", el("h2", "", title), ...keys), el("div", "plot",
    el("div", "scale", ...[top, top / 2, 0].map((value) => el("span", "", format(value)))),
    el("div", "bars", ...columns), el("div", "dates", ...dates)));
}

// The page

const days = calendar();
$("charts").append(
  chart(days, "Tickets by day", { shipped: "shipped", merged: "merged", blocked: "blocked" }, number, 1),
  chart(days, "Share proven", { share: "proven", share_partly: "partly-proven" }, (share) => `${Math.round(share * 100)}%`, 0.5),
  chart(days, "Retries", { retries: "retries" }, number, 1),
  chart(days, "Cost", { cost_usd: "cost" }, (usd) => `$${usd.toFixed(2)}`, 0.01),
);
$("goals").append(...data.goals.map(goalCard));
$("phases").append(...[...PHASES, "RESULTS"].map((name) => el("span", "", name)));
$("all-runs").hidden = runs.length < 2;
$("filters").append(...Object.entries(FILTERS).map(([name, kinds]) => {
  const size = kinds ? events.filter((event) => kinds.includes(event.kind)).length : events.length;
  const onclick = () => {
    filter = name;
    narrow();
  };
  return Object.assign(el("button", "", name, el("small", "", number(size))), { name, onclick });
}));
for (const [id, move] of Object.entries(moves)) $(id).onclick = move;
$("search").oninput = narrow;
$("list").onscroll = drawRows;
addEventListener("keydown", onKey);
new ResizeObserver(drawRows).observe($("list"));
matchMedia("(prefers-color-scheme: dark)").onchange = () => [overview, timeline].forEach((track) => track.draw());
narrow();
go(events.find((event) => event.tone === "bad") ?? events.find((event) => event.kind === "agent.prompt"));

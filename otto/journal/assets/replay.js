// Everything in the data may be foreign, so it only ever becomes a text node or a tooltip.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);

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
const BY_THE_AGENT = ["agent.step", "agent.done", "finding", "disposition"];
const ROWS_AT_ONCE = 100;

function el(tag, className = "", ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

const dateFormat = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });
const moment = (at) => `${dateFormat.format(at * 1000)} ${new Date(at * 1000).toISOString().slice(11, 19)}`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// The events

const runs = data.runs.map(([id, repo], index) => ({ id, repo, index, phase: "" }));
const severalRepos = new Set(runs.map((run) => run.repo)).size > 1;
const nameOf = (repo, number) => `${severalRepos ? repo : ""}${number ? `#${number}` : ""}`;
const events = data.events.map(([at, place, kind, ticket, tone, words, facts, body], index) => {
  const run = runs[place];
  if (kind === "phase") run.phase = words;
  return { index, at, run, phase: run.phase, kind, ticket, tone, words, facts, body };
});
const newestRunFirst = events.toSorted((a, b) => b.run.index - a.run.index);

function detailsOf({ index, kind, facts, body }) {
  const rendered = $(`document-${index}`);
  if (rendered) return [rendered.content.cloneNode(true)];
  return [
    el("dl", "", ...Object.entries({ event: kind, ...facts }).flatMap(([name, value]) => [el("dt", "", name), el("dd", "", value)])),
    ...(body && BY_THE_AGENT.includes(kind) ? [el("p", "quiet", "From the agent:")] : []),
    ...(body ? [el("pre", "", body)] : []),
  ];
}

/** An event opens where it stands, so that nothing changes out of sight. */
function row(event) {
  const place = [nameOf(event.run.repo, event.ticket), event.kind === "phase" ? "" : event.phase].filter(Boolean).join(" ");
  const node = el("details", `row ${event.tone}`, el("summary", "",
    el("span", "when", el("time", "", moment(event.at)), " ", place), el("bdi", "words", event.words)));
  node.dataset.kind = event.kind;
  node.addEventListener("toggle", () => node.append(el("div", "inside", ...detailsOf(event))), { once: true });
  return node;
}

/** The rows of these events from `first` on, as far as one reads at once, and a button for the rest. */
function rows(list, first = 0) {
  const next = first + ROWS_AT_ONCE;
  const nodes = list.slice(first, next).map(row);
  if (next >= list.length) return nodes;
  const more = el("button", "more", `Show more: ${counted(list.length - next, "event")} left`);
  more.onclick = () => {
    const further = rows(list, next);
    more.replaceWith(...further);
    further[0].firstChild.focus();
  };
  return [...nodes, more];
}

/** A pull request's number finds the events of its ticket too. */
function matcher(query) {
  const inText = (event) => (event.text ??= [event.words, event.body, ...Object.values(event.facts)].join("\n").toLowerCase()).includes(query);
  const [, repo, sign, number] = query.match(/^(?:([\w.-]+\/[\w.-]+)(?=#)|pr ?)?(#?)(\d+)$/) ?? [];
  if (!number) return (event) => !query || inText(event);
  const key = (event) => `${event.run.repo}#${event.ticket}`;
  const inRepo = (event) => !repo || event.run.repo.toLowerCase() === repo;
  const named = (event) => event.ticket && inRepo(event) && [String(event.ticket), event.facts.pull].includes(number);
  const tickets = new Set(events.filter(named).map(key));
  const mention = new RegExp(`#${number}\\b`);
  return (event) => tickets.has(key(event)) || (sign ? inRepo(event) && mention.test(`${event.words} ${event.body}`) : inText(event));
}

let filter = "All";

function narrow() {
  const matches = matcher($("search").value.trim().toLowerCase());
  $("list").replaceChildren(...rows(newestRunFirst.filter((event) => (FILTERS[filter]?.includes(event.kind) ?? true) && matches(event))));
  for (const button of $("filters").children) button.ariaPressed = button.name === filter;
}

const isInAStory = ({ kind, facts }) => !["agent.step", "agent.prompt", "phase", "waiting", "goal.seen"].includes(kind) && facts.short !== "True";

function story(repo, number) {
  const own = events.filter((event) => event.run.repo.toLowerCase() === repo.toLowerCase() && event.ticket === number);
  if (!own.length) return el("p", "story quiet", "No run on this page worked on it.");
  const all = el("button", "more", "With prompts, tool calls and every check");
  const node = el("div", "story", ...rows(own.filter(isInAStory)), all);
  all.onclick = () => {
    node.replaceChildren(...rows(own));
    node.querySelector("summary").focus();
  };
  return node;
}

function onKey(press) {
  const step = { ArrowUp: -1, ArrowDown: 1 }[press.key];
  if (!step || press.altKey || press.ctrlKey || press.metaKey || press.target.localName !== "summary") return;
  const stops = [...document.querySelectorAll("summary, .more")].filter((node) => node.checkVisibility());
  press.preventDefault();
  stops[stops.indexOf(press.target) + step]?.focus();
}

// A goal's lanes

function remarks(task) {
  const span = (days) => days.join("–");
  const moved = (from, to) => from && to && span(from) !== span(to);
  return [
    task.change === "dropped" ? "" : task.change,
    task.first_days && `planned for days ${span(task.first_days)}`,
    moved(task.first_days, task.days) && `moved to ${span(task.days)}`,
    task.proposed_days && (!task.days || moved(task.days, task.proposed_days)) && `proposed for ${span(task.proposed_days)}`,
  ].filter(Boolean).join(", ");
}

function aboutTask(task) {
  const title = task.number ? `#${task.number} ${task.title}` : task.title;
  const late = task.days_late ? el("b", "late", `, ${counted(task.days_late, "day")} late`) : "";
  const line = el("span", "line", el("b", "state", task.state), late, ` · ${remarks(task)}`);
  return el("span", "about", el("span", "lane", task.lane), " ", el("bdi", "title", title), line);
}

/** A tone, and the words for it. */
function standing(goal) {
  if (goal.done) return ["good", "done"];
  if (goal.given_up) return ["", "closed"];
  return goal.awaits_approval ? ["warn", "a plan awaits approval"] : ["", "open"];
}

function goalCard(goal) {
  const used = goal.tasks.flatMap((task) => [task.first_days, task.days, task.proposed_days, task.marks.map((mark) => mark.day)].flat()).filter(Boolean);
  const first = Math.min(1, ...used);
  const showsToday = goal.today && goal.today <= Math.max(...used) + 30;
  const last = Math.max(1, ...used, showsToday ? goal.today : 1);
  const length = last - first + 1;
  const step = length <= 7 ? 1 : 7 * Math.ceil(length / 42);
  const on = (node, from, to = from) => {
    node.style.gridColumn = `${from - first + 1} / ${to - first + 2}`;
    return node;
  };
  const today = () => (showsToday ? [on(el("i", "today"), goal.today)] : []);
  const ruler = el("div", "span");
  for (let day = first; day + step / 2 <= last + 1; day += step) ruler.append(on(el("span", "", `Day ${day}`), day));

  const begins = (task) => (task.first_days ?? task.proposed_days)[0];
  const tasks = goal.tasks.toSorted((a, b) => LANES.indexOf(a.lane) - LANES.indexOf(b.lane) || begins(a) - begins(b));
  const lines = tasks.map((task) => {
    const bar = (className, days) => (days ? [on(el("i", `bar ${className}`), ...days)] : []);
    const slip = task.days_late ? [task.first_days[1] + 1, task.first_days[1] + task.days_late] : null;
    const bars = [...bar("first", task.first_days), ...bar("now", task.days), ...bar("slip", slip), ...bar("offered", task.proposed_days)];
    const marks = task.marks.map(({ day, tone, text }) => Object.assign(on(el("i", `mark ${tone}`), day), { title: `Day ${day}: ${text}` }));
    const timeline = el("span", "span", ...bars, ...today(), ...marks);
    const node = el("details", `task ${task.state}`, el("summary", "", aboutTask(task), timeline));
    Object.assign(node.dataset, { repo: goal.repo, ticket: task.number });
    return node;
  });

  const lanes = el("div", "lanes", el("div", "ruler", el("span"), ruler), ...lines);
  lanes.style.setProperty("--days", length);
  lanes.style.setProperty("--step", step);
  const [tone, state] = standing(goal);
  const about = [goal.plans && `from ${goal.start}`, goal.plans > 1 && `plan ${goal.plans}`, goal.today && `today is day ${goal.today}`];
  const keys = { first: "first plan", now: "plan now", slip: "late", offered: "proposed", ...(showsToday && { today: "today" }) };
  const plans = el("details", "fold", el("summary", "", goal.done ? "Plans and final report" : "Plans"));
  Object.assign(plans.dataset, { repo: goal.repo, ticket: goal.number });
  return el("section", "card goal",
    el("h2", "", `Goal ${nameOf(goal.repo, goal.number)}: `, el("bdi", "", goal.title), " ", el("span", `state ${tone}`, state), " ",
      el("span", "quiet", about.filter(Boolean).join(" · "))),
    lanes, el("p", "keys quiet", ...Object.entries(keys).map(([name, words]) => el("span", "", el("i", `bar ${name}`), words))), plans);
}

// The page

$("goals").append(...data.goals.map(goalCard));
for (const node of document.querySelectorAll("[data-ticket]")) {
  node.addEventListener("toggle", () => node.append(story(node.dataset.repo, Number(node.dataset.ticket))), { once: true });
}
$("filters").append(...Object.keys(FILTERS).map((name) => {
  const onclick = () => {
    filter = name;
    narrow();
  };
  return Object.assign(el("button", "", name), { name, onclick });
}));
$("search").oninput = narrow;
addEventListener("keydown", onKey);
narrow();

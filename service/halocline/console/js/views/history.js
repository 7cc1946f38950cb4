// The history: past contacts and all alarms, to search, open and download. It lies over the waterfall and the plan.

import { download, poll, request } from "../api.js";
import { seconds, TITLES } from "../contact.js";
import { byId, choice, complain, make, mark, setText } from "../dom.js";
import { shortcut } from "../keys.js";
import { changed, state, view } from "../state.js";
import { KINDS } from "./alarms.js";
import { showAlarms, showContacts } from "./history-rows.js";

const REFRESH_MS = 3000;
const TYPING_MS = 200;
/** The span that is offered to be edited. */
const WATCH_S = 4 * 3600;
const MINUTES = "2026-06-01T12:00".length;
const PAGE = 100;
/** The service gives no more at once. A download has them all. */
const MOST = 10_000;

/** Each table's address, its filters as query and title, and its downloads. */
const TABLES = {
  contacts: {
    path: "history",
    filters: [
      ["", "All contacts"],
      ["label=underwater", TITLES.underwater],
      ["dark=true", TITLES.dark],
      ["label=surface", TITLES.surface],
      ["label=uncertain", TITLES.uncertain],
      ["remarked=true", "Labelled or noted"],
    ],
    downloads: [
      ["CSV", "history?format=csv", "A row for each contact"],
      ["States", "history/states?format=csv", "Every stored state that fits, as CSV"],
      ["GeoJSON", "history/states?format=geojson", "Every stored state that fits, for a GIS"],
    ],
  },
  alarms: {
    path: "history/alarms",
    filters: [
      ["", "All alarms"],
      ["acknowledged=false", "Open"],
      ...Object.entries(KINDS).map(([kind, [, title]]) => [`kind=${kind}`, title]),
    ],
    downloads: [["CSV", "history/alarms?format=csv", "A row for each alarm"]],
  },
};

const panel = byId("history");
const words = byId("history-words", HTMLInputElement);
const [filter, platform, span] = ["filter", "platform", "span"].map((id) => byId(`history-${id}`, HTMLSelectElement));
const [from, to] = ["from", "to"].map((id) => byId(`history-${id}`, HTMLInputElement));
const report = byId("history-report", HTMLButtonElement);

/** @type {keyof typeof TABLES} */
let table = "contacts";
let limit = PAGE;
/** Counts the questions, so that a late answer does not replace a newer one. */
let asked = 0;
let typing = 0;
/** @type {Set<string>} */
const platforms = new Set();

/** Some seconds before the present, on the data's clock. @param {number} backS */
function ago(backS) {
  const time = state.playback?.time ?? state.picture.time;
  return new Date(1000 * ((time ? seconds(time) : Date.now() / 1000) - backS)).toISOString();
}

/** In UTC. @returns {Record<string, string>} */
function chosenSpan() {
  if (span.value === "between") return { since: from.value, until: to.value };
  return span.value ? { since: ago(+span.value), until: state.playback?.time ?? "" } : {};
}

/** @param {Record<string, string>} values Empty ones are left out. */
const query = (values) => String(new URLSearchParams(Object.entries(values).filter(([, value]) => value)));

async function look() {
  if (panel.hidden) return;
  const question = ++asked;
  const { path, downloads } = TABLES[table];
  const chosen = [query({ q: words.value.trim(), platform: platform.value, ...chosenSpan() }), filter.value]
    .filter(Boolean)
    .join("&");
  for (const [index, link] of [...byId("history-downloads").children].entries())
    mark(link, "href", `${downloads[index][1]}&${chosen}`);
  const answer = await request(`${path}?limit=${limit}&${chosen}`).catch(() => null);
  if (question !== asked) return;
  if (!answer) return setText(byId("history-count"), "The service did not answer");

  const count = table === "contacts" ? takeContacts(answer.contacts) : showAlarms(answer.alarms);
  for (const each of answer[table]) if (each.platform) addPlatform(each.platform);
  setText(byId("history-count"), answer.more ? `The newest ${count}` : `${count} found`);
  setText(byId("history-none"), count ? "" : chosen ? "Nothing fits this search." : "Nothing is stored yet.");
  byId("history-none").hidden = count > 0;
  byId("history-more").hidden = !answer.more || limit >= MOST;
}

/** No picture tells of what another console says on an ended contact. @param {PastContact[]} contacts */
function takeContacts(contacts) {
  const selected = contacts.find((each) => each.id === state.contact?.id);
  if (selected && state.contact && !state.picture.contacts.includes(state.contact)) {
    state.contact.operator = selected.operator;
    changed("contact");
  }
  return showContacts(contacts);
}

/** @param {string} id */
function addPlatform(id) {
  if (!platforms.has(id)) platform.add(new Option(id));
  platforms.add(id);
  platform.hidden = platforms.size < 2;
}

function search() {
  limit = PAGE;
  byId("history-between").hidden = span.value !== "between";
  byId("history-rows").scrollTop = 0;
  look();
}

/** @param {keyof typeof TABLES} name */
function showTable(name) {
  table = name;
  showChosen(name);
  mark(panel, "data-table", name);
  const { filters, downloads } = TABLES[name];
  filter.replaceChildren(...filters.map(([value, title]) => new Option(title, value)));
  byId("history-downloads").replaceChildren(
    ...downloads.map(([text, , title]) => Object.assign(make("a", "", text), { title, download: "" })),
  );
  search();
}

function toggle() {
  panel.hidden = !panel.hidden;
  mark(byId("history-open"), "aria-pressed", !panel.hidden);
  for (const { id } of state.platforms ?? []) addPlatform(id);
  search();
}

async function downloadReport() {
  report.disabled = true;
  setText(report, "Writing…");
  await download(`report?${query(chosenSpan())}`).catch(complain("No report was made."));
  report.disabled = false;
  setText(report, "Report");
}

const showChosen = choice(
  "history-table",
  [
    ["contacts", "Contacts"],
    ["alarms", "Alarms"],
  ],
  showTable,
);
showTable(table);
poll(REFRESH_MS, async () => (document.hidden ? undefined : look()));
view(["alarms", "remarks"], look);

words.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_MS);
};
for (const each of [filter, platform, from, to]) each.onchange = search;
span.onchange = () => {
  if (span.value === "between" && !from.value && !to.value) {
    from.value = ago(WATCH_S).slice(0, MINUTES);
    to.value = ago(-60).slice(0, MINUTES);
  }
  search();
};
byId("history-search").onsubmit = (event) => event.preventDefault();
byId("history-more").onclick = () => {
  limit = Math.min(2 * limit, MOST);
  look();
};
report.onclick = downloadReport;
byId("history-open").onclick = toggle;
byId("history-close").onclick = toggle;
shortcut("History of contacts and alarms", { h: toggle });

// Feed health: a line that is always in view, and a table behind it.

import { duration, words } from "../contact.js";
import { byId, list, make, mark, setText, symbol } from "../dom.js";
import { shortcut } from "../keys.js";
import { state, view } from "../state.js";
import { sensorFaults } from "./platforms.js";

/** A vessel at anchor reports every three minutes. */
const AIS_SILENT_S = 200;
const NAVIGATION_LATE_S = 15;
const AIS_EVENTS = ["vessel_report", "vessel_details", "ais_heard"];
/** What the fuser makes of the AIS feed. @type {Record<string, [string, string]>} */
const AIS_STATES = {
  silent: ["bad", "silent"],
  stale: ["bad", "stopped"],
  starting: ["idle", "starting"],
  "out of range": ["warning", "no cover here"],
};

/** @typedef {{ name: string, kind: string, text: string }} Sign */

/** @param {Feed[]} feeds */
const leastAge = (feeds) => Math.min(...feeds.map((feed) => feed.age_s ?? Infinity));

/** @param {string} id */
const isLost = (id) => state.missing.some((each) => each.overdue && each.what === "sound" && each.platform === id);

/** @returns {Sign} */
function aisSign() {
  const ageS = leastAge(state.feeds.filter((feed) => AIS_EVENTS.some((name) => feed.events[name])));
  const lost = state.missing.find((each) => each.overdue && each.what === "AIS" && each.source);
  if (lost) return { name: "AIS", kind: "bad", text: `nothing from ${lost.source}` };
  if (ageS === Infinity) return { name: "AIS", kind: "idle", text: "no feed" };
  const [kind, text] = AIS_STATES[ageS > AIS_SILENT_S ? "silent" : (state.working?.ais?.state ?? "")] ?? ["good", ""];
  const count = `${state.vessels.length} vessel${state.vessels.length === 1 ? "" : "s"}`;
  return { name: "AIS", kind, text: kind === "bad" ? `${text}, last heard ${duration(ageS)} ago` : text || count };
}

/** @param {Platform} platform @returns {Sign} */
function platformSign(platform) {
  const { id, time, stale, thin, age_s, lat, heading_deg } = platform;
  if (!time && isLost(id)) return { name: id, kind: "bad", text: "no sound since the service started" };
  if (!time) return { name: id, kind: "idle", text: thin ? "waiting for a packet" : "waiting for sound" };
  if (thin) return { name: id, kind: "idle", text: `by packet, ${duration(age_s ?? 0)} old` };
  if (stale) return { name: id, kind: "bad", text: `no sound for ${duration(age_s ?? 0)}` };
  if (lat === null) return { name: id, kind: "warning", text: "no position" };
  const moving = state.feeds.filter((feed) => feed.platforms.includes(id) && feed.events.pose > 1);
  const ageS = moving.length ? leastAge(moving) : 0;
  if (ageS > NAVIGATION_LATE_S) return { name: id, kind: "warning", text: `no navigation for ${duration(ageS)}` };
  if (
    state.picture.contacts.some((each) => each.platform === id && each.bearing_relative && each.bearing_deg !== null)
  ) {
    return { name: id, kind: "warning", text: "no heading" };
  }
  const faults = sensorFaults(platform).join(", ");
  if (faults) return { name: id, kind: "warning", text: faults };
  return { name: id, kind: "good", text: heading_deg === null ? "sound, position" : "sound, position, heading" };
}

/** Trouble comes first, so that it is in view however many platforms there are. @returns {Sign[]} */
function signs() {
  const trouble = (/** @type {Sign} */ sign) => ["warning", "bad"].indexOf(sign.kind);
  const problems = state.health?.problems.map(words).join(", ");
  const refused = state.feeds.reduce((sum, feed) => sum + feed.shed + feed.gaps, 0);
  return [
    ...(problems ? [{ name: "Service", kind: "bad", text: problems }] : []),
    aisSign(),
    ...(state.platforms ?? []).map(platformSign).sort((a, b) => trouble(b) - trouble(a)),
    ...(refused ? [{ name: "Gaps and shed events", kind: "idle", text: String(refused) }] : []),
  ];
}

const showSigns = list(
  byId("health"),
  (/** @type {Sign} */ each) => each.name,
  ({ name }) => {
    const [shape, text] = [symbol(), make("span")];
    const item = make("li", "", shape, name, text);
    const fill = (/** @type {Sign} */ sign) => {
      for (const each of [item, shape]) mark(each, "data-kind", sign.kind);
      setText(text, sign.text);
    };
    return [item, fill];
  },
);

/** @param {Feed} feed */
function columns(feed) {
  const rejects = Object.entries(feed.rejects).map(([reason, count]) => `${count} ${words(reason)}`);
  return [
    feed.source,
    Object.keys(feed.events).map(words).join(", "),
    feed.age_s === null ? "never" : `${duration(feed.age_s)} ago`,
    feed.rate_hz.toFixed(1),
    feed.gaps ? `${feed.gaps}, ${duration(feed.gap_s)}` : "0",
    String(feed.shed),
    rejects.length ? `${rejects.join(", ")}\n${feed.last_reject}` : "0",
  ];
}

const showFeeds = list(
  byId("feed-rows"),
  (/** @type {Feed} */ each) => each.source,
  (first) => {
    const cells = columns(first).map(() => make("td"));
    const fill = (/** @type {Feed} */ feed) => {
      for (const [index, text] of columns(feed).entries()) setText(cells[index], text);
    };
    return [make("tr", "", ...cells), fill];
  },
);

const dialog = byId("feeds", HTMLDialogElement);
const again = view(["feeds", "working", "vessels"], () => {
  showSigns(signs());
  if (!dialog.open || !state.health) return;
  showFeeds(state.feeds);
  const { version, profile, provider } = state.health;
  setText(byId("about"), `Halocline ${version} · ${profile} profile · ${provider}`);
});

function open() {
  dialog.showModal();
  again();
}

byId("feeds-open").onclick = open;
shortcut("Feed details", { f: open });

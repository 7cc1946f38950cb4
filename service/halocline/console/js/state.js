// All that the page knows. Whoever changes a part names it to `changed`, and the views that show it are redrawn.

import { clock, seconds } from "./contact.js";

/** Data that is further than this from the service's clock runs on a clock of its own. */
const APART_S = 60;
/** These alarms come of the service and not of the data, so they bear its time. */
const SERVICE_ALARMS = ["feed_dead", "falling_behind", "disk_full", "damaged", "platform_in_use"];

export const state = {
  /** @type {Session} */
  session: { access: "none", token_required: false, token_places: {}, mission: null },
  /** @type {{ open: boolean, lostMs: number | null }} When it was lost is in page time. */
  link: { open: false, lostMs: null },
  /** @type {Picture} The most urgent contact is first. */
  picture: { type: "picture", time: null, sequence: 0, contacts: [], noise: [] },
  /** @type {Map<string, number>} When each contact was first held. */
  births: new Map(),
  /** @type {Map<number, Alarm>} */
  alarms: new Map(),
  /** @type {Platform[] | null} */
  platforms: null,
  /** @type {Feed[]} */
  feeds: [],
  /** @type {Missing[]} */
  missing: [],
  /** @type {Health | null} */
  health: null,
  /** @type {Playback | null} */
  playback: null,
  /** @type {Vessel[]} */
  vessels: [],
  /** @type {string | null} When they were there. */
  vesselsTime: null,
  /** @type {Map<string, (Timed & Place)[]>} Where each platform has been. */
  ownTracks: new Map(),

  /** @type {string | null} The platform on the waterfall, and in the middle of the plan. */
  platform: null,
  /** @type {Row[]} */
  rows: [],
  /** @type {Spectra[]} What stands in for the waterfall of one hydrophone. */
  spectrogram: [],
  /** @type {Bearings[]} */
  bearings: [],
  /** The bearing at the left edge of the waterfall and the narrowband picture. */
  leftDeg: 0,
  /** That picture is shown in place of the waterfall. */
  narrowband: false,
  /** @type {Lines | null} */
  lines: null,

  /** @type {Contact | null} The selected one, as last seen. */
  contact: null,
  /** The operator chose it. Otherwise the selection follows the most urgent contact. */
  pinned: false,
  /** @type {Working | null} */
  working: null,
  /** @type {Spectra[]} */
  spectra: [],
  /** @type {(Timed & Belief)[]} */
  beliefs: [],
  listening: false,
  /** @type {number | null} The AIS vessel that the operator has picked. */
  chosenMmsi: null,
};

/** @typedef {keyof typeof state | "palette" | "seeks" | "remarks"} Part */

/** @type {{ parts: Part[], draw: () => void }[]} */
const views = [];
/** @type {Set<() => void>} */
const due = new Set();
/** @type {Set<() => void>} Words on a canvas make the browser lay out what has changed, so plots are drawn first. */
export const plots = new Set();

/**
 * Draws a view whenever one of the parts changes, at most once a frame.
 * @param {Part[]} parts
 * @param {() => void} draw
 * @returns {() => void} Asks for a redraw for a reason of the view's own.
 */
export function view(parts, draw) {
  views.push({ parts, draw });
  schedule(draw);
  return () => schedule(draw);
}

/** @param {Part[]} parts */
export function changed(...parts) {
  for (const each of views) if (each.parts.some((part) => parts.includes(part))) schedule(each.draw);
}

/** Draws the views that are due. */
export function redraw() {
  for (const draw of plots) drawIfDue(draw);
  for (const draw of due) drawIfDue(draw);
}

/** @param {() => void} draw */
function drawIfDue(draw) {
  try {
    if (due.delete(draw)) draw();
  } catch (error) {
    reportError(error); // one broken view must not freeze the alarms
  }
}

/** @param {() => void} draw */
function schedule(draw) {
  if (!due.size) requestAnimationFrame(redraw);
  due.add(draw);
}

/**
 * Adds to a series that keeps `keepS` seconds. When time goes back, what lay ahead is void.
 * @template {Timed} T
 * @param {T[]} series
 * @param {T} entry
 * @param {number} keepS
 */
export function append(series, entry, keepS) {
  while (series.length && series[series.length - 1].time >= entry.time) series.pop();
  series.push(entry);
  while (series[0].time <= entry.time - keepS) series.shift();
}

export const shownPlatform = () => state.platforms?.find((each) => each.id === state.platform);
export const isHeld = () => state.picture.contacts.some((each) => each.id === state.contact?.id);
export const mayWrite = () => state.session.access === "write" && state.link.open;

/** The time since a contact's last update, by the service's clock. @param {Contact} contact */
export function contactAgeS({ platform, time }) {
  const last = state.platforms?.find((each) => each.id === platform);
  return last?.time ? (last.age_s ?? 0) + (Date.parse(last.time) - Date.parse(time)) / 1000 : 0;
}

/** One contact for each target, in the picture's order: the selected one, or else the shown platform's. */
export function listed() {
  const rank = (/** @type {string} */ id) =>
    id === state.contact?.id ? 0 : id.slice(0, id.lastIndexOf("-")) === state.platform ? 1 : 2;
  const held = new Set(state.picture.contacts.map((each) => each.id));
  return state.picture.contacts.filter(
    ({ id, same_as }) =>
      !same_as?.some((other) => held.has(other) && (rank(other) - rank(id) || (other < id ? -1 : 1)) < 0),
  );
}

/** As when old files are fed to a live service. */
export const dataHasOwnClock = () =>
  state.feeds.some((feed) => feed.platforms.length && Math.abs(feed.clock_offset_s ?? 0) > APART_S);

/** One of an alarm's times, marked if it is not the data's. @param {Alarm} alarm @param {string} stamp */
export const alarmClock = (alarm, stamp) =>
  clock(seconds(stamp)) + (SERVICE_ALARMS.includes(alarm.kind) && dataHasOwnClock() ? " wall clock" : "");

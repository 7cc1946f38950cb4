// The platform and the contact on show. Their display data is asked for only while they are.

import { contactPath, Line, poll, request } from "./api.js";
import { nearest } from "./canvas.js";
import { seconds, serial } from "./contact.js";
import { say } from "./dom.js";
import { play, silence } from "./sound.js";
import { append, changed, isHeld, state, view } from "./state.js";
import { urgencies } from "./urgency.js";

export const WATERFALL_S = 900;
export const GRAM_S = 120;
export const BELIEF_S = 600;
export const OWN_TRACK_S = 6 * 3600;
const WORKING_MS = 1000;
/** What is within so many pixels of a click is under it. */
const OVERLAP = 6;
/** An operator needs this long to see that the selection has moved. */
const REACTION_MS = 1500;

const waterfall = new Line(takeFrame);
const lines = new Line(takeFrame);
const spectra = new Line(takeFrame);
const sound = new Line(takeFrame);

/** The last contact that was selected, and when the selection moved to it by itself. */
let last = { id: "", movedMs: -Infinity };

poll(WORKING_MS, lookAtWorking);
view(["alarms", "remarks"], () => rank() && followPicture());

/** @param {string} id */
export function showPlatform(id) {
  if (id === state.platform) return;
  Object.assign(state, { platform: id, rows: [], spectrogram: [], bearings: [] });
  waterfall.dial(`display?platform=${encodeURIComponent(id)}`);
  showNarrowband(state.narrowband);
  changed("platform", "rows");
  if (state.contact?.platform !== id) release();
}

/** @param {boolean} on */
export function showNarrowband(on) {
  Object.assign(state, { narrowband: on, lines: null });
  lines.dial(on && state.platform ? `display?platform=${encodeURIComponent(state.platform)}&lines=true` : null);
  changed("narrowband", "lines");
}

/** Selects a contact, held or past, until the operator lets go of it. @param {string} id */
export async function pin(id) {
  const contact = state.picture.contacts.find((each) => each.id === id) ?? (await history(id)).at(-1);
  if (!contact) return;
  state.pinned = true;
  last = { id, movedMs: -Infinity };
  show(contact);
  if (state.ownTracks.has(contact.platform)) showPlatform(contact.platform);
}

/**
 * Selects the contact under a click. Where several lie under it, each click takes the next.
 * @param {[string, Point][]} targets
 * @param {Point} click
 * @param {number} reach In pixels.
 */
export function pinNearest(targets, click, reach) {
  const id = nearest(targets, click, reach);
  if (!id) return;
  const under = [...new Set(targets.filter((each) => nearest([each], click, OVERLAP)).map(([each]) => each))].sort();
  const place = state.pinned ? under.indexOf(state.contact?.id ?? "") : -1;
  pin(place < 0 ? id : under[(place + 1) % under.length]);
}

/** Pins the selection where it is, so that it does not move on under the operator's hands. */
export function hold() {
  state.pinned = true;
  changed("contact");
}

export function release() {
  state.pinned = false;
  show(mostUrgent());
  last = { id: state.contact?.id ?? "", movedMs: -Infinity };
}

/** Puts the most urgent contact first, and says whether that has moved any. */
function rank() {
  const { contacts } = state.picture;
  const before = [...contacts];
  const urgency = urgencies();
  contacts.sort((a, b) => urgency(b) - urgency(a) || +serial(a.id) - +serial(b.id));
  return contacts.some((each, index) => each !== before[index]);
}

/**
 * The selection moves only when its contact ends or a more urgent one appears, and not while it is
 * pinned or the pointer is on a control that acts on it.
 */
export function followPicture() {
  rank();
  changed("picture");
  const urgency = urgencies();
  const current = state.picture.contacts.find((each) => each.id === state.contact?.id);
  const first = mostUrgent();
  const underHand = matchMedia("(hover)").matches && document.querySelector("#detail form:hover");
  const stays = state.pinned || underHand || (current && first && urgency(current) >= urgency(first));
  show(stays ? (current ?? state.contact) : first);
  if (state.contact && state.contact.id !== last.id)
    last = { id: state.contact.id, movedMs: last.id ? performance.now() : -Infinity };
}

/** Whether the operator can have meant the selected contact. If it has only just taken another's place, they are told. */
export function isMeant() {
  if (performance.now() - last.movedMs > REACTION_MS) return true;
  say(`The selection has just moved to ${last.id}, so nothing was changed. Press again if you mean it.`);
  return false;
}

/** @param {boolean} on */
export function listen(on) {
  state.listening = on && isHeld();
  state.pinned ||= state.listening;
  silence();
  sound.dial(state.listening && state.contact ? `${displayPath(state.contact)}&sound=true` : null);
  changed("listening", "contact");
}

export function redialDisplays() {
  for (const line of [waterfall, lines, spectra, sound]) line.dial();
}

/** After a seek, all that is drawn of the past is asked for again. */
export function showAfresh() {
  Object.assign(state, { rows: [], spectrogram: [], bearings: [], lines: null });
  changed("rows", "lines", "seeks");
  for (const line of [waterfall, lines]) line.dial();
  show(state.contact, false);
}

const mostUrgent = () => state.picture.contacts.find((each) => each.platform === state.platform) ?? null;

/** @param {Contact} contact */
const displayPath = (contact) => `display?contact=${encodeURIComponent(contact.id)}`;

/** @param {Contact} contact */
const beliefOf = (contact) => ({ time: seconds(contact.time), ...contact.belief });

/** @param {string} id @param {number} [since] @returns {Promise<Contact[]>} */
async function history(id, since = 0) {
  /** @type {{ states: (Contact & { lat: number | null })[] }} */
  const { states } = await request(`${contactPath(id)}/history?since=${new Date(since * 1000).toISOString()}`);
  // A stored state holds the fields of its position among its own.
  return states.map((each) => Object.assign(each, { position: each.lat === null ? null : { ...each } }));
}

/** @param {Contact | null} contact @param {boolean} [same] What the page has of its past still holds. */
function show(contact, same = contact?.id === state.contact?.id) {
  state.contact = contact;
  changed("contact");
  if (!same) {
    Object.assign(state, { working: null, spectra: [], beliefs: [] });
    changed("working", "spectra");
    spectra.dial(contact && `${displayPath(contact)}&fine=true`);
    if (contact) Promise.allSettled([lookAtWorking(), lookAtPast(contact)]);
  }
  if (state.listening && !(same && isHeld())) listen(true);
  if (contact && (isHeld() || !same)) append(state.beliefs, beliefOf(contact), BELIEF_S);
}

async function lookAtWorking() {
  if (!state.contact || !isHeld() || !state.link.open || document.hidden) return;
  const working = await request(contactPath(state.contact.id));
  if (working.id === state.contact?.id) state.working = working;
  changed("working");
}

/** The last minutes of a contact that is held, and the whole life of any other. @param {Contact} contact */
async function lookAtPast({ id, time }) {
  const held = isHeld();
  const [past, working] = await Promise.all([
    history(id, held ? seconds(time) - BELIEF_S : 0),
    held ? null : request(`${contactPath(id)}/evidence`).catch(() => null),
  ]);
  if (id !== state.contact?.id || held !== isHeld()) return;
  if (held) state.beliefs.unshift(...past.map(beliefOf).filter((each) => each.time < state.beliefs[0].time));
  else Object.assign(state, { contact: past.at(-1) ?? state.contact, beliefs: past.map(beliefOf), working });
  changed("contact", "working");
}

/** @param {Frame} frame */
function takeFrame(frame) {
  if (frame.type === "row") {
    if (frame.time <= (state.rows.at(-1)?.time ?? 0))
      state.bearings = state.bearings.filter((each) => each.time < frame.time);
    append(state.rows, frame, WATERFALL_S);
    changed("rows");
  } else if (frame.type === "vessels") {
    const oldest = state.rows[0]?.time ?? 0; // the past comes newest first
    state.bearings = [...state.bearings.filter((each) => each.time >= oldest), frame].sort((a, b) => a.time - b.time);
    changed("rows");
  } else if (frame.type === "lines") {
    state.lines = frame;
    changed("lines");
  } else if (frame.type === "wake") {
    state.ownTracks.set(
      frame.platform,
      frame.fixes.map(([time, lat, lon]) => ({ time, lat, lon })),
    );
    changed("ownTracks");
  } else if (frame.type === "spectra") {
    if (frame.step_s !== state.spectra.at(-1)?.step_s) state.spectra = []; // a stored gram, or the end of one
    append(state.spectra, frame, GRAM_S * (frame.step_s ?? 1));
    changed("spectra");
  } else if (frame.type === "spectrum") {
    append(state.spectrogram, frame, WATERFALL_S);
    changed("rows");
  } else if (frame.type === "sound") {
    play(frame);
  }
}

// The head of the selected contact: what it is, where, and why.

import { bearingOf, clock, duration, kindOf, otherBearings, percent, seconds, TITLES, vesselName } from "../contact.js";
import { byId, facts, mark, setText } from "../dom.js";
import { shortcut } from "../keys.js";
import { listen, release } from "../selection.js";
import { contactAgeS, isHeld, state, view } from "../state.js";
import { shipType } from "../vessels.js";

const panel = byId("detail");
const listenButton = byId("listen", HTMLButtonElement);
const showFacts = facts(byId("detail-facts"));

/** @typedef {import("../dom.js").Fact} Fact */

/** In degrees a minute, as a navigator gives it. A mirror image draws the other way. @param {Contact} contact @returns {Fact} */
function bearingRate({ bearing_rate_deg_s, mirror_deg }) {
  if (typeof bearing_rate_deg_s !== "number") return ["Drawing", null];
  const perMinute = Math.abs(60 * bearing_rate_deg_s).toFixed(1);
  const side = typeof mirror_deg === "number" ? "" : bearing_rate_deg_s > 0 ? "right " : "left ";
  return perMinute === "0.0" ? ["Steady", "bearing"] : ["Drawing", `${side}${perMinute}°/min`];
}

/** When it was last heard, unless that is now. @param {Contact} contact @returns {Fact} */
function lastHeard(contact) {
  const time = seconds(contact.time);
  if (isHeld() && !contact.stale) return ["Stale since", null];
  if (contact.packet) return ["By packet,", `${duration(contactAgeS(contact))} old: ${clock(time)}`];
  if (isHeld()) return ["Stale since", clock(time)];
  return [state.playback && time > seconds(state.playback.time) ? "Not yet held, as at" : "Ended at", clock(time)];
}

/** @param {Contact} contact @returns {Fact[]} */
function particulars(contact) {
  const { bearing_deg, bearing_sd_deg, snr_db, level_db, level_re, vessel } = contact;
  const spread = bearing_sd_deg ? ` ± ${bearing_sd_deg.toFixed(1)}°` : "";
  const ship = vessel && state.vessels.find((each) => each.mmsi === vessel.mmsi);
  return [
    lastHeard(contact),
    ["Known as", contact.known_as],
    ["AIS", vessel && [vesselName(vessel), ship && shipType(ship)].filter(Boolean).join(", ")],
    ["Bearing", bearing_deg === null ? "unknown" : `${bearingOf(contact)}${spread} ${otherBearings(contact)}`.trim()],
    bearingRate(contact),
    ["SNR", typeof snr_db === "number" && `${Math.round(snr_db)} dB`],
    ["Level", typeof level_db === "number" && `${Math.round(level_db)} dB re ${level_re?.replace("uPa", "µPa")}`],
    ["Same as", contact.same_as?.join(", ")],
  ];
}

/** @param {Contact} contact */
function verdict(contact) {
  const kind = kindOf(contact);
  if (kind === "uncertain") return TITLES[kind];
  return `${TITLES[kind]}${kind === "dark" ? ", surface" : ""} ${percent(contact.belief[contact.label])}%`;
}

view(["contact", "listening", "spectra", "platforms", "vessels"], () => {
  const { contact } = state;
  mark(panel, "data-empty", !contact);
  if (!contact) return;
  const kind = kindOf(contact);
  mark(panel, "data-past", !isHeld() || !!contact.stale);
  for (const each of [byId("detail-symbol"), byId("detail-verdict")]) mark(each, "data-kind", kind);
  setText(byId("detail-id"), contact.id);
  setText(byId("detail-verdict"), verdict(contact));
  showFacts(particulars(contact));
  setText(byId("reason"), `${contact.reason}.`);
  byId("follow").hidden = !state.pinned;
  listenButton.disabled = !state.listening && !(isHeld() && state.spectra.length);
  mark(listenButton, "aria-pressed", state.listening);
  setText(listenButton, state.listening ? "Listening" : "Listen");
});

byId("follow").onclick = release;
listenButton.onclick = () => listen(!state.listening);
shortcut("Listen to its beam", { l: () => listenButton.click() });

// The head of the selected contact: what it is, where, and why.

import { bearingOf, clock, duration, kindOf, otherBearings, percent, seconds, TITLES, vesselName } from "../contact.js";
import { byId, mark, setText } from "../dom.js";
import { shortcut } from "../keys.js";
import { listen, release } from "../selection.js";
import { contactAgeS, isHeld, state, view } from "../state.js";

const panel = byId("detail");
const listenButton = byId("listen", HTMLButtonElement);

/** In degrees a minute, as a navigator gives it. @param {number} rateDegS Clockwise. */
function bearingRate(rateDegS) {
  const perMinute = Math.abs(60 * rateDegS).toFixed(1);
  return perMinute === "0.0" ? "Steady bearing" : `Drawing ${rateDegS > 0 ? "right" : "left"} ${perMinute}°/min`;
}

/** @param {Contact} contact */
function facts(contact) {
  const { bearing_deg, bearing_sd_deg, bearing_rate_deg_s, vessel } = contact;
  const spread = bearing_sd_deg ? ` ± ${bearing_sd_deg.toFixed(1)}°` : "";
  const stale = isHeld() ? "Stale since" : "Ended at";
  const past = contact.packet ? `By packet, ${duration(contactAgeS(contact))} old:` : stale;
  const parts = [
    (!isHeld() || contact.stale) && `${past} ${clock(seconds(contact.time))}`,
    contact.known_as && `Known as ${contact.known_as}`,
    bearing_deg === null ? "No bearing" : `${bearingOf(contact)}${spread} ${otherBearings(contact)}`.trim(),
    typeof bearing_rate_deg_s === "number" && bearingRate(bearing_rate_deg_s),
    contact.same_as && `Same as ${contact.same_as.join(", ")}`,
    vessel && vesselName(vessel),
  ];
  return parts.filter(Boolean).join("  ·  ");
}

/** @param {Contact} contact */
function verdict(contact) {
  const kind = kindOf(contact);
  if (kind === "uncertain") return TITLES[kind];
  return `${TITLES[kind]}${kind === "dark" ? ", surface" : ""} ${percent(contact.belief[contact.label])}%`;
}

view(["contact", "listening", "spectra", "platforms"], () => {
  const { contact } = state;
  mark(panel, "data-empty", !contact);
  if (!contact) return;
  const kind = kindOf(contact);
  mark(panel, "data-past", !isHeld() || !!contact.stale);
  for (const each of [byId("detail-symbol"), byId("detail-verdict")]) mark(each, "data-kind", kind);
  setText(byId("detail-id"), contact.id);
  setText(byId("detail-verdict"), verdict(contact));
  setText(byId("detail-facts"), facts(contact));
  setText(byId("reason"), `${contact.reason}.`);
  byId("follow").hidden = !state.pinned;
  listenButton.disabled = !state.listening && !(isHeld() && state.spectra.length);
  mark(listenButton, "aria-pressed", state.listening);
  setText(listenButton, state.listening ? "Listening" : "Listen");
});

byId("follow").onclick = release;
listenButton.onclick = () => listen(!state.listening);
shortcut("Listen to its beam", { l: () => listenButton.click() });

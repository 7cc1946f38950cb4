// Where the selected contact is and where it is going or, while that is unknown, which turn would show it.

import { clock, coordinates, degrees, distance, duration, seconds } from "../contact.js";
import { byId, facts } from "../dom.js";
import { isHeld, state, view } from "../state.js";

const SOURCES = {
  echo: "echo",
  sonar: "sonar",
  fix: "cross-fix",
  ais: "AIS",
  motion: "motion analysis",
  reflection: "surface reflection",
  doppler: "Doppler",
};

/** @param {Contact} contact */
function range({ range_m, range_sd_m, range_by }) {
  if (range_m === null) return null;
  const spread = range_sd_m ? ` ± ${distance(Math.max(range_sd_m, 10))}` : "";
  return `${distance(range_m)}${spread}${range_by ? ` by ${SOURCES[range_by]}` : ""}`;
}

/** @param {Contact} contact */
function closest({ cpa_m, cpa_time, time }) {
  if (typeof cpa_m !== "number" || !cpa_time) return null;
  if (!isHeld()) return `${distance(cpa_m)} at ${clock(seconds(cpa_time))}`;
  const aheadS = seconds(cpa_time) - seconds(time);
  return `${distance(cpa_m)} ${aheadS < 0 ? `${duration(-aheadS)} ago` : `in ${duration(aheadS)}`}`;
}

/** With the half-axes of its 95% ellipse, which an old history may lack. @param {Contact} contact */
const place = ({ position: fix }) =>
  fix && coordinates(fix) + (fix.major_m === null ? "" : ` ± ${distance(fix.major_m)} × ${distance(fix.minor_m)}`);

/** @param {Turn} turn */
function advice({ course_deg, turn_deg, after_s }) {
  const turn = `turn ${Math.abs(turn_deg)}° to ${turn_deg < 0 ? "port" : "starboard"}, onto ${degrees(course_deg)}`;
  return `${after_s ? `hold this course for ${duration(after_s)}, then ` : ""}${turn}`;
}

const show = facts(byId("motion"));

view(["contact", "working"], () => {
  const { contact } = state;
  if (!contact) return;
  const { course_deg, speed_kn, depth_m } = contact;
  const { best_turn, turned_time } = state.working?.motion ?? {};
  show([
    ["Range", range(contact)],
    ["For a range,", contact.range_m === null && best_turn && isHeld() && !contact.stale && advice(best_turn)],
    ["Course", typeof course_deg === "number" && degrees(course_deg)],
    ["Speed", typeof speed_kn === "number" && `${speed_kn.toFixed(1)} kn`],
    ["Closest", closest(contact)],
    ["Depth", typeof depth_m === "number" && `${Math.round(depth_m)} m`],
    ["Turned at", turned_time && clock(seconds(turned_time))],
    ["Position", place(contact)],
  ]);
});

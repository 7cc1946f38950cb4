// Where the selected contact is and where it is going or, while that is unknown, which turn would show it.

import { clock, degrees, distance, duration, seconds } from "../contact.js";
import { byId, setText } from "../dom.js";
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
  return `Range ${distance(range_m)}${spread}${range_by ? ` by ${SOURCES[range_by]}` : ""}`;
}

/** @param {Contact} contact */
function closest({ cpa_m, cpa_time, time }) {
  if (typeof cpa_m !== "number" || !cpa_time) return null;
  const aheadS = seconds(cpa_time) - seconds(time);
  return `Closest ${distance(cpa_m)} ${aheadS < 0 ? `${duration(-aheadS)} ago` : `in ${duration(aheadS)}`}`;
}

/** @param {Turn} turn */
function advice({ course_deg, turn_deg, after_s }) {
  const turn = `turn ${Math.abs(turn_deg)}° to ${turn_deg < 0 ? "port" : "starboard"}, onto ${degrees(course_deg)}`;
  return `For a range, ${after_s ? `hold this course for ${duration(after_s)}, then ` : ""}${turn}`;
}

view(["contact", "working"], () => {
  const { contact } = state;
  if (!contact) return;
  const { course_deg, speed_kn, depth_m } = contact;
  const { best_turn, turned_time } = state.working?.motion ?? {};
  const parts = [
    range(contact) ?? (best_turn && isHeld() && !contact.stale && advice(best_turn)),
    typeof course_deg === "number" && `Course ${degrees(course_deg)}`,
    typeof speed_kn === "number" && `${speed_kn.toFixed(1)} kn`,
    closest(contact),
    typeof depth_m === "number" && `Depth ${Math.round(depth_m)} m`,
    turned_time && `Turned at ${clock(seconds(turned_time))}`,
  ];
  setText(byId("motion"), parts.filter(Boolean).join("  ·  "));
});

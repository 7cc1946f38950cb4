// Each platform's place, compass, array and noise, above the table of feeds.

import { coordinates, degrees, distance } from "../contact.js";
import { byId, facts, list, make } from "../dom.js";
import { placeOf } from "../geo.js";
import { state, view } from "../state.js";
import { describeNoise } from "./noise.js";

/** The faults of a feed that last until the array is mended. */
const ARRAY_FAULTS = { miswired: "miswired array", dead_channel: "dead channel" };
/** A compass is worth calibrating when ships on AIS show it to be so far off, and by two standard deviations. */
const BIAS_DEG = 5;

/** What has been wrong with a platform's sensors since the service started. @param {Platform} platform */
export function sensorFaults({ id, compass_bias_deg, compass_bias_sd_deg }) {
  // A sender of several platforms counts their faults together, and only its last message says whose they are.
  const feeds = state.feeds.filter(
    ({ platforms, last_reject }) => platforms.includes(id) && (platforms.length === 1 || last_reject?.includes(id)),
  );
  const faults = Object.entries(ARRAY_FAULTS).filter(([reason]) => feeds.some((feed) => feed.rejects[reason]));
  const biasDeg = Math.abs(compass_bias_deg ?? 0);
  const biased = biasDeg > Math.max(BIAS_DEG, 2 * (compass_bias_sd_deg ?? 0));
  return [...faults.map(([, text]) => text), ...(biased ? [`compass ${biasDeg.toFixed(0)}° off`] : [])];
}

/** @param {Platform} platform @returns {import("../dom.js").Fact[]} */
function particulars(platform) {
  const { id, position_sd_m, heading_deg, compass_bias_deg, compass_bias_sd_deg } = platform;
  const place = placeOf(platform);
  const faults = sensorFaults(platform).join(", ");
  const noise = state.picture.noise.filter((each) => each.platform === id);
  const bias = `${compass_bias_deg?.toFixed(1)}° ± ${compass_bias_sd_deg?.toFixed(1)}°, corrected`;
  return [
    ["Position", place ? coordinates(place) + (position_sd_m ? ` ± ${distance(position_sd_m)}` : "") : "unknown"],
    ["Heading", heading_deg === null ? "unknown" : degrees(heading_deg)],
    ["Compass bias", compass_bias_deg !== null && bias],
    ["Faults", faults ? `${faults}. Run halocline check or calibrate on its recordings` : "none found"],
    ["Hears", noise.map(describeNoise).join("; ")],
  ];
}

const show = list(
  byId("platform-rows"),
  (/** @type {Platform} */ each) => each.id,
  ({ id }) => {
    const cell = make("td", "facts");
    const showFacts = facts(cell);
    return [make("tr", "", make("td", "", id), cell), (platform) => showFacts(particulars(platform))];
  },
);

const dialog = byId("feeds", HTMLDialogElement);
dialog.ontoggle = view(["platforms", "picture"], () => dialog.open && show(state.platforms ?? []));

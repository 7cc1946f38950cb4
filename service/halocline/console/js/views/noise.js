// Own noise and sectors of noise. They are never contacts, so they are grey, and a click does not select them.

import { area, line, rule } from "../canvas.js";
import { bearingOf } from "../contact.js";
import { along, apartDeg } from "../geo.js";
import { colours } from "../palette.js";
import { state } from "../state.js";

/** A point source is drawn, and can be pointed at, this wide. */
const LEAST_WIDTH_DEG = 12;
const ARC_STEP_DEG = 3;
/** In pixels, as are the next two. */
const BAND = 5;
const CROSS = 3.5;
/** Own noise is metres away, which no plan can show. Its cross stands this far from the platform. */
export const OWN_OFFSET = 26;
const BAND_ALPHA = 0.55;
const SHADE_ALPHA = 0.1;

/** That of the platform on show, the narrowest first. @param {boolean} relative Whether the plot's bearings run from the bow. */
export const shownNoise = (relative) =>
  state.picture.noise
    .filter((each) => each.platform === state.platform && each.bearing_relative === relative)
    .sort((a, b) => a.width_deg - b.width_deg);

/** @param {Noise} noise */
const widthDeg = (noise) => Math.max(noise.width_deg, LEAST_WIDTH_DEG);

/** @param {Noise} noise @param {number} bearingDeg */
const covers = (noise, bearingDeg) => apartDeg(bearingDeg, noise.bearing_deg) <= widthDeg(noise) / 2;

/** In words, the first of these that covers a bearing. @param {Noise[]} noise @param {number} bearingDeg */
export function describeNoiseAt(noise, bearingDeg) {
  const found = noise.find((each) => covers(each, bearingDeg));
  return found ? describeNoise(found) : null;
}

/** @param {Noise} noise */
export function describeNoise(noise) {
  const parts = [
    `${noise.kind === "own" ? "Own noise" : "Noise sector"} ${bearingOf(noise)}`,
    noise.kind === "sector" && `${Math.round(noise.width_deg)}° wide`,
    noise.range_m !== null && `${noise.range_m.toFixed(1)} m away`,
    noise.level_db !== null && `${Math.round(noise.level_db)} dB`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** @param {Pen} pen @param {Point} at */
function drawCross(pen, at) {
  for (const deg of [45, 135])
    line(pen, [along(at, deg, CROSS * Math.SQRT2), along(at, deg, -CROSS * Math.SQRT2)], colours.dim, 1.5);
}

/** A sector is shaded, with a band on the compass ring. @param {Pen} pen @param {import("./plan.js").Chart} chart @param {Noise[]} noise */
export function drawNoiseOnPlan(pen, { centre, radius }, noise) {
  for (const each of noise) {
    if (each.kind === "own") {
      drawCross(pen, along(centre, each.bearing_deg, OWN_OFFSET));
      continue;
    }
    const steps = Math.ceil(widthDeg(each) / ARC_STEP_DEG);
    const arc = (/** @type {number} */ length) =>
      Array.from({ length: steps + 1 }, (_, step) =>
        along(centre, each.bearing_deg + widthDeg(each) * (step / steps - 0.5), length),
      );
    area(pen, [centre, ...arc(radius)], colours.dim, SHADE_ALPHA);
    area(pen, [...arc(radius), ...arc(radius - BAND).reverse()], colours.dim, BAND_ALPHA);
  }
}

/** Along the bearing axis at the foot, so that it hides none of the newest sound. @param {Pen} pen @param {import("./waterfall.js").Chart} chart @param {Noise[]} noise */
export function drawNoiseOnWaterfall(pen, chart, noise) {
  const foot = chart.y + chart.height;
  for (const each of noise) {
    const { x } = chart.at(each.bearing_deg, chart.now);
    const width = Math.round((chart.width * widthDeg(each)) / 360);
    // What runs off one edge of the plot comes in at the other.
    for (const middle of [x - chart.width, x, x + chart.width]) {
      if (each.kind === "own") drawCross(pen, { x: middle, y: foot - BAND - 2 * CROSS });
      else rule(pen, { x: middle - width / 2, y: foot - BAND, width, height: BAND }, colours.dim, BAND_ALPHA);
    }
  }
}

// AIS vessels on the plan.

import { area, line, rule } from "../canvas.js";
import { along, runM, VECTOR_MIN } from "../geo.js";
import { square } from "../labels.js";
import { colours } from "../palette.js";
import { vesselsByRange } from "../vessels.js";

const UNDER_WAY_KN = 0.5;
const CROWD_VECTOR_MIN = 1;
/** The corners of a vessel's symbol, as angle from its course and pixels. */
const HULL = [
  [0, 7],
  [140, 6],
  [180, 2],
  [220, 6],
];
/** A vessel that has not reported for this long is dead-reckoned, and drawn faint. */
export const OLD_S = 200;
/** With more vessels in view, those that are not matched are drawn small. */
const CROWD = 150;

/** @typedef {import("./plan.js").Chart} Chart */
/** @typedef {import("../vessels.js").RangedVessel} RangedVessel */

/** Where a vessel will be, if it is under way. @param {Chart} chart @param {Vessel} vessel @param {Point} at @param {number} minutes */
const ahead = (chart, { cog_deg, sog_kn }, at, minutes) =>
  cog_deg !== null && sog_kn !== null && sog_kn >= UNDER_WAY_KN
    ? along(at, cog_deg, runM(sog_kn, minutes) * chart.perM)
    : null;

/** @param {Pen} pen @param {Chart} chart @param {Vessel} vessel @param {Point} at */
function drawVessel(pen, chart, vessel, at) {
  const [alpha, tip] = [vessel.age_s > OLD_S ? 0.4 : 1, ahead(chart, vessel, at, VECTOR_MIN)];
  if (!tip) return rule(pen, square(at, 4), colours.vessel, alpha);
  pen.globalAlpha = alpha;
  line(pen, [at, tip], colours.vessel);
  area(
    pen,
    HULL.map(([deg, length]) => along(at, (vessel.cog_deg ?? 0) + deg, length)),
    colours.vessel,
    alpha,
  );
}

/** Many vessels as dots with short vectors, in one stroke. @param {Pen} pen @param {Chart} chart @param {[RangedVessel, Point][]} crowd */
function drawCrowd(pen, chart, crowd) {
  Object.assign(pen, { fillStyle: colours.vessel, strokeStyle: colours.vessel, lineWidth: 1, globalAlpha: 0.6 });
  pen.setLineDash([]);
  pen.beginPath();
  for (const [{ vessel }, at] of crowd) {
    pen.fillRect(Math.round(at.x) - 1, Math.round(at.y) - 1, 2, 2);
    const tip = ahead(chart, vessel, at, CROWD_VECTOR_MIN);
    if (!tip) continue;
    pen.moveTo(at.x, at.y);
    pen.lineTo(tip.x, tip.y);
  }
  pen.stroke();
  pen.globalAlpha = 1;
}

/** @param {Pen} pen @param {Chart} chart @param {Map<number, string>} matched @returns {[RangedVessel, Point][]} Those in view, matched first. */
export function drawVessels(pen, chart, matched) {
  /** @type {[RangedVessel, Point][][]} */
  const [named, others] = [[], []];
  for (const each of vesselsByRange()) {
    if (each.rangeM * chart.perM > chart.radius) break;
    (matched.has(each.vessel.mmsi) ? named : others).push([
      each,
      along(chart.centre, each.bearingDeg, each.rangeM * chart.perM),
    ]);
  }
  const [seen, crowded] = [[...named, ...others], others.length > CROWD];
  if (crowded) drawCrowd(pen, chart, others);
  for (const [{ vessel }, at] of crowded ? named : seen) drawVessel(pen, chart, vessel, at);
  return seen;
}

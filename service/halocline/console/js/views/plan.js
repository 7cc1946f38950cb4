// The sea from above, north up, around the platform on show. Only what has a measured position is given one.

import { area, Labels, line, nearest, plot, pointOf, ring, roundUp, rule, write } from "../canvas.js";
import { clock, degrees, distance, duration, seconds, vesselName } from "../contact.js";
import { byId, mark, setText } from "../dom.js";
import { along, lineTo, placeOf, RADIANS, runM, VECTOR_MIN } from "../geo.js";
import { shortcut } from "../keys.js";
import { colours } from "../palette.js";
import { pinNearest } from "../selection.js";
import { shownPlatform, state } from "../state.js";
import { matches, vesselsByRange } from "../vessels.js";
import { describeNoiseAt, drawNoiseOnPlan, OWN_OFFSET, shownNoise } from "./noise.js";
import { drawContacts } from "./wedges.js";

const RANGES_M = [
  200, 400, 800, 1500, 2000, 3000, 4000, 6000, 8000, 10_000, 15_000, 20_000, 30_000, 40_000, 60_000, 100_000, 200_000,
  400_000,
];
const USUAL_RANGE_M = 8000;
/** The plan holds the other platforms, and the closest few vessels, that are this near. */
const NEIGHBOUR_M = 12_000;
const FITTED_VESSELS = 4;
/** Outside the compass ring, for the contacts' symbols. */
const RIM = 20;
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
const OLD_S = 200;
const NAMED = 14;
/** With more vessels in view, those that are not matched are drawn small. */
const CROWD = 150;

/** @type {number | null} */
let chosenM = null;
let fittedM = USUAL_RANGE_M;
/** @type {[string, Point][]} Where a click selects which contact. */
let targets = [];

/** @typedef {{ centre: Point, radius: number, perM: number, labels: Labels, locate: (place: Place) => Point | null }} Chart */
/** @typedef {import("../vessels.js").RangedVessel} RangedVessel */

/** Holds all the ranges. It shrinks only by much, so that it does not hunt. @param {number[]} rangesM */
function fit(rangesM) {
  const wantedM = rangesM.length ? 1.08 * Math.max(...rangesM, USUAL_RANGE_M / 4) : USUAL_RANGE_M;
  if (wantedM > fittedM || wantedM < fittedM / 2) fittedM = RANGES_M.find((each) => each >= wantedM) ?? fittedM;
  return fittedM;
}

/** @param {Pen} pen @param {Chart} chart @param {number} rangeM */
function drawRings(pen, { centre, radius, perM, labels }, rangeM) {
  const stepM = roundUp(rangeM / 4);
  for (let each = stepM; each < rangeM; each += stepM) ring(pen, centre, each * perM, colours.line);
  ring(pen, centre, radius, colours.grid);
  for (let deg = 0; deg < 360; deg += 10)
    line(pen, [along(centre, deg, radius), along(centre, deg, radius - (deg % 30 ? 3 : 7))], colours.grid);
  for (const [index, letter] of [..."NESW"].entries()) {
    const at = along(centre, 90 * index, radius - 15);
    labels.claim({ x: at.x - 5, y: at.y - 5, width: 10, height: 10 });
    write(pen, letter, at);
  }
  const corner = { x: 12, y: labels.bounds.height - 12 };
  labels.beside(`Range ${distance(rangeM)} · rings ${distance(stepM)}`, corner, 0, colours.dim);
}

/** Where a vessel will be, if it is under way. @param {Chart} chart @param {Vessel} vessel @param {Point} at @param {number} minutes */
const ahead = (chart, { cog_deg, sog_kn }, at, minutes) =>
  cog_deg !== null && sog_kn !== null && sog_kn >= UNDER_WAY_KN
    ? along(at, cog_deg, runM(sog_kn, minutes) * chart.perM)
    : null;

/** @param {Pen} pen @param {Chart} chart @param {Vessel} vessel @param {Point} at */
function drawVessel(pen, chart, vessel, at) {
  const [alpha, tip] = [vessel.age_s > OLD_S ? 0.4 : 1, ahead(chart, vessel, at, VECTOR_MIN)];
  if (!tip) return rule(pen, { x: at.x - 2, y: at.y - 2, width: 4, height: 4 }, colours.vessel, alpha);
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
function drawVessels(pen, chart, matched) {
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

/** The ranges that a fitted plan holds. @param {Contact[]} own @param {Map<number, string>} matched */
function rangesToFit(own, matched) {
  const here = placeOf(shownPlatform());
  const rangeTo = (/** @type {Place | null} */ place) => (here && place ? lineTo(here, place).rangeM : 0);
  const fleetM = (state.platforms ?? []).map(placeOf).map(rangeTo);
  const closestM = vesselsByRange()
    .slice(0, FITTED_VESSELS)
    .map((each) => each.rangeM);
  return [
    ...own.flatMap((each) => each.range_m ?? []),
    ...own.flatMap((each) => rangeTo(each.position ?? null) || []),
    ...vesselsByRange()
      .filter((each) => matched.has(each.vessel.mmsi))
      .map((each) => each.rangeM),
    ...[...fleetM, ...closestM].filter((each) => each > 0 && each < NEIGHBOUR_M),
  ];
}

/** @param {Pen} pen @param {Chart} chart @param {Platform} platform @param {Point} at */
function drawPlatform(pen, chart, { id, heading_deg, stale }, at) {
  const ownTrack = (state.ownTracks.get(id) ?? []).flatMap((fix) => chart.locate(fix) ?? []);
  const colour = stale ? colours.dim : colours.text;
  line(pen, [...ownTrack, at], colours.dim, 1.25);
  if (heading_deg !== null) line(pen, [along(at, heading_deg, 4), along(at, heading_deg, 14)], colour, 1.5);
  ring(pen, at, 4.5, colour);
  ring(pen, at, 1, colour);
  if ((state.platforms?.length ?? 0) > 1) chart.labels.beside(id, { x: at.x, y: at.y + 11 }, 6, colour);
}

/** A late or silent platform is not where it was when the vessels were placed, which the operator must know. */
function asOf() {
  const [own, time] = [shownPlatform()?.time, state.vesselsTime];
  return own && time && Math.abs(seconds(time) - seconds(own)) > OLD_S ? `, at ${clock(seconds(time))}` : "";
}

/** @param {RangedVessel} ranged */
function describe({ vessel, bearingDeg, rangeM }) {
  const speed = vessel.sog_kn === null ? "" : ` · ${vessel.sog_kn} kn`;
  return `${vesselName(vessel)} · ${degrees(bearingDeg)} ${distance(rangeM)}${speed} · ${duration(vessel.age_s)} old`;
}

/** @param {Chart} chart @param {Point} pointer */
function noiseUnder({ centre, radius }, pointer) {
  const east = pointer.x - centre.x;
  const north = centre.y - pointer.y;
  if (Math.hypot(east, north) > radius) return null;
  const near = Math.hypot(east, north) < 2 * OWN_OFFSET;
  const noise = shownNoise(false).filter((each) => near || each.kind === "sector");
  return describeNoiseAt(noise, Math.atan2(east, north) / RADIANS);
}

const { canvas, again } = plot(
  "plan",
  ["picture", "contact", "vessels", "platforms", "platform", "ownTracks"],
  (pen, width, height, pointer) => {
    const { contacts } = state.picture;
    const here = placeOf(shownPlatform());
    const own = contacts.filter((each) => each.platform === state.platform);
    const matched = matches();
    const rangeM = chosenM ?? fit(rangesToFit(own, matched));

    const centre = { x: width / 2, y: height / 2 - 2 };
    const radius = Math.max(Math.min(width, height) / 2 - RIM, 10);
    const perM = radius / rangeM;
    /** @type {Chart} */
    const chart = {
      centre,
      radius,
      perM,
      labels: new Labels(pen, { x: 0, y: 0, width, height }),
      locate(place) {
        const way = here && lineTo(here, place);
        return way && along(centre, way.bearingDeg, way.rangeM * perM);
      },
    };
    /** @type {Map<string, Point>} */
    const origins = new Map();
    for (const each of state.platforms ?? []) {
      const place = placeOf(each);
      const at = each.id === state.platform ? centre : place && chart.locate(place);
      if (at) origins.set(each.id, at);
    }

    drawNoiseOnPlan(pen, chart, shownNoise(false));
    drawRings(pen, chart, rangeM);
    const finishContacts = drawContacts(pen, chart, contacts, origins);
    const seen = drawVessels(pen, chart, matched);
    targets = finishContacts();
    for (const each of state.platforms ?? []) {
      const at = origins.get(each.id);
      if (at) drawPlatform(pen, chart, each, at);
    }
    chart.labels.claim({ x: centre.x - 6, y: centre.y - 6, width: 12, height: 12 });
    for (const [, { x, y }] of seen.slice(0, NAMED)) chart.labels.claim({ x: x - 4, y: y - 4, width: 8, height: 8 });
    for (const [{ vessel }, at] of seen.slice(0, NAMED))
      chart.labels.beside(vesselName(vessel), at, 9, matched.has(vessel.mmsi) ? colours.vessel : colours.dim);

    const pointed = pointer && nearest(seen, pointer, 14);
    if (pointed) ring(pen, along(centre, pointed.bearingDeg, pointed.rangeM * perM), 9, colours.text);
    const caution = !here
      ? "no position, so no vessels"
      : own.some((each) => each.bearing_relative && each.bearing_deg !== null) && "no heading, so no bearings";
    const underPointer = pointed ? describe(pointed) : pointer && noiseUnder(chart, pointer);
    setText(byId("plan-note"), underPointer || caution || `${seen.length} of ${state.vessels.length} vessels${asOf()}`);
    mark(byId("zoom-fit"), "aria-pressed", chosenM === null);
  },
);

/** @param {number | null} step Outwards; null fits. */
function zoom(step) {
  chosenM = step === null ? null : (RANGES_M[RANGES_M.indexOf(chosenM ?? fittedM) + step] ?? chosenM);
  again();
}

canvas.onclick = (event) => pinNearest(targets, pointOf(event), 20);
byId("zoom-in").onclick = () => zoom(-1);
byId("zoom-out").onclick = () => zoom(1);
byId("zoom-fit").onclick = () => zoom(null);
shortcut("Plan: fit, zoom in, zoom out", { 0: () => zoom(null), "+": () => zoom(-1), "-": () => zoom(1) });

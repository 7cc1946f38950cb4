// The sea from above, north up, around the platform on show. Only what has a measured position is given one.

import { line, nearest, plot, pointOf, ring, roundUp, write } from "../canvas.js";
import { clock, degrees, distance, seconds, vesselName } from "../contact.js";
import { byId, mark, setText } from "../dom.js";
import { along, lineTo, placeOf, RADIANS } from "../geo.js";
import { shortcut } from "../keys.js";
import { Labels, square } from "../labels.js";
import { colours } from "../palette.js";
import { pinNearest } from "../selection.js";
import { shownPlatform, state } from "../state.js";
import { chooseVessel, matches, shipType, vesselsByRange } from "../vessels.js";
import { drawCoast } from "./coast.js";
import { describeNoiseAt, drawNoiseOnPlan, OWN_OFFSET, shownNoise } from "./noise.js";
import { drawVessels, OLD_S } from "./ships.js";
import { drawContacts } from "./wedges.js";

const RANGES_M = [
  200, 400, 800, 1500, 2000, 3000, 4000, 6000, 8000, 10_000, 15_000, 20_000, 30_000, 40_000, 60_000, 100_000, 200_000,
  400_000,
];
const USUAL_RANGE_M = 8000;
const LEAST_FITTED_M = 700;
/** The plan holds the other platforms, and the closest few vessels, that are this near. */
const NEIGHBOUR_M = 12_000;
const FITTED_VESSELS = 4;
/** Outside the compass ring, for the contacts' symbols. */
const RIM = 20;
const NAMED = 14;
/** In pixels, from the pointer to what it means. */
const REACH = 20;

/** @type {number | null} */
let chosenM = null;
let fittedM = USUAL_RANGE_M;
/** @type {[string, Point][]} Where a click selects which contact. */
let targets = [];
/** @type {[RangedVessel, Point][]} The vessels in view, matched first. */
let seen = [];

/**
 * @typedef {object} Chart
 * @property {Point} centre
 * @property {number} radius Of the compass ring.
 * @property {number} perM Pixels in a metre.
 * @property {Labels} labels
 * @property {(place: Place) => Point | null} locate
 * @property {(point: Point) => boolean} holds Whether it is inside the compass ring.
 */
/** @typedef {import("../vessels.js").RangedVessel} RangedVessel */

/** What is heard, and the platforms that hear it. Vessels that nobody hears count only while nothing else has a range. */
function rangesToFit() {
  const here = placeOf(shownPlatform());
  const rangeTo = (/** @type {Place | null | undefined} */ place) => (here && place ? lineTo(here, place).rangeM : 0);
  const isNeighbour = (/** @type {number} */ rangeM) => rangeM > 0 && rangeM < NEIGHBOUR_M;
  const matched = matches();
  const own = state.picture.contacts.filter((each) => each.platform === state.platform);
  const wanted = vesselsByRange().filter(({ vessel }) => matched.has(vessel.mmsi) || vessel.mmsi === state.chosenMmsi);
  const rangesM = [
    ...own.flatMap((each) => rangeTo(each.position) || (each.range_m ?? [])),
    ...wanted.map((each) => each.rangeM),
    ...(state.platforms ?? []).map(placeOf).map(rangeTo).filter(isNeighbour),
  ];
  const closest = vesselsByRange().slice(0, FITTED_VESSELS);
  return rangesM.length ? rangesM : closest.map((each) => each.rangeM).filter(isNeighbour);
}

/** Holds all the ranges. It shrinks only by much, so that it does not hunt. @param {number[]} rangesM */
function fit(rangesM) {
  const wantedM = rangesM.length ? Math.max(1.08 * Math.max(...rangesM), LEAST_FITTED_M) : USUAL_RANGE_M;
  if (wantedM > fittedM || wantedM < fittedM / 1.7) fittedM = RANGES_M.find((each) => each >= wantedM) ?? fittedM;
  return fittedM;
}

/** @param {Pen} pen @param {number} width @param {number} height @param {number} rangeM @returns {Chart} */
function chartOf(pen, width, height, rangeM) {
  const here = placeOf(shownPlatform());
  const centre = { x: width / 2, y: height / 2 - 2 };
  const radius = Math.max(Math.min(width, height) / 2 - RIM, 10);
  const perM = radius / rangeM;
  return {
    centre,
    radius,
    perM,
    labels: new Labels(pen, { x: 0, y: 0, width, height }),
    locate(place) {
      const way = here && lineTo(here, place);
      return way && along(centre, way.bearingDeg, way.rangeM * perM);
    },
    holds: ({ x, y }) => Math.hypot(x - centre.x, y - centre.y) <= radius,
  };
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
    labels.reserve(square(at, 10));
    write(pen, letter, at);
  }
  const foot = labels.bounds.height - 12;
  labels.beside(`Range ${distance(rangeM)}`, { x: 12, y: foot - 14 }, 0, colours.dim);
  labels.beside(`Rings ${distance(stepM)}`, { x: 12, y: foot }, 0, colours.dim);
}

/** @param {Chart} chart @returns {[Platform, Point][]} */
function locatePlatforms(chart) {
  return (state.platforms ?? []).flatMap((each) => {
    const place = placeOf(each);
    const at = each.id === state.platform ? chart.centre : place && chart.locate(place);
    return at ? [[each, at]] : [];
  });
}

/** @param {Pen} pen @param {Chart} chart @param {Platform} platform @param {Point} at */
function drawPlatform(pen, chart, { id, heading_deg, stale }, at) {
  const ownTrack = (state.ownTracks.get(id) ?? []).flatMap((fix) => chart.locate(fix) ?? []);
  const colour = stale ? colours.dim : colours.text;
  line(pen, [...ownTrack, at], colours.dim, 1.25);
  if (heading_deg !== null) line(pen, [along(at, heading_deg, 4), along(at, heading_deg, 14)], colour, 1.5);
  ring(pen, at, 4.5, colour);
  ring(pen, at, 1, colour);
  chart.labels.reserve(square(at, 12));
}

/** A vessel that is a contact with a position has been named with that. @param {Pen} pen @param {Chart} chart */
function nameVessels(pen, { labels }) {
  const matched = matches();
  const named = new Set(state.picture.contacts.map((each) => each.position && each.vessel?.mmsi));
  const unnamed = seen.filter(([{ vessel }]) => !named.has(vessel.mmsi));
  const chosen = unnamed.filter(([{ vessel }]) => vessel.mmsi === state.chosenMmsi);
  const first = [...new Set([...chosen, ...unnamed.slice(0, NAMED)])];
  for (const [, at] of first) labels.reserve(square(at, 8));
  for (const [, at] of chosen) ring(pen, at, 9, colours.text);
  for (const [{ vessel }, at] of first) {
    if (vessel.mmsi === state.chosenMmsi) labels.around(vesselName(vessel), at, 13, colours.text);
    else if (matched.has(vessel.mmsi)) labels.around(vesselName(vessel), at, 9, colours.vessel);
    else labels.beside(vesselName(vessel), at, 9, colours.dim);
  }
}

/** @param {Pen} pen @param {Chart} chart @param {Point} pointer */
function describeUnder(pen, { centre, perM, holds }, pointer) {
  const pointed = nearest(seen, pointer, 14);
  if (pointed) {
    const { vessel, bearingDeg, rangeM } = pointed;
    ring(pen, along(centre, bearingDeg, rangeM * perM), 9, colours.text);
    const where = `${distance(rangeM)} at ${degrees(bearingDeg)}`;
    return [vesselName(vessel), shipType(vessel), where].filter(Boolean).join(" · ");
  }
  const east = pointer.x - centre.x;
  const north = centre.y - pointer.y;
  const near = Math.hypot(east, north) < 2 * OWN_OFFSET;
  const noise = shownNoise(false).filter((each) => near || each.kind === "sector");
  return holds(pointer) && describeNoiseAt(noise, Math.atan2(east, north) / RADIANS);
}

/** What the plan leaves out, or else how many vessels it shows. */
function summary() {
  const platform = shownPlatform();
  const own = state.picture.contacts.filter((each) => each.platform === state.platform);
  if (!placeOf(platform)) return "no position, so no vessels";
  if (own.some((each) => each.bearing_relative && each.bearing_deg !== null)) return "no heading, so no bearings";
  // A late or silent platform is not where it was when the vessels were placed, which the operator must know.
  const time = state.vesselsTime;
  const apart = platform?.time && time && Math.abs(seconds(time) - seconds(platform.time)) > OLD_S;
  return `${seen.length} of ${state.vessels.length} vessels${apart ? `, at ${clock(seconds(time))}` : ""}`;
}

const { canvas, again } = plot(
  "plan",
  ["picture", "contact", "vessels", "chosenMmsi", "platforms", "platform", "ownTracks"],
  (pen, width, height, pointer) => {
    const here = placeOf(shownPlatform());
    const rangeM = chosenM ?? fit(rangesToFit());
    const chart = chartOf(pen, width, height, rangeM);
    const platforms = locatePlatforms(chart);

    if (here) drawCoast(pen, chart, here, rangeM);
    drawNoiseOnPlan(pen, chart, shownNoise(false));
    drawRings(pen, chart, rangeM);
    const finishContacts = drawContacts(pen, chart, new Map(platforms.map(([{ id }, at]) => [id, at])));
    seen = drawVessels(pen, chart, matches());
    for (const [platform, at] of platforms) drawPlatform(pen, chart, platform, at);
    targets = finishContacts();
    if (platforms.length > 1)
      for (const [{ id, stale }, at] of platforms) chart.labels.around(id, at, 9, stale ? colours.dim : colours.text);
    nameVessels(pen, chart);

    setText(byId("plan-note"), (pointer && describeUnder(pen, chart, pointer)) || summary());
    mark(byId("zoom-fit"), "aria-pressed", chosenM === null);
  },
);

/** @param {number | null} step Outwards; null fits. */
function zoom(step) {
  chosenM = step === null ? null : (RANGES_M[RANGES_M.indexOf(chosenM ?? fittedM) + step] ?? chosenM);
  again();
}

canvas.onclick = (event) => {
  const click = pointOf(event);
  /** @type {[string | RangedVessel, Point][]} A vessel that is a contact too is taken as the contact. */
  const things = [...targets, ...seen.filter(([{ vessel }]) => !matches().has(vessel.mmsi))];
  const thing = nearest(things, click, REACH);
  if (typeof thing === "string") pinNearest(targets, click, REACH);
  else chooseVessel(thing?.vessel.mmsi ?? null);
};
byId("zoom-in").onclick = () => zoom(-1);
byId("zoom-out").onclick = () => zoom(1);
byId("zoom-fit").onclick = () => zoom(null);
shortcut("Plan: fit, zoom in, zoom out", { 0: () => zoom(null), "+": () => zoom(-1), "-": () => zoom(1) });

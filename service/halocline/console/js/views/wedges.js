// Contacts on the plan. A bearing is a wedge, and only a position makes it a point.

import { area, drawSymbol, line, nearest, ring } from "../canvas.js";
import { bearingsOf, kindOf, tagOf, vesselName } from "../contact.js";
import { along, placeOf, RADIANS, runM, VECTOR_MIN } from "../geo.js";
import { square } from "../labels.js";
import { colours } from "../palette.js";
import { listed, state } from "../state.js";
import { drawClosest, drawTrail } from "./trails.js";

const LEAST_HALF_DEG = 1;
const MOST_HALF_DEG = 30;
/** With more contacts, those that are not prominent have no wedge, trail or number. */
export const CROWD = 24;
const OUTSIDE = 10;
const BESIDE = 14;
/** The width in pixels that is kept free of names along a bearing. */
const CLEAR = 10;
/** Of that width. Another platform may lie far off the plan. */
const MOST_STEPS = 100;

/** @param {Contact} contact */
export const isProminent = ({ id, label }) => id === state.contact?.id || label === "underwater";

/** How far a bearing runs from a point before it leaves the compass ring. @param {import("./plan.js").Chart} chart @param {Point} from @param {number} bearingDeg */
function reach({ centre, radius }, from, bearingDeg) {
  const [x, y] = [from.x - centre.x, from.y - centre.y];
  const ahead = x * Math.sin(bearingDeg * RADIANS) - y * Math.cos(bearingDeg * RADIANS);
  return Math.sqrt(ahead ** 2 - x ** 2 - y ** 2 + radius ** 2) - ahead; // NaN or negative if it never crosses
}

/** A name along a contact's bearing would be read as its own. @param {import("./plan.js").Chart} chart @param {Point} from @param {Point} to */
function keepClear({ labels }, from, to) {
  const steps = Math.hypot(to.x - from.x, to.y - from.y) / CLEAR;
  for (let step = 1; step < Math.min(steps - 1, MOST_STEPS); step++) {
    const share = step / steps;
    labels.reserve(square({ x: to.x + share * (from.x - to.x), y: to.y + share * (from.y - to.y) }, CLEAR));
  }
}

/**
 * Draws a contact's line to its position, the ellipse that holds it 95 times in 100, and its vector.
 * @param {Pen} pen
 * @param {import("./plan.js").Chart} chart
 * @param {Contact} contact
 * @param {Point} from
 * @param {string} colour
 * @returns {Point | null} Null if it has no position inside the compass ring.
 */
function drawFix(pen, { perM, locate, holds }, contact, from, colour) {
  const { position: fix, course_deg, speed_kn } = contact;
  const at = fix && locate(fix);
  if (!fix || !at || !holds(at)) return null;
  pen.globalAlpha = 0.6;
  line(pen, [from, at], colour, 1, [3, 4]);
  pen.setLineDash([]);
  pen.beginPath();
  pen.ellipse(at.x, at.y, fix.minor_m * perM, fix.major_m * perM, fix.major_deg * RADIANS, 0, 2 * Math.PI);
  pen.stroke();
  pen.globalAlpha = 1;
  // A named vessel has its own vector.
  if (typeof course_deg === "number" && speed_kn && !contact.vessel)
    line(pen, [at, along(at, course_deg, runM(speed_kn, VECTOR_MIN) * perM)], colour, 1.5);
  return at;
}

/**
 * Draws the wedges, each two standard deviations to either side.
 * @param {Pen} pen
 * @param {import("./plan.js").Chart} chart
 * @param {Map<string, Point>} origins Where each platform is.
 * @returns {() => [string, Point][]} Draws the symbols, which go over all else, and says where each contact is.
 */
export function drawContacts(pen, chart, origins) {
  const { contacts } = state.picture;
  /** @type {[Contact, Point][]} */
  const symbols = [];
  /** @type {[string, Point][]} */
  const targets = [];
  const shown = new Set(listed());
  for (const contact of contacts.toReversed()) {
    const then = placeOf(contact.packet);
    const from = then ? chart.locate(then) : origins.get(contact.platform);
    if (!from) continue;
    const { id, bearing_deg, range_m } = contact;
    const colour = contact.stale ? colours.dim : colours[kindOf(contact)];
    const selected = id === state.contact?.id;
    const prominent = isProminent(contact);
    const detailed = prominent || contacts.length <= CROWD;
    const fixed = drawFix(pen, chart, contact, from, colour);
    if (fixed) {
      if (detailed && !contact.vessel) keepClear(chart, from, fixed);
      if (!shown.has(contact)) continue;
      if (detailed) drawTrail(pen, chart, contact, colour);
      symbols.push([contact, fixed]);
      targets.push([id, fixed]);
      continue;
    }
    if (bearing_deg === null || contact.bearing_relative) {
      if (range_m !== null) ring(pen, from, range_m * chart.perM, colour, [4, 3]);
      continue;
    }
    const halfDeg = Math.min(Math.max(2 * (contact.bearing_sd_deg ?? 0), LEAST_HALF_DEG), MOST_HALF_DEG);
    const bearingsDeg = bearingsOf(contact);
    for (const deg of bearingsDeg) {
      const edge = reach(chart, from, deg);
      if (!(edge > 0)) continue;
      const ranged = range_m !== null && range_m * chart.perM <= edge;
      const length = ranged ? range_m * chart.perM : edge;
      const fan = [-1, -0.5, 0, 0.5, 1].map((side) => along(from, deg + side * halfDeg, length));
      if (ranged) line(pen, fan, colour, 1.5);
      else if (detailed) area(pen, [from, ...fan], colour, selected ? 0.28 : 0.13);
      pen.globalAlpha = selected ? 0.9 : prominent ? 0.6 : 0.4;
      line(pen, [from, fan[2]], colour, 1, bearingsDeg.length > 1 || ranged ? [3, 4] : []);
      pen.globalAlpha = 1;
      if (detailed && !contact.vessel) keepClear(chart, from, fan[2]);
      const outside = along(from, deg, edge + OUTSIDE);
      // Of two contacts on one bearing, the second has its symbol beside the first's.
      const covers = contacts.length <= CROWD && nearest(symbols, outside, OUTSIDE);
      const at = ranged ? along(from, deg, length) : covers ? along(outside, deg + 90, BESIDE) : outside;
      symbols.push([contact, at]);
      for (const share of [0.4, 0.6, 0.8]) targets.push([id, along(from, deg, share * length)]);
      targets.push([id, at]);
    }
  }
  return () => {
    for (const [contact, at] of symbols) drawSymbol(pen, kindOf(contact), at, contact.id === state.contact?.id);
    for (const [, at] of symbols) chart.labels.reserve(square(at, 10));
    const tagged = symbols.filter(([contact]) => contacts.length <= CROWD || isProminent(contact) || contact.vessel);
    for (const [contact, at] of tagged.toReversed().slice(0, CROWD)) drawTag(pen, chart, contact, at);
    return targets;
  };
}

/** @param {Pen} pen @param {import("./plan.js").Chart} chart @param {Contact} contact @param {Point} at */
function drawTag(pen, chart, contact, at) {
  const { id, vessel, known_as, position } = contact;
  const selected = id === state.contact?.id;
  const name = vessel && position ? vesselName(vessel) : known_as;
  const text = name ? `${tagOf(contact)} ${name}` : tagOf(contact);
  chart.labels.around(text, at, selected ? 12 : 9, vessel && name ? colours.vessel : colours.text);
  if (selected && position && chart.holds(at)) drawClosest(pen, chart, contact, at, colours[kindOf(contact)]);
}

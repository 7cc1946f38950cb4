// Sound by bearing and time, newest on top, under the contacts' tracks and the bearings of AIS vessels.

import { line, plot, pointOf, rule, within, write } from "../canvas.js";
import { bearingsOf, clock, degrees, kindOf, vesselName } from "../contact.js";
import { byId, setText } from "../dom.js";
import { turnDeg } from "../geo.js";
import { drawGram, pooled } from "../gram.js";
import { Labels, square } from "../labels.js";
import { colours } from "../palette.js";
import { pinNearest } from "../selection.js";
import { state } from "../state.js";
import { matches } from "../vessels.js";
import { bearingX, drawBearingAxis, drawHeads } from "./bearings.js";
import { describeNoiseAt, drawNoiseOnWaterfall, shownNoise } from "./noise.js";
import { drawTimeAxis, timeline } from "./timeline.js";
import { traces } from "./traces.js";
import { CROWD } from "./wedges.js";

/** The shading is logarithmic in decibels, so that a faint contact shows beside a loud one. */
const [FAINT_DB, LOUD_DB] = [1, 16];
/** Over all tracks. More would cost time and show nothing more. */
const MAX_POINTS = 1500;
const SHOWN_VESSELS = 8;
/** In pixels. A name that is nearer to a track is read as that contact's, unless it lies along a track of its own. */
const [NAME_APART, MATCHED_NAME_APART] = [26, 16];
/** Too many tracks to give each a rim stand out by the sound's being so much fainter. */
const CROWD_SHADE = 0.55;
/** The pointer reads noise this many pixels up from the bearing axis. */
const NOISE_HEIGHT = 24;
/** Width and dashes, which tell the labels apart without colour. @type {Record<Kind, [number, number[]]>} */
const STROKES = { underwater: [2.5, []], dark: [1.5, []], surface: [1.25, []], uncertain: [1.25, [1.5, 3]] };

/** @type {[string, Point][]} Where a click selects which contact. */
let targets = [];

/** @param {Row} row */
function turned({ body }) {
  const { leftDeg } = state;
  if (!leftDeg || !body.length) return body;
  const cells = new Uint8Array(body.length);
  cells.set(body.subarray(leftDeg));
  cells.set(body.subarray(0, leftDeg), body.length - leftDeg);
  return cells;
}

/** @typedef {import("./timeline.js").Timeline & { at: (bearingDeg: number, time: number) => Point }} Chart */

/**
 * The bearings of the vessels that contacts are matched to, and, fainter, of the nearest others.
 * @param {Pen} pen
 * @param {Chart} chart
 * @param {Map<number, string>} matched
 * @returns {[Pick<Vessel, "mmsi" | "name">, Point][]} Where each line starts, matched vessels first.
 */
function drawVessels(pen, chart, matched) {
  const [before, last] = [state.bearings.at(-2), state.bearings.at(-1)];
  if (!last) return [];
  // Bearings come some seconds apart, so each line runs on to the present as it was going.
  const onward = before ? Math.min((chart.now - last.time) / (last.time - before.time), 1) : 0;
  /** @type {Bearings["vessels"]} */
  const present = last.vessels.slice(0, SHOWN_VESSELS).map(([mmsi, bearingDeg, rangeM]) => {
    const wasDeg = before?.vessels.find(([each]) => each === mmsi)?.[1] ?? bearingDeg;
    return [mmsi, bearingDeg + onward * turnDeg(wasDeg, bearingDeg), rangeM];
  });
  const shown = new Set(present.map(([mmsi]) => mmsi));
  const past = state.bearings
    .filter((_, index) => (state.bearings[index + 1]?.time ?? chart.now) > chart.now - chart.spanS)
    .map(({ time, vessels }) => ({ time, marks: vessels.filter(([mmsi]) => shown.has(mmsi)) }));
  for (const { key, points } of traces([...past, { time: chart.now, marks: present }], chart, () => "")) {
    pen.globalAlpha = matched.has(key) ? 0.9 : 0.4;
    line(pen, points, colours.vessel, 1, [5, 4]);
  }
  pen.globalAlpha = 1;
  return present.map(([mmsi, bearingDeg]) => [
    state.vessels.find((each) => each.mmsi === mmsi) ?? { mmsi, name: null },
    chart.at(bearingDeg, chart.now),
  ]);
}

/** @param {Chart} chart @param {Row[]} rows */
function tracksOf(chart, rows) {
  const count = rows.reduce((sum, row) => sum + row.contacts.length, 0);
  const stepS = Math.ceil(Math.max(count / MAX_POINTS, (3 * chart.spanS) / chart.height));
  const step = (/** @type {Row | undefined} */ row) => row && Math.floor(row.time / stepS);
  const kept = rows.filter((row, index) => !index || step(row) !== step(rows[index + 1]));
  const seconds = kept.map(({ time, contacts }) => ({ time, marks: contacts }));
  return traces(seconds, chart, ([, , label, dark]) => kindOf({ label, dark }));
}

/** A rim keeps a track apart from its own sound. @param {Pen} pen @param {ReturnType<typeof tracksOf>} tracks @param {boolean} crowded */
function drawTracks(pen, tracks, crowded) {
  for (const { key, style, points } of tracks) {
    const selected = key === state.contact?.id;
    const [width, dash] = crowded && style !== "underwater" ? [1, STROKES[style][1]] : STROKES[style];
    if (selected || !crowded) line(pen, points, colours.panel, width + (selected ? 4 : 2));
    line(pen, points, colours[style], width, dash);
  }
}

/** @param {Pen} pen @param {Chart} chart @param {Contact[]} contacts */
function drawNamedVessels(pen, chart, contacts) {
  const matched = matches();
  const labels = new Labels(pen, chart);
  const held = new Set(contacts.map((each) => each.id));
  /** @type {[string, Point][]} Every track that is held, and every bearing that fits one. */
  const taken = targets.filter(([id]) => held.has(id));
  for (const each of contacts) for (const deg of bearingsOf(each)) taken.push([each.id, chart.at(deg, chart.now)]);
  for (const [vessel, { x, y }] of drawVessels(pen, chart, matched)) {
    const own = matched.get(vessel.mmsi);
    const apart = own ? MATCHED_NAME_APART : NAME_APART;
    const avoided = taken
      .filter(([id, at]) => id !== own && Math.abs(at.x - x) < 2 * apart)
      .map(([, at]) => square(at, 2 * apart));
    labels.below(vesselName(vessel), { x, y: y + 4 }, own ? colours.vessel : colours.dim, avoided);
  }
}

const { canvas } = plot(
  "waterfall",
  ["rows", "picture", "contact", "vessels", "leftDeg"],
  (pen, width, height, pointer) => {
    targets = [];
    const newest = state.rows.at(-1);
    if (!newest) return write(pen, "Waiting for sound", { x: width / 2, y: height / 2 });
    const box = timeline(state.rows, width, height);
    /** @type {Chart} */
    const chart = { ...box, at: (bearingDeg, time) => ({ x: bearingX(box, bearingDeg), y: box.yOf(time) }) };
    // True and relative bearings cannot share an axis.
    const rows = state.rows.filter((row) => row.time >= box.now - box.spanS && row.relative === newest.relative);
    const contacts = state.picture.contacts.filter((each) => each.platform === state.platform);
    const crowded = newest.contacts.length > CROWD;
    const tracks = tracksOf(chart, rows);
    for (const { key, points } of tracks) for (const point of points) targets.push([key, point]);

    const loudest = Math.log1p(LOUD_DB / FAINT_DB);
    const shade = (/** @type {number} */ db) =>
      (crowded ? CROWD_SHADE : 1) * Math.min(Math.log1p(Math.max(db, 0) / FAINT_DB) / loudest, 1);
    drawGram(pen, box, rows, box.spanS, (row) => pooled(turned(row), Math.ceil(box.width * devicePixelRatio)), shade);
    drawBearingAxis(pen, chart);
    drawTimeAxis(pen, chart);
    pen.save();
    pen.beginPath();
    pen.rect(box.x, box.y, box.width, box.height);
    pen.clip();
    const noise = shownNoise(newest.relative);
    drawNoiseOnWaterfall(pen, chart, noise);
    if (!newest.relative) drawNamedVessels(pen, chart, contacts);
    drawTracks(pen, tracks, crowded);
    pen.restore();
    targets.push(...drawHeads(pen, box, contacts));

    const blind = contacts.length > 0 && contacts.every((each) => each.bearing_deg === null);
    let note = blind ? "its contacts have no bearing" : newest.relative ? "from the bow" : "true bearing";
    if (pointer && within(box, pointer)) {
      rule(pen, { ...box, x: pointer.x, width: 1 }, colours.text, 0.4);
      const bearingDeg = state.leftDeg + (360 * (pointer.x - box.x)) / box.width;
      const onAxis = pointer.y > box.y + box.height - NOISE_HEIGHT;
      note =
        (onAxis && describeNoiseAt(noise, bearingDeg)) || `${degrees(bearingDeg)} at ${clock(box.timeAt(pointer.y))}`;
    }
    setText(byId("waterfall-note"), note);
  },
);

canvas.onclick = (event) => pinNearest(targets, pointOf(event), 24);

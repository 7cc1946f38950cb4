// Sound by bearing and time, newest on top, under the contacts' tracks and the bearings of AIS vessels.

import { Labels, line, plot, pointOf, rule, within, write } from "../canvas.js";
import { clock, degrees, kindOf, vesselName } from "../contact.js";
import { byId, choice, setText } from "../dom.js";
import { drawGram } from "../gram.js";
import { colours } from "../palette.js";
import { pinNearest, WATERFALL_S } from "../selection.js";
import { state } from "../state.js";
import { matches } from "../vessels.js";
import { bearingX, drawBearingAxis, drawHeads, MARGIN } from "./bearings.js";
import { describeNoiseAt, drawNoiseOnWaterfall, shownNoise } from "./noise.js";
import { traces } from "./traces.js";
import { CROWD } from "./wedges.js";

const LEAST_SPAN_S = 60;
const GROWN_SPAN_S = 300;
const TICKS_S = [15, 30, 60, 120, 300];
/** The shading is logarithmic in decibels, so that a faint contact shows beside a loud one. */
const [FAINT_DB, LOUD_DB] = [1, 16];
/** Over all tracks. More would cost time and show nothing more. */
const MAX_POINTS = 1500;
const SHOWN_VESSELS = 8;
const NAME_APART = 20;
/** The pointer reads noise this many pixels up from the bearing axis. */
const NOISE_HEIGHT = 24;
/** Width and dashes, which tell the labels apart without colour. @type {Record<Kind, [number, number[]]>} */
const STROKES = { underwater: [2.5, []], dark: [1.5, []], surface: [1.25, []], uncertain: [1.25, [1.5, 3]] };

/** @type {number | null} With none chosen, it grows with what there is to show. */
let chosenS = null;
/** @type {[string, Point][]} Where a click selects which contact. */
let targets = [];

const showSpan = choice(
  "span",
  [
    [null, "Auto"],
    [120, "2"],
    [300, "5"],
    [WATERFALL_S, "15 min"],
  ],
  (/** @type {number | null} */ spanS) => {
    chosenS = spanS;
    again();
  },
);

/** @param {Row} row */
function turned({ body }) {
  const { leftDeg } = state;
  if (!leftDeg || !body.length) return body;
  const cells = new Uint8Array(body.length);
  cells.set(body.subarray(leftDeg));
  cells.set(body.subarray(0, leftDeg), body.length - leftDeg);
  return cells;
}

/** @typedef {Box & { now: number, spanS: number, at: (bearingDeg: number, time: number) => Point }} Chart */

/** @param {Pen} pen @param {Chart} chart */
function drawAxes(pen, chart) {
  drawBearingAxis(pen, chart);
  const stepS = TICKS_S.find((each) => (chart.height * each) / chart.spanS > 44) ?? 300;
  for (let time = chart.now - (chart.now % stepS); time > chart.now - chart.spanS; time -= stepS) {
    const { y } = chart.at(0, time);
    rule(pen, { ...chart, y, height: 1 }, colours.text, 0.07);
    if (y < chart.y + chart.height - 4)
      write(pen, clock(time).slice(0, stepS < 60 ? 8 : 5), { x: chart.x + chart.width + 5, y }, "left");
  }
}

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
    return [mmsi, bearingDeg + onward * (((bearingDeg - wasDeg + 540) % 360) - 180), rangeM];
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

/** @param {Pen} pen @param {Chart} chart @param {Row[]} rows */
function drawTracks(pen, chart, rows) {
  const crowded = (rows.at(-1)?.contacts.length ?? 0) > CROWD;
  const count = rows.reduce((sum, row) => sum + row.contacts.length, 0);
  const stepS = Math.ceil(Math.max(count / MAX_POINTS, (3 * chart.spanS) / chart.height));
  const step = (/** @type {Row | undefined} */ row) => row && Math.floor(row.time / stepS);
  const kept = rows.filter((row, index) => !index || step(row) !== step(rows[index + 1]));
  const seconds = kept.map(({ time, contacts }) => ({ time, marks: contacts }));
  for (const { key, style, points } of traces(seconds, chart, ([, , label, dark]) => kindOf({ label, dark }))) {
    const [width, dash] = crowded && style !== "underwater" ? [1, STROKES[style][1]] : STROKES[style];
    pen.globalAlpha = crowded && style !== "underwater" && key !== state.contact?.id ? 0.6 : 1;
    if (key === state.contact?.id) line(pen, points, colours.panel, width + 3);
    line(pen, points, colours[style], width, dash);
    for (const point of points) targets.push([key, point]);
  }
}

const { canvas, again } = plot(
  "waterfall",
  ["rows", "picture", "contact", "vessels", "leftDeg"],
  (pen, width, height, pointer) => {
    showSpan(chosenS);
    targets = [];
    const newest = state.rows.at(-1);
    if (!newest) return write(pen, "Waiting for sound", { x: width / 2, y: height / 2 });
    const now = newest.time;
    const spanS = chosenS ?? Math.min(Math.max(Math.round(now - state.rows[0].time), LEAST_SPAN_S), GROWN_SPAN_S);
    const box = {
      x: MARGIN.left,
      y: MARGIN.top,
      width: width - MARGIN.left - MARGIN.right,
      height: height - MARGIN.top - MARGIN.bottom,
    };
    /** @type {Chart} */
    const chart = {
      ...box,
      now,
      spanS,
      at: (bearingDeg, time) => ({
        x: bearingX(box, bearingDeg),
        y: box.y + (box.height * (now - time)) / spanS,
      }),
    };
    // True and relative bearings cannot share an axis.
    const rows = state.rows.filter((row) => row.time >= now - spanS && row.relative === newest.relative);
    const contacts = state.picture.contacts.filter((each) => each.platform === state.platform);
    const blind = contacts.filter((each) => each.bearing_deg === null);

    drawGram(
      pen,
      box,
      rows,
      spanS,
      turned,
      (db) => Math.log1p(Math.max(db, 0) / FAINT_DB) / Math.log1p(LOUD_DB / FAINT_DB),
    );
    drawAxes(pen, chart);
    pen.save();
    pen.beginPath();
    pen.rect(box.x, box.y, box.width, box.height);
    pen.clip();
    const noise = shownNoise(newest.relative);
    drawNoiseOnWaterfall(pen, chart, noise);
    const matched = matches();
    const vessels = newest.relative ? [] : drawVessels(pen, chart, matched);
    const labels = new Labels(pen, { x: 0, y: 0, width: box.x + box.width + 12, height });
    const tracksX = contacts.flatMap((each) => (each.bearing_deg === null ? [] : chart.at(each.bearing_deg, now).x));
    for (const [vessel, { x, y }] of vessels) {
      const named = matched.has(vessel.mmsi);
      // Any other name beside a track would be read as that contact's.
      if (!named && tracksX.some((each) => Math.abs(each - x) < NAME_APART)) continue;
      labels.below(vesselName(vessel), { x, y: y + 6 }, named ? colours.vessel : colours.dim);
    }
    drawTracks(pen, chart, rows);
    pen.restore();
    targets.push(...drawHeads(pen, box, contacts));
    if (blind.length && !newest.body.length)
      write(pen, "One hydrophone gives no bearing", { x: box.x + box.width / 2, y: height / 2 });

    let note = newest.relative ? "from the bow" : "true bearing";
    if (pointer && within(box, pointer)) {
      rule(pen, { ...box, x: pointer.x, width: 1 }, colours.text, 0.4);
      const bearingDeg = state.leftDeg + (360 * (pointer.x - box.x)) / box.width;
      const onAxis = pointer.y > box.y + box.height - NOISE_HEIGHT;
      const time = now - (spanS * (pointer.y - box.y)) / box.height;
      note = (onAxis && describeNoiseAt(noise, bearingDeg)) || `${degrees(bearingDeg)} at ${clock(time)}`;
    }
    setText(byId("waterfall-note"), note);
  },
);

canvas.onclick = (event) => pinNearest(targets, pointOf(event), 24);

// What the waterfall and the spectrogram share: time down the side, newest on top.

import { rule, write } from "../canvas.js";
import { clock } from "../contact.js";
import { choice } from "../dom.js";
import { colours } from "../palette.js";
import { WATERFALL_S } from "../selection.js";
import { changed } from "../state.js";
import { MARGIN } from "./bearings.js";

const LEAST_SPAN_S = 60;
const GROWN_SPAN_S = 300;
const TICKS_S = [15, 30, 60, 120, 300];

/** @type {number | null} With none chosen, it grows with what there is to show. */
let chosenS = null;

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
    showSpan(spanS);
    changed("rows");
  },
);
showSpan(chosenS);

/** @typedef {Box & { now: number, spanS: number, yOf: (time: number) => number, timeAt: (y: number) => number }} Timeline */

/** @param {Timed[]} rows At least one. @param {number} width @param {number} height Of the canvas. @returns {Timeline} */
export function timeline(rows, width, height) {
  const now = rows[rows.length - 1].time;
  const spanS = chosenS ?? Math.min(Math.max(Math.round(now - rows[0].time), LEAST_SPAN_S), GROWN_SPAN_S);
  const box = {
    x: MARGIN.left,
    y: MARGIN.top,
    width: width - MARGIN.left - MARGIN.right,
    height: height - MARGIN.top - MARGIN.bottom,
  };
  return {
    ...box,
    now,
    spanS,
    yOf: (time) => box.y + (box.height * (now - time)) / spanS,
    timeAt: (y) => now - (spanS * (y - box.y)) / box.height,
  };
}

/** @param {Pen} pen @param {Timeline} chart */
export function drawTimeAxis(pen, chart) {
  const stepS = TICKS_S.find((each) => (chart.height * each) / chart.spanS > 44) ?? 300;
  for (let time = chart.now - (chart.now % stepS); time > chart.now - chart.spanS; time -= stepS) {
    const y = chart.yOf(time);
    rule(pen, { ...chart, y, height: 1 }, colours.text, 0.07);
    if (y < chart.y + chart.height - 4)
      write(pen, clock(time).slice(0, stepS < 60 ? 8 : 5), { x: chart.x + chart.width + 5, y }, "left");
  }
}

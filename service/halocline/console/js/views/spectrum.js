// What LOFAR, DEMON and the spectrogram share.

import { line, roundUp, rule, write } from "../canvas.js";
import { decibels, drawGram, pooled } from "../gram.js";
import { colours } from "../palette.js";
import { isHeld, state } from "../state.js";

/** Over a spectrum, for the numbers of its lines. */
export const HEAD = 15;
export const AXIS_HEIGHT = 17;
const TICK_APART = 44;
/** A gram's shades and a spectrum's height span at least this much, so that noise looks like noise. */
export const TONE_DB = 12;

/** One spectrum of a second, up to a frequency. @param {Spectra} second @param {string} name @param {number} [topHz] */
export function partOf(second, name, topHz = Infinity) {
  let start = 0;
  for (const { name: each, cells, step_hz } of second.parts) {
    if (each === name) {
      const count = Math.min(cells, Math.round(topHz / step_hz));
      return { cells: second.body.subarray(start, start + count), stepHz: step_hz, topHz: count * step_hz };
    }
    start += cells;
  }
  throw new Error(`The service sent no ${name} spectrum.`);
}

/** @param {Pen} pen @param {number} width @param {number} height */
export function sayEmpty(pen, width, height) {
  write(pen, state.contact && !isHeld() ? "No spectra of it are stored" : "No sound of it reaches the service", {
    x: width / 2,
    y: height / 2,
  });
}

/** @param {Pen} pen @param {Box} box @param {number} lowHz @param {number} spanHz */
export function drawAxis(pen, box, lowHz, spanHz) {
  const [stepHz, y] = [roundUp((spanHz * TICK_APART) / box.width), box.y + box.height];
  rule(pen, { ...box, y, height: 1 }, colours.grid);
  for (let hz = Math.ceil(lowHz / stepHz) * stepHz; hz < lowHz + spanHz; hz += stepHz) {
    const x = box.x + (box.width * (hz - lowHz)) / spanHz;
    const text = hz < 1000 || stepHz < 500 ? String(hz) : `${hz / 1000}k`;
    rule(pen, { x, y, width: 1, height: 3 }, colours.grid);
    if (x < box.x + box.width - 34) write(pen, text, { x, y: y + 10 }, x < box.x + 16 ? "left" : "center");
  }
  write(pen, "Hz", { x: box.x + box.width, y: y + 10 }, "right");
}

/** @param {Pen} pen @param {import("./band.js").Band} band @param {Spectra[]} rows At least one. @param {number} spanS */
export function drawTones(pen, band, rows, spanS) {
  const newest = rows[rows.length - 1];
  const fullDb = Math.max(TONE_DB, 0.8 * decibels(newest, Math.max(...band.cellsOf(newest))));
  const cellsOf = (/** @type {Spectra} */ row) => band.cellsOf(row);
  drawGram(pen, band.box, rows, spanS, cellsOf, (db) => db / fullDb);
}

/** The frequency and level under the pointer. @param {import("./band.js").Band} band @param {Spectra} row @param {number} x */
export function readTone(band, row, x) {
  const cells = band.cellsOf(row);
  const cell = cells[Math.floor((cells.length * (x - band.box.x)) / band.box.width)] ?? 0;
  return `${band.hzAt(x).toFixed(0)} Hz, ${decibels(row, cell).toFixed(0)} dB`;
}

/**
 * Level over the background as a line, scaled to its highest peak.
 * @param {Pen} pen
 * @param {Box} box
 * @param {Spectra} second
 * @param {Uint8Array} cells
 * @param {number} leastDb The scale never magnifies more than this, so that noise looks like noise.
 */
export function drawLevels(pen, box, second, cells, leastDb) {
  const peaks = pooled(cells, box.width);
  const [low, high] = [second.floor_db, Math.max(decibels(second, Math.max(...peaks)), leastDb)];
  const bottom = box.y + box.height;
  const points = Array.from(peaks, (cell, index) => ({
    x: box.x + (box.width * index) / peaks.length,
    y: bottom - (box.height * (decibels(second, cell) - low)) / (high - low),
  }));
  rule(pen, { ...box, height: 1 }, colours.line);
  line(pen, points, colours.text);
  rule(pen, { x: box.x + box.width - 34, y: box.y + 1, width: 34, height: 13 }, colours.panel, 0.7);
  write(pen, `${high.toFixed(0)} dB`, { x: box.x + box.width, y: box.y + 8 }, "right");
}

// The selected contact's tones: the newest spectrum, over its gram.

import { Labels, plot, rule, within } from "../canvas.js";
import { kindOf } from "../contact.js";
import { byId, choice, setText } from "../dom.js";
import { decibels, drawGram } from "../gram.js";
import { colours } from "../palette.js";
import { GRAM_S } from "../selection.js";
import { state } from "../state.js";
import { AXIS_HEIGHT, drawAxis, drawLevels, HEAD, partOf, sayEmpty } from "./spectrum.js";

const FULL_SHADE_DB = 12;
const LEAST_SPAN_S = 30;
let bandHz = Infinity;

const showBand = choice(
  "band",
  [
    [250, "250"],
    [1000, "1k"],
    [Infinity, "All"],
  ],
  (hz) => {
    bandHz = hz;
    again();
  },
);

/** @param {Spectra} second */
const band = (second) => partOf(second, bandHz === Infinity ? "lofar" : "lofar_low", bandHz);

const { again } = plot("lofar", ["spectra", "contact"], (pen, width, height, pointer) => {
  const { spectra, contact } = state;
  const newest = spectra.at(-1);
  showBand(bandHz);
  setText(byId("lofar-note"), "");
  if (!newest || !contact) return sayEmpty(pen, width, height);
  const { cells, topHz } = band(newest);
  const top = { x: 0, y: HEAD, width, height: Math.round(height * 0.22) };
  const box = { x: 0, y: top.y + top.height + 1, width, height: height - HEAD - top.height - 1 - AXIS_HEIGHT };
  const fullDb = Math.max(FULL_SHADE_DB, 0.8 * decibels(newest, Math.max(...cells)));
  const spanS = Math.min(Math.max(Math.round(newest.time - spectra[0].time) + 1, LEAST_SPAN_S), GRAM_S);
  drawGram(
    pen,
    box,
    spectra,
    spanS,
    (second) => band(second).cells,
    (db) => db / fullDb,
  );
  drawLevels(pen, top, newest, cells, FULL_SHADE_DB);
  drawAxis(pen, box, topHz);

  const labels = new Labels(pen, { x: 0, y: 0, width, height });
  for (const hz of contact.tonals_hz ?? []) {
    const [x, colour] = [(width * hz) / topHz, colours[kindOf(contact)]];
    if (hz >= topHz) continue;
    rule(pen, { x, y: HEAD - 5, width: 1, height: 5 }, colour);
    labels.beside(hz.toFixed(0), { x, y: 6.5 }, 4, colour);
  }
  if (!pointer || !within({ ...box, y: 0, height }, pointer)) return setText(byId("lofar-note"), `last ${spanS} s`);
  const cell = cells[Math.min(Math.floor((cells.length * pointer.x) / width), cells.length - 1)];
  rule(pen, { x: pointer.x, y: 0, width: 1, height: height - AXIS_HEIGHT }, colours.text, 0.5);
  const reading = `${((topHz * pointer.x) / width).toFixed(0)} Hz, ${decibels(newest, cell).toFixed(0)} dB`;
  labels.beside(reading, { x: pointer.x, y: box.y + 10 }, 6, colours.text);
});

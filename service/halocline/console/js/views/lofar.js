// The selected contact's tones: the newest spectrum, over its gram.

import { plot, rule } from "../canvas.js";
import { duration, kindOf } from "../contact.js";
import { byId, setText } from "../dom.js";
import { Labels } from "../labels.js";
import { colours } from "../palette.js";
import { state } from "../state.js";
import { Band } from "./band.js";
import { AXIS_HEIGHT, drawAxis, drawLevels, drawTones, HEAD, readTone, sayEmpty, TONE_DB } from "./spectrum.js";

const LEAST_SPAN_S = 30;

const lofar = plot("lofar", ["spectra", "contact"], (pen, width, height, pointer) => {
  const { spectra, contact } = state;
  const newest = spectra.at(-1);
  if (!newest || !contact) {
    setText(byId("lofar-note"), "");
    return sayEmpty(pen, width, height);
  }
  const top = { x: 0, y: HEAD, width, height: Math.round(height * 0.22) };
  const box = { x: 0, y: top.y + top.height + 1, width, height: height - HEAD - top.height - 1 - AXIS_HEIGHT };
  const spanS = Math.max(Math.round(newest.time - spectra[0].time) + (newest.step_s ?? 1), LEAST_SPAN_S);
  setText(byId("lofar-note"), `last ${duration(spanS)}`);
  band.fit(box, newest);
  drawTones(pen, band, spectra, spanS);
  drawLevels(pen, top, newest, band.cellsOf(newest), TONE_DB);
  drawAxis(pen, box, band.lowHz, band.spanHz);

  const labels = new Labels(pen, { x: 0, y: 0, width, height });
  const colour = colours[kindOf(contact)];
  for (const hz of linesHz().filter((each) => band.holds(each))) {
    rule(pen, { x: band.xOf(hz), y: HEAD - 3, width: 1, height: 4 }, colour);
    labels.centred(hz.toFixed(0), { x: band.xOf(hz), y: 6.5 }, colour);
  }
  if (!pointer) return;
  rule(pen, { x: pointer.x, y: HEAD, width: 1, height: height - HEAD - AXIS_HEIGHT }, colours.text, 0.5);
  labels.beside(readTone(band, newest, pointer.x), { x: pointer.x, y: box.y + 10 }, 6, colours.text);
});

const linesHz = () => state.contact?.tonals_hz ?? [];

export const band = new Band("band", lofar, linesHz);

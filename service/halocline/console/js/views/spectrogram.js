// Sound by frequency and time. It takes the waterfall's place for one hydrophone, which gives no bearing.

import { plot, pointOf, rule, within } from "../canvas.js";
import { clock } from "../contact.js";
import { byId, setText } from "../dom.js";
import { colours } from "../palette.js";
import { pinNearest } from "../selection.js";
import { state } from "../state.js";
import { Band } from "./band.js";
import { drawHeads } from "./bearings.js";
import { drawAxis, drawTones, readTone } from "./spectrum.js";
import { drawTimeAxis, timeline } from "./timeline.js";

/** @type {[string, Point][]} Where a click selects which contact. */
let targets = [];

const heard = () => state.picture.contacts.filter((each) => each.platform === state.platform);

const spectrogram = plot("spectrogram", ["rows", "picture", "contact"], (pen, width, height, pointer) => {
  const rows = state.spectrogram;
  const newest = rows.at(-1);
  if (!newest) return;
  const chart = timeline(rows, width, height);
  band.fit(chart, newest);
  drawTones(pen, band, rows, chart.spanS);
  drawAxis(pen, chart, band.lowHz, band.spanHz);
  drawTimeAxis(pen, chart);
  // A contact's symbol stands over its strongest line in view.
  targets = drawHeads(pen, chart, heard(), ({ tonals_hz }) =>
    band.xOf(tonals_hz?.find((hz) => band.holds(hz)) ?? band.lowHz),
  );

  let note = "one hydrophone, so no bearing";
  if (pointer && within(chart, pointer)) {
    const row = rows.find((each) => each.time >= chart.timeAt(pointer.y)) ?? newest;
    rule(pen, { ...chart, x: pointer.x, width: 1 }, colours.text, 0.4);
    note = `${readTone(band, row, pointer.x)} at ${clock(row.time)}`;
  }
  setText(byId("spectrogram-note"), note);
});

const band = new Band("spectrogram-band", spectrogram, () => heard().flatMap((each) => each.tonals_hz ?? []));

spectrogram.canvas.onclick = (event) => pinNearest(targets, pointOf(event), 20);

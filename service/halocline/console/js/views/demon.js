// The selected contact's modulation, with a cursor on each harmonic of the shaft rate. The operator may move them.

import { plot, rule, write } from "../canvas.js";
import { kindOf } from "../contact.js";
import { byId, setText } from "../dom.js";
import { colours } from "../palette.js";
import { state } from "../state.js";
import { AXIS_HEIGHT, drawAxis, drawLevels, HEAD, partOf, sayEmpty } from "./spectrum.js";

const TOPS_HZ = [25, 50, 100, 250];
const LEAST_SHAFT_HZ = 0.5;
const NUDGE_HZ = 0.02;
const LEAST_DB = 10;

/** @type {{ id: string, hz: number } | null} The operator's own shaft rate, for one contact. */
let own = null;
let topHz = 100;

const ownHz = () => (own && own.id === state.contact?.id ? own.hz : null);

/** @param {number | null} hz */
function setOwn(hz) {
  own =
    hz !== null && state.contact ? { id: state.contact.id, hz: Math.min(Math.max(hz, LEAST_SHAFT_HZ), topHz) } : null;
  again();
}

const { canvas, again } = plot("demon", ["spectra", "contact"], (pen, width, height) => {
  const { contact } = state;
  const newest = state.spectra.at(-1);
  const shaftHz = ownHz() ?? contact?.shaft_hz;
  const blades = ownHz() ? null : contact?.blades;
  const rate = shaftHz ? `${shaftHz.toFixed(2)} Hz · ${Math.round(60 * shaftHz)} rpm` : "no shaft rate";
  setText(byId("demon-note"), rate + (blades ? ` · ${blades} blades` : ""));
  byId("demon-reset").hidden = !ownHz();
  if (!newest || !contact) return sayEmpty(pen, width, height);

  // Room for twice the blade rate. The scale holds still while the operator moves the cursors.
  if (!ownHz()) topHz = shaftHz ? (TOPS_HZ.find((hz) => hz > shaftHz * (2 * (blades ?? 4) + 1)) ?? 250) : 100;
  const spectrum = partOf(newest, "demon", topHz);
  const cells = spectrum.cells.slice().fill(0, 0, LEAST_SHAFT_HZ / spectrum.stepHz); // slower is the level's drift
  const box = { x: 0, y: HEAD, width, height: height - HEAD - AXIS_HEIGHT };
  const colour = ownHz() ? colours.text : colours[kindOf(contact)];
  const apart = shaftHz ? (width * shaftHz) / spectrum.topHz : Infinity;
  for (let harmonic = 1; harmonic * apart < width - 4; harmonic++) {
    const [x, blade] = [harmonic * apart, !!blades && harmonic % blades === 0];
    rule(pen, { ...box, x, width: 1 }, colour, blade || harmonic === 1 ? 0.8 : 0.25);
    if (blade || harmonic === 1 || apart > 16)
      write(pen, String(harmonic), { x, y: HEAD / 2 }, "center", blade ? colour : colours.dim);
  }
  drawLevels(pen, box, newest, cells, LEAST_DB);
  drawAxis(pen, box, spectrum.topHz);
});

/** @param {PointerEvent} event */
const drag = (event) => event.buttons && state.spectra.length && setOwn((topHz * event.offsetX) / canvas.clientWidth);

canvas.addEventListener("pointerdown", drag);
canvas.addEventListener("pointermove", drag);
canvas.onkeydown = (event) => {
  const step = { ArrowLeft: -NUDGE_HZ, ArrowRight: NUDGE_HZ }[event.key];
  if (!step) return;
  event.preventDefault();
  setOwn((ownHz() ?? state.contact?.shaft_hz ?? topHz / 10) + step * (event.shiftKey ? 10 : 1));
};
byId("demon-reset").onclick = () => setOwn(null);

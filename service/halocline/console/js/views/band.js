// The part of the spectrum that a gram shows. Buttons and the wheel zoom it, and a drag moves it.

import { byId, choice, make } from "../dom.js";
import { resampled } from "../gram.js";
import { partOf } from "./spectrum.js";

const LEAST_SPAN_HZ = 60;
const BUTTON_ZOOM = 3;
/** The wheel doubles the span in so many pixels of scrolling. */
const WHEEL_PIXELS = 250;

export class Band {
  #lowHz = 0;
  #spanHz = Infinity;
  #topHz = LEAST_SPAN_HZ;
  /** @type {WeakMap<Spectra, Uint8Array>} Each second's cells, for as long as the band and the box stay. */
  #cells = new WeakMap();
  /** @type {Box} */
  box = { x: 0, y: 0, width: 1, height: 1 };

  /**
   * @param {string} id Of the group for its buttons.
   * @param {{ canvas: HTMLCanvasElement, again: () => void }} plot
   * @param {() => number[]} linesHz The strongest first. The buttons zoom in on the first that is in view.
   */
  constructor(id, { canvas, again }, linesHz) {
    this.again = again;
    const presets = /** @type {[number, string][]} */ ([
      [1000, "1k"],
      [Infinity, "All"],
    ]);
    this.showPreset = choice(id, presets, (hz) => this.#show(0, hz));
    const button = (/** @type {string} */ sign, /** @type {string} */ ariaLabel, /** @type {number} */ factor) => {
      const onclick = () => this.centre(linesHz().find((hz) => this.holds(hz)) ?? this.#middleHz, this.spanHz * factor);
      return Object.assign(make("button", "", sign), { type: "button", ariaLabel, onclick });
    };
    byId(id).append(button("−", "Wider band", BUTTON_ZOOM), button("+", "Narrower band", 1 / BUTTON_ZOOM));

    canvas.onwheel = (event) => {
      event.preventDefault();
      const hz = this.hzAt(event.offsetX);
      const spanHz = Math.max(this.spanHz * 2 ** (event.deltaY / WHEEL_PIXELS), LEAST_SPAN_HZ);
      this.#show(hz - ((hz - this.lowHz) * spanHz) / this.spanHz, spanHz);
    };
    let heldHz = 0;
    canvas.onpointerdown = (event) => {
      heldHz = this.hzAt(event.offsetX);
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (canvas.hasPointerCapture(event.pointerId))
        this.#show(this.lowHz + heldHz - this.hzAt(event.offsetX), this.#spanHz);
    };
  }

  get spanHz() {
    return Math.min(this.#spanHz, this.#topHz);
  }

  get lowHz() {
    return Math.max(Math.min(this.#lowHz, this.#topHz - this.spanHz), 0);
  }

  get #middleHz() {
    return this.lowHz + this.spanHz / 2;
  }

  /** Before each drawing. @param {Box} box @param {Spectra} newest */
  fit(box, newest) {
    const { topHz } = partOf(newest, "lofar");
    if (box.width !== this.box.width || topHz !== this.#topHz) this.#cells = new WeakMap();
    this.box = box;
    this.#topHz = topHz;
    this.showPreset(this.lowHz ? NaN : this.#spanHz);
  }

  /** @param {number} hz @param {number} wantedHz The span. */
  centre(hz, wantedHz) {
    const spanHz = Math.max(wantedHz, LEAST_SPAN_HZ);
    this.#show(hz - spanHz / 2, spanHz);
  }

  /** @param {number} hz */
  holds(hz) {
    return hz >= this.lowHz && hz < this.lowHz + this.spanHz;
  }

  /** @param {number} hz */
  xOf(hz) {
    return this.box.x + (this.box.width * (hz - this.lowHz)) / this.spanHz;
  }

  /** @param {number} x */
  hzAt(x) {
    return this.lowHz + (this.spanHz * (x - this.box.x)) / this.box.width;
  }

  /** A cell for each pixel. @param {Spectra} second */
  cellsOf(second) {
    const cells = this.#cells.get(second) ?? this.#resample(second);
    this.#cells.set(second, cells);
    return cells;
  }

  /** From the coarsest spectrum of a second that has enough cells, or else its finest. @param {Spectra} second */
  #resample(second) {
    const { lowHz, spanHz } = this;
    const columns = Math.ceil(this.box.width * devicePixelRatio);
    const parts = second.parts
      .filter(({ name, cells, step_hz }) => name === "lofar" || (name !== "demon" && cells * step_hz >= lowHz + spanHz))
      .sort((a, b) => b.step_hz - a.step_hz);
    const { name } = parts.find((each) => spanHz / each.step_hz >= columns) ?? parts[parts.length - 1];
    const { cells, stepHz } = partOf(second, name);
    return resampled(cells, lowHz / stepHz, spanHz / stepHz, columns);
  }

  /** @param {number} lowHz @param {number} spanHz */
  #show(lowHz, spanHz) {
    this.#lowHz = lowHz;
    this.#spanHz = spanHz < this.#topHz ? spanHz : Infinity;
    this.#cells = new WeakMap();
    this.again();
  }
}

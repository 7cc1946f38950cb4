// Day and night. The colours themselves are in style/palette.css.

import { changed } from "./state.js";

export const colours = {
  panel: "",
  line: "",
  grid: "",
  text: "",
  dim: "",
  surface: "",
  underwater: "",
  uncertain: "",
  dark: "",
  vessel: "",
  land: "",
  shore: "",
};

/** Pixels for 256 levels of sound, from the quietest. */
export const ramp = new Uint32Array(256);

export const isNight = () => document.documentElement.dataset.palette === "night";

/** @param {boolean} night */
export function setNight(night) {
  const palette = night ? "night" : "day";
  document.documentElement.dataset.palette = palette;
  localStorage.setItem("halocline.palette", palette);
  const style = getComputedStyle(document.documentElement);
  for (const name of Object.keys(colours)) Object.assign(colours, { [name]: style.getPropertyValue(`--${name}`) });

  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(256, 1).getContext("2d"));
  const gradient = pen.createLinearGradient(0, 0, 256, 0);
  for (const [index, name] of ["quiet", "some", "loud"].entries())
    gradient.addColorStop(index / 2, style.getPropertyValue(`--${name}-sound`));
  pen.fillStyle = gradient;
  pen.fillRect(0, 0, 256, 1);
  ramp.set(new Uint32Array(pen.getImageData(0, 0, 256, 1).data.buffer));
  changed("palette");
}

setNight(localStorage.getItem("halocline.palette") !== "day");

// The selected contact's lines, the strongest first. In a narrow window they take turns with its belief.

import { duration } from "../contact.js";
import { byId, list, make, mark, setText } from "../dom.js";
import { state, view } from "../state.js";
import { band } from "./lofar.js";

/** A click on a line shows so many hertz around it. */
const AROUND_HZ = 300;

const show = list(
  byId("line-rows"),
  (/** @type {[number, TrackedLine]} */ [place]) => place,
  () => {
    const cells = [make("td"), make("td"), make("td"), make("td")];
    const row = Object.assign(make("tr", "", ...cells), { title: "Show it in LOFAR" });
    const fill = (/** @type {[number, TrackedLine]} */ [, line]) => {
      const texts = [
        line.frequency_hz.toFixed(1),
        String(Math.round(line.level_db)),
        line.wander_hz.toFixed(2),
        duration(line.age_s),
      ];
      for (const [index, cell] of cells.entries()) setText(cell, texts[index]);
      row.onclick = () => band.centre(line.frequency_hz, AROUND_HZ);
    };
    return [row, fill];
  },
);

/** Once shown, the table stays, so that the other figures do not jump as lines come and go. */
view(["working"], () => {
  const lines = state.working?.lines ?? [];
  show([...lines.entries()]);
  setText(byId("lines-note"), lines.length ? String(lines.length) : "none");
  if (lines.length) byId("lines").hidden = false;
});

byId("to-lines").onclick = () => mark(byId("detail"), "data-last", "lines");
byId("to-belief").onclick = () => mark(byId("detail"), "data-last", "belief");

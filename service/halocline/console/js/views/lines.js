// The selected contact's lines, the strongest first.

import { duration } from "../contact.js";
import { byId, list, make, setText } from "../dom.js";
import { state, view } from "../state.js";

const show = list(
  byId("line-rows"),
  (/** @type {[number, TrackedLine]} */ [place]) => place,
  () => {
    const cells = [make("td"), make("td"), make("td"), make("td")];
    const fill = (/** @type {[number, TrackedLine]} */ [, line]) => {
      const texts = [
        line.frequency_hz.toFixed(1),
        line.level_db.toFixed(0),
        line.wander_hz.toFixed(2),
        duration(line.age_s),
      ];
      for (const [index, cell] of cells.entries()) setText(cell, texts[index]);
    };
    return [make("tr", "", ...cells), fill];
  },
);

/** Once shown, the table stays, so that the other figures do not jump as lines come and go. */
view(["working"], () => {
  const lines = state.working?.lines ?? [];
  show([...lines.entries()]);
  setText(byId("lines-note"), lines.length ? String(lines.length) : "none");
  if (lines.length) byId("lines").hidden = false;
});

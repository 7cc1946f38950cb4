// The selected contact's belief over time, and what each source put into it.

import { area, line, plot, rule } from "../canvas.js";
import { duration, LABELS, percent } from "../contact.js";
import { bars, byId, list, make, mark, setText } from "../dom.js";
import { colours } from "../palette.js";
import { state, view } from "../state.js";

const LEAST_SPAN_S = 30;
/** @type {Record<string, string>} */
const NAMES = { echo: "Echo", lines: "Lines", geometry: "Depth" };

plot("belief", ["contact", "working"], (pen, width, height) => {
  const { beliefs, contact } = state;
  const newest = beliefs.at(-1);
  if (!newest || !contact) return;
  const spanS = Math.max(newest.time - beliefs[0].time, LEAST_SPAN_S);
  const [top, bottom] = [2, height - 5];
  for (const share of [0, 0.5, 1])
    rule(pen, { x: 0, y: bottom - share * (bottom - top), width, height: 1 }, colours.line);
  for (const label of LABELS.toReversed()) {
    const points = beliefs.map((each) => ({
      x: width * (1 - (newest.time - each.time) / spanS),
      y: bottom - each[label] * (bottom - top),
    }));
    if (label === contact.label)
      area(pen, [{ x: points[0].x, y: bottom }, ...points, { x: width, y: bottom }], colours[label], 0.12);
    line(pen, points, colours[label], label === "underwater" ? 2 : 1.25, label === "uncertain" ? [2, 3] : []);
  }
  setText(byId("belief-note"), `${duration(spanS)} · conflict ${percent(contact.conflict ?? 0)}%`);
});

const show = list(
  byId("sources"),
  (/** @type {Source} */ each) => each.name,
  ({ name }) => {
    const [masses, fillMasses] = bars();
    const weight = make("td");
    const row = make(
      "tr",
      "",
      make("th", "", NAMES[name] ?? name.toUpperCase()),
      ...masses.map((bar) => make("td", "", bar)),
      weight,
    );
    const fill = (/** @type {Source} */ source) => {
      const part = !source.used ? "abstains" : source.replaced ? "replaced" : "counted";
      mark(row, "data-part", part);
      mark(row, "title", source.replaced ? "It stood against the others, and was replaced by their average." : "");
      setText(weight, source.used ? `${source.replaced ? "replaced " : ""}${source.weight.toFixed(2)}` : part);
      fillMasses(source.mass);
    };
    return [row, fill];
  },
);

view(["working"], () => {
  const sources = state.working?.sources ?? [];
  show(sources);
  mark(
    byId("working"),
    "data-replaced",
    sources.some((each) => each.replaced),
  );
});

// The nearest vessels on AIS. The one that is chosen opens to show all that it has broadcast.

import { coordinates, degrees, distance, duration, vesselName } from "../contact.js";
import { byId, facts, list, make, mark, setText } from "../dom.js";
import { pin } from "../selection.js";
import { state, view } from "../state.js";
import { chooseVessel, matches, shipType, vesselsByRange } from "../vessels.js";

const SHOWN = 20;

let matched = matches();

/** @typedef {import("../vessels.js").RangedVessel} RangedVessel */

/** @param {Vessel} vessel @returns {import("../dom.js").Fact[]} */
const particulars = (vessel) => [
  ["Type", shipType(vessel) ?? "not given"],
  ["Length", vessel.length_m && `${Math.round(vessel.length_m)} m`],
  ["Course", vessel.cog_deg !== null && degrees(vessel.cog_deg)],
  ["Speed", vessel.sog_kn !== null && `${vessel.sog_kn.toFixed(1)} kn`],
  ["Position", coordinates(vessel)],
  ["MMSI", `${vessel.mmsi}, class ${vessel.class_b ? "B" : "A"}`],
  ["Report", `${duration(vessel.age_s)} old`],
];

/** @param {number} mmsi */
function toggle(mmsi) {
  chooseVessel(mmsi === state.chosenMmsi ? null : mmsi);
  const contact = matched.get(mmsi);
  if (contact && state.chosenMmsi) pin(contact);
}

const show = list(
  byId("vessels"),
  (/** @type {RangedVessel} */ each) => each.vessel.mmsi,
  ({ vessel: { mmsi } }) => {
    const [name, match, card] = [make("span"), make("small"), make("p", "facts")];
    const cells = [make("span", "bearing"), make("span", "age"), make("span", "age"), make("span", "age")];
    const button = make("button", "", make("span", "name", name, " ", match), ...cells);
    button.onclick = () => toggle(mmsi);
    const row = make("li", "", button, card);
    const showFacts = facts(card);
    const fill = (/** @type {RangedVessel} */ { vessel, bearingDeg, rangeM }) => {
      const contact = matched.get(mmsi);
      const chosen = mmsi === state.chosenMmsi;
      const course = vessel.cog_deg === null ? "–" : degrees(vessel.cog_deg);
      const texts = [degrees(bearingDeg), distance(rangeM), course, vessel.sog_kn?.toFixed(0) ?? "–"];
      for (const [index, cell] of cells.entries()) setText(cell, texts[index]);
      setText(name, vesselName(vessel));
      setText(match, contact ?? "");
      mark(row, "data-matched", !!contact);
      mark(button, "aria-expanded", chosen);
      showFacts(chosen ? particulars(vessel) : []);
    };
    return [row, fill];
  },
);

view(["picture", "vessels", "platform", "chosenMmsi"], () => {
  matched = matches();
  const shown = vesselsByRange().filter(
    ({ vessel }, rank) => rank < SHOWN || vessel.mmsi === state.chosenMmsi || matched.has(vessel.mmsi),
  );
  byId("traffic").hidden = !shown.length;
  show(shown);
});

view(["chosenMmsi"], () =>
  byId("vessels").querySelector("li:has([aria-expanded=true])")?.scrollIntoView({ block: "nearest" }),
);

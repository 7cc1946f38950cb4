// The nearest vessels on AIS, in whatever room the contact list leaves.

import { degrees, distance, vesselName } from "../contact.js";
import { byId, list, make, mark, setText, symbol } from "../dom.js";
import { state, view } from "../state.js";
import { matches, vesselsByRange } from "../vessels.js";
import { ROW_HEIGHT } from "./contacts.js";

const SHOWN = 20;
const LEAST_CONTACT_ROWS = 4;
/** Of the window: all that is not a contact's row, with a few vessels. */
const OTHER_HEIGHT = 440;

const show = list(
  byId("vessels"),
  (/** @type {import("../vessels.js").RangedVessel} */ each) => each.vessel.mmsi,
  () => {
    const [name, match] = [make("span"), make("small")];
    const [bearing, range, speed] = [make("span", "bearing"), make("span", "age"), make("span", "age")];
    const row = make("li", "", symbol("vessel"), make("span", "name", name, match), bearing, range, speed);
    const fill = (/** @type {import("../vessels.js").RangedVessel} */ { vessel, bearingDeg, rangeM }) => {
      const contact = matches().get(vessel.mmsi);
      mark(row, "data-matched", !!contact);
      mark(row, "title", `MMSI ${vessel.mmsi}`);
      setText(name, vesselName(vessel));
      setText(match, contact ?? "");
      setText(bearing, degrees(bearingDeg));
      setText(range, distance(rangeM));
      setText(speed, vessel.sog_kn?.toFixed(0) ?? "–");
    };
    return [row, fill];
  },
);

const again = view(["picture", "vessels", "platform"], () => {
  const rows = Math.max(state.picture.contacts.length, LEAST_CONTACT_ROWS);
  const fits = vesselsByRange().length > 0 && rows * ROW_HEIGHT + OTHER_HEIGHT <= innerHeight;
  byId("traffic").hidden = !fits;
  byId("contacts").style.flexBasis = `${fits ? rows * ROW_HEIGHT : 0}px`;
  show(fits ? vesselsByRange().slice(0, SHOWN) : []);
});
addEventListener("resize", again);

// How contacts, times and distances are put into words.

/** @type {Label[]} */
export const LABELS = ["surface", "underwater", "uncertain"];
/** @type {Record<Kind, string>} */
export const TITLES = { underwater: "Underwater", dark: "Dark ship", surface: "Surface", uncertain: "Uncertain" };

/** @param {{ label: Label, dark: boolean }} contact @returns {Kind} */
export const kindOf = (contact) => (contact.dark && contact.label === "surface" ? "dark" : contact.label);

/** The number that ends a contact's id, which no other contact has. @param {string} id */
export const serial = (id) => id.slice(id.lastIndexOf("-") + 1);

/** @param {{ mmsi: number, name: string | null }} vessel */
export const vesselName = (vessel) => vessel.name || `MMSI ${vessel.mmsi}`;

/** @param {string} stamp */
export const seconds = (stamp) => Date.parse(stamp) / 1000;

/** Hours, minutes and seconds in UTC. @param {number} time */
export const clock = (time) => new Date(time * 1000).toISOString().slice(11, 19);

/** @param {number} angle */
export const degrees = (angle) => `${String(((Math.round(angle) % 360) + 360) % 360).padStart(3, "0")}°`;

/** An R marks a bearing that runs from the bow. @param {Contact | Noise} contact */
export const bearingOf = (contact) =>
  contact.bearing_deg === null ? "–" : degrees(contact.bearing_deg) + (contact.bearing_relative ? "R" : "");

/** Every bearing that fits, the likeliest first. @param {Contact} contact */
export const bearingsOf = ({ bearing_deg, mirror_deg, lobes_deg = [] }) =>
  [bearing_deg, mirror_deg, ...lobes_deg].filter((each) => typeof each === "number");

/** What a plot writes beside its symbol. A "?" marks an ambiguous bearing. @param {Contact} contact */
export const tagOf = (contact) => serial(contact.id) + (bearingsOf(contact).length > 1 ? "?" : "");

/** Such as "or 120°, 300°". Empty for a contact with one bearing. @param {Contact} contact */
export function otherBearings(contact) {
  const others = bearingsOf(contact).slice(1);
  return others.length ? `or ${others.map(degrees).join(", ")}` : "";
}

/** @param {number} metres */
export const distance = (metres) =>
  metres < 995
    ? `${metres < 20 ? Math.round(metres) : Math.round(metres / 10) * 10} m`
    : `${+(metres / 1000).toFixed(1)} km`;

/** In degrees and minutes, as on a chart. @param {Place} place */
export function coordinates({ lat, lon }) {
  const part = (/** @type {number} */ angle, /** @type {number} */ digits, /** @type {string} */ sides) => {
    const minutes = Math.round(60_000 * Math.abs(angle)) / 1000;
    const whole = String(Math.floor(minutes / 60)).padStart(digits, "0");
    return `${whole}°${(minutes % 60).toFixed(3).padStart(6, "0")}′${sides[+(angle < 0)]}`;
  };
  return `${part(lat, 2, "NS")} ${part(lon, 3, "EW")}`;
}

/** What is nearly sure is never rounded up to sure. @param {number} share */
export const percent = (share) => String(share < 1 ? Math.min(Math.round(100 * share), 99) : 100);

/** @param {number} span In seconds. */
export function duration(span) {
  if (span < 100) return `${Math.max(Math.floor(span), 0)} s`;
  if (span < 6000) return `${Math.round(span / 60)} min`;
  return span < 172_800 ? `${Math.round(span / 3600)} h` : `${Math.round(span / 86_400)} d`;
}

/** @param {string} name In snake case. */
export const words = (name) => name.replaceAll("_", " ");

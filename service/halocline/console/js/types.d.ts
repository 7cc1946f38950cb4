// What the service sends. /docs and docs/reference/formats.md describe each field.

type Label = "surface" | "underwater" | "uncertain";
type Kind = Label | "dark";
type Belief = Record<Label, number>;
type Access = "none" | "read" | "write";

interface Session {
  access: Access;
  token_required: boolean;
  token_places: Partial<Record<Access, string>>;
  mission: { name: string | null; key: string; kept: boolean } | null;
}
interface Remark {
  label: Label | null;
  note: string;
  known: boolean;
}
interface Place {
  lat: number;
  lon: number;
}

interface Contact {
  id: string;
  platform: string;
  time: string;
  stale?: boolean;
  bearing_deg: number | null;
  bearing_sd_deg?: number | null;
  bearing_rate_deg_s?: number | null;
  bearing_relative: boolean;
  mirror_deg?: number | null;
  lobes_deg?: number[];
  range_m: number | null;
  range_sd_m?: number | null;
  range_by?: "echo" | "sonar" | "fix" | "ais" | "motion" | "reflection" | "doppler" | null;
  course_deg?: number | null;
  speed_kn?: number | null;
  cpa_m?: number | null;
  cpa_time?: string | null;
  depth_m?: number | null;
  snr_db?: number | null;
  level_db?: number | null;
  level_re?: string;
  position?: (Place & { major_m: number; minor_m: number; major_deg: number }) | null;
  same_as?: string[];
  label: Label;
  belief: Belief;
  conflict: number | null;
  vessel: { mmsi: number; name: string | null } | null;
  dark: boolean;
  reason: string;
  shaft_hz: number | null;
  blades: number | null;
  tonals_hz?: number[];
  known_as?: string | null;
  operator?: Remark | null;
  packet?: { first_time: string; lat: number | null; lon: number | null };
}
interface PastContact extends Contact {
  first_time: string;
  same_as: string[];
}
interface Noise {
  platform: string;
  kind: "own" | "sector";
  bearing_deg: number;
  bearing_relative: boolean;
  width_deg: number;
  level_db: number | null;
  range_m: number | null;
}
interface Picture {
  type: "picture";
  time: string | null;
  sequence: number;
  contacts: Contact[];
  noise: Noise[];
}
interface Alarm {
  type: "alarm" | "alarm_update";
  id: number;
  cursor: number;
  kind: string;
  time: string;
  message: string;
  platform: string | null;
  contact: string | null;
  priority: number;
  count: number;
  updated: string | null;
  ended: string | null;
  acknowledged: string | null;
}
interface Source {
  name: string;
  mass: Belief;
  used: boolean;
  weight: number;
  replaced: boolean;
}
interface TrackedLine {
  frequency_hz: number;
  level_db: number;
  wander_hz: number;
  age_s: number;
}
interface Turn {
  course_deg: number;
  turn_deg: number;
  after_s: number;
}
interface Working {
  id: string;
  platform: string;
  sources?: Source[];
  ais?: { state: string };
  motion?: { turned_time: string | null; best_turn: Turn | null };
  lines?: TrackedLine[];
}
interface Vessel extends Place {
  mmsi: number;
  name: string | null;
  ship_type: number | null;
  length_m: number | null;
  class_b: boolean;
  sog_kn: number | null;
  cog_deg: number | null;
  age_s: number;
}
interface Platform {
  id: string;
  time: string | null;
  age_s: number | null;
  stale: boolean;
  thin: boolean;
  lat: number | null;
  lon: number | null;
  position_sd_m: number | null;
  heading_deg: number | null;
  compass_bias_deg: number | null;
  compass_bias_sd_deg: number | null;
}
interface Missing {
  what: "sound" | "navigation" | "AIS";
  platform: string | null;
  source: string | null;
  overdue: boolean;
  message: string;
}
interface Feed {
  source: string;
  platforms: string[];
  events: Record<string, number>;
  age_s: number | null;
  rate_hz: number;
  rejects: Record<string, number>;
  last_reject: string | null;
  shed: number;
  gaps: number;
  gap_s: number;
  clock_offset_s: number | null;
}
interface Health {
  status: "ok" | "degraded" | "stalled";
  problems: string[];
  version: string;
  profile: string;
  provider: string;
}
interface Playback {
  start: string;
  end: string;
  time: string;
  seeking: string | null;
  read_until: string;
  speed: number;
  paused: boolean;
  ended: boolean;
}

// The display socket. Its times are seconds since 1970.
interface Timed {
  time: number;
}
interface Cells extends Timed {
  body: Uint8Array;
  floor_db: number;
  step_db: number;
  /** The seconds that it covers, if that is not one. */
  step_s?: number;
}
interface Row extends Cells {
  type: "row";
  relative: boolean;
  contacts: [id: string, bearing_deg: number | null, label: Label, dark: boolean][];
}
interface Bearings extends Timed {
  type: "vessels";
  vessels: [mmsi: number, bearing_deg: number, range_m: number][];
}
type PlottedLine = [frequency_hz: number, level_db: number, bearing_deg: number | null, id: string | null];
interface Lines extends Timed {
  type: "lines";
  relative: boolean;
  lines: PlottedLine[];
}
interface OwnTrack {
  type: "wake";
  platform: string;
  fixes: [time: number, lat: number, lon: number][];
}
interface Spectra extends Cells {
  type: "spectra" | "spectrum";
  parts: { name: string; step_hz: number; cells: number }[];
  step_s?: number;
}
interface Sound extends Timed {
  type: "sound";
  body: Uint8Array;
  rate_hz: number;
}
type Frame = Row | Bearings | Lines | OwnTrack | Spectra | Sound;

interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}
interface Point {
  x: number;
  y: number;
}
type Pen = CanvasRenderingContext2D;

// The operator console. `link` and `selection` fill `state` from the public API, and each view draws a part of it.

import "./views/contacts.js";
import "./views/traffic.js";
import "./views/alarms.js";
import "./views/detail.js";
import "./views/lofar.js";
import "./views/lines.js";
import "./views/demon.js";
import "./views/evidence.js";
import "./views/remark.js";
import "./views/learn.js";
import "./views/waterfall.js";
import "./views/spectrogram.js";
import "./views/motion.js";
import "./views/narrowband.js";
import "./views/plan.js";
import "./views/replay.js";
import "./views/history.js";
import "./views/health.js";
import "./views/platforms.js";
import "./views/status.js";
import { connect } from "./link.js";
import { changed } from "./state.js";
import { signIn } from "./views/session.js";

document.fonts.load("11px Inter").then(() => changed("palette"));
await signIn();
connect();

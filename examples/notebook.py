# %% [markdown]
# # From arrays to contacts
#
# Run this as a script, or cell by cell in VS Code, or in Jupyter with Jupytext. It needs `pip install pandas`.

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import pandas as pd
import soundfile

import halocline

# %% [markdown]
# ## The data
#
# A simulated mission stands in for yours. Its files are loaded and then deleted, so the rest works from memory: an
# array of samples, and two data frames.

# %%
with TemporaryDirectory() as folder:
    config = halocline.simulate("open-sea", folder, seconds=30, rate_hz=8000, start="2026-06-01T12:00:00Z")
    elements_m = halocline.load_config(config).platforms[0].elements_m
    samples, rate_hz = soundfile.read(next(Path(folder, "audio").iterdir()))
    ais = pd.DataFrame(halocline.read_ais(Path(folder, "ais.nmea")))
    nav = pd.DataFrame(halocline.read_nav(Path(folder, "nav.nmea")))
    truth = pd.read_csv(Path(folder, "truth.csv"), parse_dates=["time"])

print(samples.shape, ais.tail(3).to_string(), nav.tail(3).to_string(), sep="\n")

# %% [markdown]
# ## Sound alone
#
# One hydrophone hears all the sources at once, and the loudest decides the label.

# %%
heard = halocline.classify_audio(samples, rate_hz)
print(heard["label"], heard["belief"], heard["tonals_hz"])

# %% [markdown]
# ## Sound with AIS and navigation
#
# A config is a dict with the keys of the TOML file. Data can stand in the place of a path. `check` says whether the
# sources fit together.

# %%
mission = {
    "ais": ais,
    "platform": {
        "id": "glider",
        "elements_m": elements_m,
        "audio": {"samples": samples, "rate_hz": rate_hz, "start": "2026-06-01T12:00:00Z"},
        "nav": nav,
    },
}
findings = pd.DataFrame(halocline.check(mission))
print(*findings.level + ": " + findings.text, sep="\n")

# %% [markdown]
# `replay` yields a picture for each second. `summary` makes a row of each contact, and `table` a row of each contact
# in each second.

# %%
pictures = list(halocline.replay(mission))
contacts = pd.DataFrame(halocline.summary(pictures))
rows = pd.DataFrame(halocline.table(pictures))
print(contacts[["id", "held_s", "bearing_deg", "label", "surface", "underwater", "mmsi", "name"]].to_string())

# %% [markdown]
# ## Against the truth
#
# Each bearing is compared with that of the nearest target in the same second.

# %%
pairs = rows.merge(truth, on="time", suffixes=("", "_true"))
pairs["error_deg"] = ((pairs.bearing_deg - pairs.bearing_deg_true + 180) % 360 - 180).abs()
error_deg = pairs.groupby(["id", "time"]).error_deg.min()
print(f"The median error of a bearing is {error_deg.median():.1f} degrees.")

# %%
figure, (bearing, belief) = plt.subplots(2, sharex=True, layout="constrained")
for name, contact in rows.groupby("id"):
    bearing.plot(contact.time, contact.bearing_deg)
    belief.plot(contact.time, contact.underwater, label=name)
bearing.set_ylabel("Bearing (°)")
belief.set_ylabel("Belief in underwater")
belief.legend()

# %% [markdown]
# `halocline.write(pictures, "pictures.parquet")` keeps the rows, and `figure.savefig("contacts.png")` the plot.
# In a script, `plt.show()` shows it.

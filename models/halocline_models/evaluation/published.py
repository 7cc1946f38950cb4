"""What the DVE-NDS paper prints (J. Mar. Sci. Eng. 2026, 14(7), 675). Its data are its authors', and not ours."""

TABLE_4 = {
    "LOFAR": (0.5955, 0.8398, 0.5955, 0.6969),
    "DEMON": (0.6318, 0.8752, 0.6318, 0.7339),
    "AIS": (0.7273, 0.8719, 0.7273, 0.7930),
    "D-S": (0.8318, 0.8884, 0.8318, 0.8592),
    "paper": (0.9227, 0.9357, 0.9227, 0.9292),
}
"""Accuracy, precision, recall and F1 at 15 dB, on 220 samples."""
ACCURACY = {"D-S": {15: 0.8318, 5: 0.662, 0: 0.584}, "paper": {15: 0.9227, 5: 0.795, 0: 0.678}}
"""By SNR in dB (Section 4.4). Its text gives no figure for 10 dB."""
ENTROPY = {"D-S": 0.751, "paper": 0.675}
"""Section 4.2, which does not name the base of the logarithm."""
CORRECTED = 24
"""Samples that D-S got wrong and DVE-NDS right (Section 4.1)."""
SHAPLEY = {"lofar": 0.281, "demon": 0.317, "ais": 0.402}
"""As shares of their sum (Section 4.3)."""
DARK_SHIP = ((0.50, 0.30, 0.20), (0.60, 0.10, 0.30), (0.26, 0.48, 0.26))
"""Section 4.6 prints its results and not its inputs. These masses of LOFAR, DEMON and AIS give those results."""
DARK_SHIP_SURFACE = {"D-S": 0.678, "paper": 0.706}

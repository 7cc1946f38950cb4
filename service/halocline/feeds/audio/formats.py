"""The formats that are read, and the way to convert well-known ones that are not."""

import re
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

SUFFIXES = frozenset(".wav .wave .flac .mp3 .ogg .oga .opus .aif .aiff .aifc .w64 .rf64 .bwf .caf .au".split())  # noqa: SIM905

_HEADERLESS = ".raw .pcm .dat .bin"
_ARCHIVES = ".zip .gz .tgz .tar .7z .bz2 .xz .zst .rar"
_ADVICE = {
    ".sud": "Unpack it with SoundTrap Host first.",
    ".mseed .miniseed .msd .seed .sac": (
        'Convert it with ObsPy first: `obspy.read(FILE).write(NAME, format="WAV", framerate=RATE_HZ)`.'
    ),
    ".wac .w4v": "Convert it to WAV with Kaleidoscope first.",
    ".dsg": "Convert it with Loggerhead's DSG2WAV first.",
    ".dtg": "Unpack it with the DTAG's d3read first.",
    ".m4a .aac .wma .wv .ape .ac3 .amr .mp2 .ts .mp4 .mov .mkv .webm .avi": (
        "Convert it first: `ffmpeg -i FILE NAME.flac`."
    ),
    _HEADERLESS: (
        "Convert it with the recorder's software first or, if it is bare samples, as in "
        "`ffmpeg -f s16le -ar 48000 -ac 1 -i FILE NAME.wav`."
    ),
    _ARCHIVES: "Unpack it first.",
}
ADVICE = {suffix: advice for suffixes, advice in _ADVICE.items() for suffix in suffixes.split()}
GENERAL = frozenset((".dat", ".bin", *_ARCHIVES.split()))  # logs have these too
_TIMED = re.compile(r"\d{6}[-_T.]?\d{6}|\d\d[-_:]\d\d[-_:]\d\d[-_T ]\d\d")
MAX_KINDS = 8  # in a message


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def unconverted(paths: Iterable[Path], audio: Iterable[Path]) -> dict[str, str]:
    """A message for each suffix of sound that is not read. A file with audio of its name has been converted."""
    converted = {path.stem for path in audio}
    kinds = defaultdict(list)
    for path in paths:
        if path.stem not in converted and _holds_sound(path):
            kinds[path.suffix.lower()].append(path)
    messages = {}
    for suffix, files in kinds.items():
        left = (
            f"1 {suffix} file is left out:" if len(files) == 1 else f"{len(files)} {suffix} files are left out, such as"
        )
        messages[suffix] = f"{left} {files[0]}. {ADVICE[suffix]}"
    return messages


def _holds_sound(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in GENERAL:
        return suffix in ADVICE
    with suppress(OSError, zipfile.BadZipFile):
        if suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                return any(
                    Path(name).suffix.lower() in SUFFIXES | ADVICE.keys() - GENERAL for name in archive.namelist()
                )
    return is_audio(Path(path.stem)) or bool(_TIMED.search(path.stem))


def tally(paths: Iterable[Path]) -> str:
    """Such as "2 .txt, 1 .xml"."""
    counts = Counter(path.suffix.lower() or "with no suffix" for path in paths)
    return ", ".join(f"{count} {suffix}" for suffix, count in counts.most_common(MAX_KINDS))


def no_audio(source: object, paths: list[Path]) -> str:
    """For a source whose files are all of other kinds."""
    suffixes = dict.fromkeys(path.suffix.lower() for path in paths)
    advice = [f"{suffix}: {ADVICE[suffix]}" for suffix in suffixes if suffix in ADVICE]
    found = f", only {tally(paths)}" if paths else ""
    return "\n".join([f"{source} holds no audio files ({' '.join(sorted(SUFFIXES))}){found}.", *advice])

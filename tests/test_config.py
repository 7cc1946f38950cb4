import pytest

from halocline.config import Config, load
from halocline.errors import InputError

CLEAN = """\
ais = ["logs/ais.nmea", "udp://:10110"]
profile = "paper"

[[platform]]
id = "alpha"
audio = "audio"
position = { lat = 51.99, lon = 4.0, heading_deg = 70 }
elements_m = [[0.6, 0, 0], [-0.6, 0, 0]]
"""


@pytest.fixture
def loaded(tmp_path):
    def loaded(content):
        (path := tmp_path / "mission.toml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path)

    return loaded


def test_paths_are_relative_to_the_file_and_live_sources_are_kept(loaded, tmp_path):
    config = loaded(CLEAN)
    assert [log.source for log in config.ais] == [str(tmp_path / "logs/ais.nmea"), "udp://:10110"]
    assert config.platforms[0].audio == (str(tmp_path / "audio"),)
    assert load(tmp_path) == config


def test_a_config_survives_being_stored_as_json(loaded):
    assert Config.model_validate_json(loaded(CLEAN).model_dump_json()) == loaded(CLEAN)


def test_an_empty_config_is_valid(loaded):
    assert loaded("") == Config()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ais =", "\ufeffais ="),
        ("\n", "\r\n"),
        ("\n", "  \n\n"),
        ("ais =", "AIS ="),
        ("[[platform]]", "[[Platform]]"),
        ("[[platform]]", "[platform]"),
        ("[[platform]]", "[[platforms]]"),
        ("heading_deg", "heading-deg"),
        ('"paper"', '"Paper"'),
        ("udp:", "UDP:"),
        ('"logs/ais.nmea"', "'logs\\ais.nmea'"),
        ('"logs/ais.nmea"', '{ source = "logs/ais.nmea" }'),
        ("51.99", '"51.99"'),
    ],
)
def test_a_config_as_people_type_it_is_the_same_config(loaded, old, new):
    assert loaded(CLEAN.replace(old, new)) == loaded(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("elements_m", "elemnts_m", r'platform\[1\]: unknown key "elemnts_m".*"elements_m"'),
        ("heading_deg", "heading", 'nearest known key is "heading_deg"'),
        ('id = "alpha"', 'id = "alpha"\nais = "x"', "belongs at the top"),
        ("profile =", 'nav = "x"\nprofile =', r"belongs under \[\[platform\]\]"),
        ("elements_m = [", "elements_m = [" + "[9, 9, 9], " * 512, "elements, and the limit is 512"),
        ('id = "alpha"', "", r"platform\[1\].id: is missing"),
        ('"alpha"', '"a/b"', "only the letters"),
        ("51.99", "91", "position.lat: should be less than or equal to 90, but is 91"),
        ("51.99", "nan", "finite"),
        ("51.99", "51,99", "decimal point"),
        ('"paper"', "“paper”", "straight quotes"),
        ('"paper"', "paper", "in quotes"),
        ('"paper"', '"papers"', "'field' or 'paper'"),
        ('"logs/ais.nmea"', '"C:\\Users\\ais.nmea"', "forward slashes"),
        ('"logs/ais.nmea"', '"logs\\new.nmea"', "forward slashes"),
        ("[0.6, 0, 0]", "[0.6, 0]", "three numbers"),
        ("-0.6", "0.6", "two elements in the same place"),
        ("udp://:10110", "udp://receiver", "needs a port"),
        ("udp://:10110", "udp://:101100", "[Pp]ort"),
        ("udp://:10110", "http://receiver:80", "tcp:, udp:, serial:"),
        ("udp://:10110", "serial:///dev/ttyUSB0?speed=1", r"\?baud="),
        ('"audio"', '"tcp://recorder:5000"', "pcm = "),
        ('"audio"', '"stdin:"\npcm = { rate_hz = 8000, channels = 4 }', "pcm.channels"),
        ('"audio"', '"audio"\nchannels = [0]', "must pick 2"),
        ('"audio"', '"audio"\nnav = "nav.nmea"', "both `nav` and `position`"),
        ('"audio"', '"audio"\nname_pattern = "%H%M%S"', "needs a date"),
        ('"audio"', '"audio"\nstart = "01/06/2026 12:00"', "start"),
        ('"audio"', '"audio"\nstart = 2026-06-01', "time of day"),
        ("[[platform]]", '[[platform]]\nid = "alpha"\n[[platform]]', 'two platforms have the id "alpha"'),
        ('"paper"', "[" * 5000, "too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_slip_is_named_with_its_place(loaded, old, new, cause):
    with pytest.raises(InputError, match=cause):
        loaded(CLEAN.replace(old, new))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(CLEAN.encode("utf-16"), "not UTF-8"), (b"#" * 2_000_000, "over 1 MB")],
    ids=["UTF-16", "huge"],
)
def test_a_file_that_is_no_config_says_so(loaded, content, cause):
    with pytest.raises(InputError, match=cause):
        loaded(content)


@pytest.mark.parametrize(
    "text",
    [
        'alarms.webhook = "chat.example/hunter2"',
        "alarms.webhook = https://chat.example/hunter2",
        'alarms = [{ Webhook = "https://chat.example/hunter2" }]',
        'outputs.tls = { password = ["hunter2"] }',
        "outputs.tls = { password = hunter2 }",
        'outputs.cot = "tls://me:hunter2@takserver:8089"',
        'ais = "ntrip://me:hunter2@caster:2101"',
        "ais = tcp://me:hunter2@receiver:10110",
    ],
)
def test_an_error_shows_no_secret(loaded, text):
    with pytest.raises(InputError) as error:
        loaded(text)
    assert "hunter2" not in str(error.value)

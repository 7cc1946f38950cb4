"""`halocline replay --serve`."""

from pathlib import Path

from halocline.api.host import DEFAULT_DATA, Host
from halocline.config import ServiceSettings
from halocline.picture import Profile
from halocline.runtime import logging_setup
from halocline.runtime.playback import Player, open_tape
from halocline.runtime.replay import with_profile


def serve_replay(path: Path, profile: Profile | None, host: str, port: int) -> None:
    """A replay shares nothing with the live service of the same config: no feed, store, webhook or chart plotter."""
    tape = open_tape(path)
    config = with_profile(tape.config, profile)
    access = config.service.model_dump(include={"allowed_hosts", "allowed_origins", "tls_cert", "tls_key"})
    apart = {
        "ais": (),
        "platforms": (),
        "alarms": config.alarms.model_copy(update={"webhook": None}),
        "outputs": config.outputs.model_copy(update={"tll": (), "cot": ()}),
        "service": ServiceSettings(data=DEFAULT_DATA / f"replay-{port}", **access),
    }
    logging_setup.configure()
    server = Host(config.model_copy(update=apart), host, port)
    player = server.app.state.player = Player(tape, server.service)
    server.run(player.run)

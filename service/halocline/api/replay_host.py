"""`halocline replay --serve`."""

from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

from halocline.api.host import DEFAULT_DATA, Host
from halocline.config import ConfigSource, ServiceSettings
from halocline.picture import Profile
from halocline.runtime.playback.player import Player
from halocline.runtime.playback.tape import open_tape
from halocline.runtime.playback.worker import ReplayWorker


class ReplayHost(Host):
    """A replay shares nothing with the live service of the same config: no feed, store, webhook or chart plotter."""

    worker = ReplayWorker

    def __init__(
        self,
        source: ConfigSource,
        profile: Profile | None = None,
        host: str = "127.0.0.1",
        port: int = 8000,
        data: Path = DEFAULT_DATA,
    ) -> None:
        """Each mission has a folder of its own in `data`."""
        tape = open_tape(source, profile)
        config = tape.config
        access = config.service.model_dump(include={"allowed_hosts", "allowed_origins", "tls_cert", "tls_key"})
        apart = {
            "ais": (),
            "platforms": (),
            "alarms": config.alarms.model_copy(update={"webhook": None}),
            "outputs": config.outputs.model_copy(update={"tll": (), "cot": ()}),
            "service": ServiceSettings(**access),
        }
        self.default_data = data / f"replay-{tape.key}"
        super().__init__(config.model_copy(update=apart), host, port, name=tape.name)
        self.app.state.recording = tape.recorded or config
        self.player = self.app.state.player = Player(tape, self.service)

    def run(self, *alongside: Callable[[], Coroutine[Any, Any, None]]) -> None:
        super().run(self.player.read, self.player.play, *alongside)

"""One hydrophone: a channel with no bearing."""

from halocline.events import Observation
from halocline.passive.beam_output import BeamOutput, Detector
from halocline.passive.input import Second


class HydrophoneInput:
    """Of several channels, it takes the first that is alive."""

    def process(self, second: Second) -> BeamOutput:
        sound = second.sound[[int(second.live.argmax())]]
        return BeamOutput([Observation(track="hydrophone", masses={})], sound, detector=Detector.CLASS_OR_LEVEL)

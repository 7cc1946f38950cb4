from halocline.events import Platform, Pose
from halocline.wire.latched import LatchedEvents


def test_a_mooring_stands_beside_a_live_compass_and_ends_when_the_platform_moves():
    described = Platform(time=0, platform="alpha")
    moored = Pose(time=0, platform="alpha", lat=48.4, lon=-125.1, moored=True)
    latched = LatchedEvents()
    for event in (described, moored, Pose(time=1, platform="alpha", heading_deg=70)):
        latched.note(event)
    assert list(latched) == [described, moored]
    latched.note(Pose(time=2, platform="alpha", lat=48.5, lon=-125.1))
    assert list(latched) == [described]

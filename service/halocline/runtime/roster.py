"""What the live service expects to hear from: the config's sources, and each platform until someone retires it."""

from halocline.config import Config, scheme
from halocline.engine.feed_alarms import Feed
from halocline.feeds.logs.reader import feeds
from halocline.runtime.pipeline import Pipeline
from halocline.store.database import Database


class Roster:
    """Keeps the stored list of platforms in step with the engine's."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._stored = {row["id"]: bool(row["thin"]) for row in database.recall("SELECT id, thin FROM platforms")}

    def announce(self, config: Config, pipeline: Pipeline) -> None:
        """Tells a new engine whom to expect."""
        engine = pipeline.engine
        for platform, thin in self._stored.items():
            pipeline.admission.register(platform, 0)  # as silent for long, so that it keeps no new platform out
            engine.expect(platform, thin)
        for log, owner in feeds(config):
            if scheme(log.source):
                feed = Feed("navigation", owner.id, log.source) if owner else Feed("AIS", None, log.source)
                engine.feeds.expect(feed, engine.now)

    def store(self, pipeline: Pipeline) -> None:
        expected = pipeline.engine.expected
        for platform, thin in expected.items() - self._stored.items():
            self._database.keep("REPLACE INTO platforms VALUES (?, ?)", [platform, thin], platform)
        for platform in self._stored.keys() - expected.keys():
            self._database.keep("DELETE FROM platforms WHERE id = ?", [platform])
        self._stored = expected

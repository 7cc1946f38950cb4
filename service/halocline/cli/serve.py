from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from halocline.cli._options import BindHost, BindPort


def command(
    config: Annotated[Path | None, Argument(help="Names live sources. Senders need none.")] = None,
    host: BindHost = "127.0.0.1",
    port: BindPort = 8000,
    data: Annotated[
        Path | None, Option(envvar="HALOCLINE_DATA", help="For history and tokens.", show_default="halocline-data")
    ] = None,
    record: Annotated[Path | None, Option(help="Record every input event into this folder, as MCAP.")] = None,
    inbox: Annotated[Path | None, Option(help="Watch this folder for thin-link packets.")] = None,
    keep_days: Annotated[
        float | None, Option(min=0.001, help="Delete older history and recordings.", show_default="keep all")
    ] = None,
    allow_host: Annotated[list[str] | None, Option(help="A name by which clients reach the service.")] = None,
    allow_origin: Annotated[list[str] | None, Option(help="Another site whose pages may use the API.")] = None,
    tls_cert: Annotated[Path | None, Option(help="Serve HTTPS with this PEM certificate.")] = None,
    tls_key: Path | None = None,
) -> None:
    """Run the live service."""
    import logging

    from halocline.api.host import Host
    from halocline.config import Config, load, scheme
    from halocline.runtime import logging_setup

    settings = load(config) if config else Config()
    options = {"data": data, "record": record, "keep_days": keep_days, "tls_cert": tls_cert, "tls_key": tls_key}
    options["inbox"] = inbox
    given: dict[str, object] = {name: value for name, value in options.items() if value is not None}
    given["allowed_hosts"] = (*settings.service.allowed_hosts, *(allow_host or ()))
    given["allowed_origins"] = (*settings.service.allowed_origins, *(allow_origin or ()))
    settings = settings.model_copy(update={"service": settings.service.model_copy(update=given)})

    logging_setup.configure()
    server = Host(settings, host, port)
    if any(each.recorded for each in settings.platforms) or any(not scheme(log.source) for log in settings.ais):
        advice = "%s names finished files, which `serve` does not read. Send them with: halocline feed %s --to %s"
        logging.getLogger(__name__).warning(advice, config, config, server.url)
    server.run()

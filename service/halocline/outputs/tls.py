"""TLS to a TAK Server, with the files that its makeCert.sh issues: NAME.p12, or NAME.pem and NAME.key."""

import secrets
import ssl
from pathlib import Path
from tempfile import TemporaryDirectory

from halocline.config import TlsSettings
from halocline.errors import InputError

PKCS12_SUFFIXES = (".p12", ".pfx")


def context(settings: TlsSettings) -> ssl.SSLContext:
    """It trusts `ca`, or else the chain that comes with `cert`, or else the system's authorities."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    password = settings.password.get_secret_value().encode()
    try:
        if settings.cert:
            _identify(tls, settings.cert, settings.key, password)
        if not (trusted := settings.ca or settings.cert):
            tls.load_default_certs()
        elif trusted.suffix.lower() in PKCS12_SUFFIXES:
            tls.load_verify_locations(cadata=_unpacked(trusted, password)[0].decode())
        else:
            tls.load_verify_locations(trusted)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        files = ", ".join(map(str, filter(None, (settings.cert, settings.key, settings.ca))))
        advice = "In `outputs.tls`, give `cert` as a .p12, or as a .pem with its `key`, and check the `password`."
        raise InputError(f"Cannot use {files}: {error}. {advice}") from None
    return tls


def _identify(tls: ssl.SSLContext, cert: Path, key: Path | None, password: bytes) -> None:
    if cert.suffix.lower() not in PKCS12_SUFFIXES:
        tls.load_cert_chain(cert, key, password)
        return
    # Python reads a key only from a PEM file. Nobody else can decrypt this one.
    secret = secrets.token_hex().encode()
    with TemporaryDirectory() as folder:
        pem = Path(folder, "identity.pem")
        pem.write_bytes(b"".join(_unpacked(cert, password, secret)))
        tls.load_cert_chain(pem, None, secret)


def _unpacked(path: Path, password: bytes, secret: bytes | None = None) -> tuple[bytes, bytes]:
    """The certificates of a PKCS #12 file as PEM, its own first. With `secret`, also its key, encrypted by that."""
    try:
        from cryptography.hazmat.primitives.serialization import (
            BestAvailableEncryption,
            Encoding,
            PrivateFormat,
            pkcs12,
        )
    except ModuleNotFoundError:
        raise InputError(f"{path} needs the tak extra: pip install '.[tak]'. Or give PEM files.") from None
    key, own, chain = pkcs12.load_key_and_certificates(path.read_bytes(), password or None)
    certificates = b"".join(each.public_bytes(Encoding.PEM) for each in (own, *chain) if each)
    if not (key and secret):
        return certificates, b""
    return certificates, key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, BestAvailableEncryption(secret))

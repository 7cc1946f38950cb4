"""Stand-ins for TAK Server and ATAK on the loopback, and certificates as TAK Server's makeCert.sh issues them."""

import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from xml.etree.ElementTree import fromstring

import takproto

PASSWORD = "atakatak"


def read_cot(message):
    """The event by takproto, and the details that it leaves as XML."""
    event = takproto.parse_proto(takproto.xml2proto(message.decode())).cotEvent
    return event, fromstring(message).find("detail")


def issue(folder):
    """Keys are encrypted, each .pem ends with the authority, and each .p12 uses the legacy ciphers."""

    def openssl(line):
        subprocess.run(["openssl", *line.split()], cwd=folder, check=True, capture_output=True)

    key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -passout pass:{PASSWORD}"
    export = f"pkcs12 -legacy -export -passin pass:{PASSWORD} -passout pass:{PASSWORD}"
    openssl(f"req -x509 {key} -keyout ca.key -out ca.pem -subj /CN=authority")
    openssl(f"req -x509 {key} -keyout stranger.key -out stranger.pem -subj /CN=stranger")
    openssl(f"{export} -nokeys -in ca.pem -out truststore-root.p12")
    for name, usage in ("takserver", "serverAuth\nsubjectAltName=DNS:takserver"), ("user", "clientAuth"):
        (folder / "usage").write_text(f"extendedKeyUsage={usage}")
        openssl(f"req -new {key} -keyout {name}.key -out request -subj /CN={name}")
        openssl(
            f"x509 -req -in request -CA ca.pem -CAkey ca.key -passin pass:{PASSWORD} -extfile usage -out {name}.pem"
        )
        with (folder / f"{name}.pem").open("a") as file:
            file.write((folder / "ca.pem").read_text())
    openssl(f"{export} -in user.pem -inkey user.key -out user.p12")


@contextmanager
def accepting(serve):
    """Gives a port, and a list that `serve(connection, list)` fills."""
    heard = []
    stopped = threading.Event()

    def run():
        while not stopped.is_set():
            with suppress(OSError), server.accept()[0] as connection:
                connection.settimeout(20)
                serve(connection, heard)

    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(0.05)
        thread = threading.Thread(target=run)
        thread.start()
        try:
            yield server.getsockname()[1], heard
        finally:
            stopped.set()
            thread.join()


def atak(connection, heard):
    """Its direct input reads to the end, and takes that as one message."""
    with connection.makefile("rb") as file:
        heard.extend(filter(None, [file.read()]))


def tak_server(folder):
    """Its default input demands a client's certificate, and cuts the stream at each end tag."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "takserver.pem", folder / "takserver.key", PASSWORD)
    tls.load_verify_locations(folder / "ca.pem")
    tls.verify_mode = ssl.CERT_REQUIRED

    def serve(connection, heard):
        with tls.wrap_socket(connection, server_side=True) as secure:
            secure.sendall(b'<event type="t-x-takp-v"/>')
            rest = b""
            while data := secure.recv(4096):
                *whole, rest = (rest + data).split(b"</event>")
                heard.extend(each + b"</event>" for each in whole)

    return serve

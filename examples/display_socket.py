"""Prints the loudest bearing of each second, from the display socket of `halocline demo`."""

import json
import struct

from websockets.sync.client import connect

with connect("ws://127.0.0.1:8000/display?platform=alpha") as socket:
    for message in socket:
        _, length = struct.unpack_from("<II", message)
        header, body = json.loads(message[8 : 8 + length]), message[8 + length :]
        if header["type"] == "row" and body:
            print(header["time"], "loudest at", body.index(max(body)))

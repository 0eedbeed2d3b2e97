#!/usr/bin/env python3
"""`healthy PORT`: a container's health check. It runs often, so it imports nothing of ours."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

bind = os.environ.get("SWITCH_BIND")
host = "127.0.0.1" if bind in (None, "", "0.0.0.0") else bind
port = int(sys.argv[1])
if os.environ.get("SWITCH_TLS_IDENTITY"):
    # It asks its own container, and sends no secret.
    connection = HTTPSConnection(host, port, context=ssl._create_unverified_context())
else:
    connection = HTTPConnection(host, port)
connection.request("GET", "/healthz")
sys.exit(connection.getresponse().status != 200)

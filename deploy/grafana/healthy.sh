#!/bin/sh
host=$GF_SERVER_HTTP_ADDR
[ "$host" = 0.0.0.0 ] && host=127.0.0.1
exec curl -fsSk "http${SWITCH_TLS_IDENTITY:+s}://$host:$GF_SERVER_HTTP_PORT/api/health"

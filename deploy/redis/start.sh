#!/bin/sh
# Redis only carries messages, so it stores nothing: a power cut can leave no torn file.
set -eu
: "${SWITCH_REDIS_PASSWORD:?is not set: run system-switch init}"
cd "$(mktemp -d)"

# As a hash, since any user of the host can read a command line.
hash=$(printf %s "$SWITCH_REDIS_PASSWORD" | sha256sum | cut -d ' ' -f 1)
set -- --bind "${SWITCH_BIND:-127.0.0.1}" --save '' --appendonly no --maxmemory 256mb \
    --user default on "#$hash" '~*' '&*' +@all

if [ -z "${SWITCH_TLS_IDENTITY:-}" ]; then
    exec redis-server "$@" --port 7405
fi
echo "$SWITCH_TLS_IDENTITY" | base64 -d >identity.pem
exec redis-server "$@" --port 0 --tls-port 7405 --tls-auth-clients no \
    --tls-cert-file identity.pem --tls-key-file identity.pem

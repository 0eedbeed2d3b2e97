#!/bin/sh
set -eu
# Without one, Grafana would let anyone in as admin/admin.
: "${GF_SECURITY_ADMIN_PASSWORD:?SWITCH_GRAFANA_PASSWORD is not set: run system-switch init}"

if [ -n "${SWITCH_TLS_IDENTITY:-}" ]; then
    identity=$(mktemp)
    echo "$SWITCH_TLS_IDENTITY" | base64 -d >"$identity"
    export GF_SERVER_PROTOCOL=https GF_SERVER_CERT_FILE="$identity" GF_SERVER_CERT_KEY="$identity"
fi
exec "$@"

#!/bin/sh
# Prometheus reads no variables. Writing its token and targets here, as its own user, keeps a
# machine's settings in one file that only its owner can read.
set -eu
run=$(mktemp -d)
cp "$(dirname "$0")"/*.yml "$run"
printf %s "${SWITCH_TOKEN:-}" >"$run/token"

scheme=http
if [ -n "${SWITCH_TLS_CA:-}" ]; then
    scheme=https
    export SSL_CERT_FILE="$run/ca.pem"
    echo "$SWITCH_TLS_CA" | base64 -d >"$SSL_CERT_FILE"
fi

# Each target is SERVICE=HOST:PORT. No globbing: an IPv6 address is in brackets.
set -f
for target in $(echo "${SWITCH_TARGETS:?is not set: run system-switch init}" | tr , ' '); do
    echo "- {targets: ['${target#*=}'], labels: {job: '${target%%=*}', __scheme__: $scheme}}"
done >"$run/targets.yml"

exec prometheus --config.file="$run/prometheus.yml" "$@"

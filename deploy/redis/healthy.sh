#!/bin/sh
host=${SWITCH_BIND:-127.0.0.1}
[ "$host" = 0.0.0.0 ] && host=127.0.0.1
REDISCLI_AUTH=$SWITCH_REDIS_PASSWORD \
    redis-cli -h "$host" -p 7405 ${SWITCH_TLS_IDENTITY:+--tls --insecure} ping | grep -q PONG

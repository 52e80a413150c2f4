#!/bin/sh
# Stands in for systemd-inhibit and caffeinate, so that no test asks anything of the real system.
while [ "${1#-}" != "$1" ]; do shift; done
exec "$@"

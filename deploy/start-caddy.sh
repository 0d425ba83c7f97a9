#!/bin/sh
# Caddy takes a slash after the host for a path, and would answer every other path with an empty page.
SECONDREAD_URL=$(printf %s "$SECONDREAD_URL" | sed 's:/*$::')
export SECONDREAD_URL
exec caddy run --adapter caddyfile --config "$(dirname "$0")/Caddyfile"

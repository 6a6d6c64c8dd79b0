#!/bin/sh
# Runs the ratchet command for Claude Code, whose PATH may lack it. No path of one machine is committed.
root=$(dirname "$0")/..

# The last is a link to the command that ran `ratchet init` or `ratchet doctor --repair` in this clone.
for ratchet in "$root/.venv/bin/ratchet" "$(command -v ratchet)" "$root/.git/ratchet/command"; do
  if [ -x "$ratchet" ]; then
    exec "$ratchet" "$@"
  fi
done
echo "The ratchet command is not in .venv or on the PATH, so the implementer can do nothing." >&2
exit 2

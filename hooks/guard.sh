#!/bin/sh
# Claude Code's PreToolUse hook: keeps the implementer away from gold and receipts. Exit status 2 denies the call.
event=$(cat)

# A call that is plainly not the implementer's passes here, so Claude Code works even where Ratchet does not.
case $event in
  *'"agent_type"'*implementer*) ;;
  '{'*'"tool_name"'*'}') exit 0 ;;
esac

# The last is a link to the command that ran `ratchet init` in this clone.
root=$(dirname "$0")/..
for ratchet in "$root/.venv/bin/ratchet" "$(command -v ratchet)" "$root/.git/ratchet/command"; do
  if [ -x "$ratchet" ]; then
    printf '%s' "$event" | "$ratchet" guard || exit 2
    exit 0
  fi
done
echo "The ratchet command is not in .venv or on the PATH, so the implementer may read nothing." >&2
exit 2

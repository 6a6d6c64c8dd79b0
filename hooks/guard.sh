#!/bin/sh
# Claude Code's PreToolUse hook: keeps the implementer away from gold and receipts. Exit status 2 denies the call.
event=$(cat)
hooks=$(dirname "$0")

# Where Ratchet's subagent has this other name, `implementer` is the user's own.
prefix=
if [ -f "$hooks/../.claude/agents/ratchet-implementer.md" ]; then
  prefix='ratchet?'
fi

# A call that is plainly not the implementer's passes here, so Claude Code works even where Ratchet does not.
case $event in
  *'"agent_type"'*${prefix}implementer*) ;;
  '{'*'"tool_name"'*'}') exit 0 ;;
esac

printf '%s' "$event" | sh "$hooks/ratchet.sh" guard || exit 2

#!/bin/sh
# A [chat] command that runs Claude Code. Further arguments go to claude. See docs/chat.md.
set -eu

session=--resume
if [ "$ASSENT_SESSION_NEW" = 1 ]; then session=--session-id; fi

# Claude passes its environment on, so its hooks and this server get the turn's token.
exec claude -p "$session" "$ASSENT_SESSION" \
	--mcp-config '{"mcpServers":{"assent":{"command":"assent","args":["mcp","serve"]}}}' \
	--allowedTools mcp__assent --permission-mode manual "$@"

#!/bin/sh
# A [chat] command that runs Codex, with codex.toml in its config.toml. Further arguments go to
# codex exec. See docs/chat.md.
set -eu

# Codex names its threads itself, so each session's is kept in a file.
threads=${XDG_STATE_HOME:-$HOME/.local/state}/assent/codex-threads
mkdir -p "$threads"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 143' TERM

set -- exec --json --skip-git-repo-check --output-last-message "$scratch/reply" "$@"
if [ "$ASSENT_SESSION_NEW" = 1 ]; then
	codex "$@" - >"$scratch/events"
	sed -n '/"type":"thread.started"/s/.*"thread_id":"\([^"]*\)".*/\1/p' "$scratch/events" >"$threads/$ASSENT_SESSION"
else
	thread=$(cat "$threads/$ASSENT_SESSION")
	codex "$@" resume "$thread" - >"$scratch/events"
fi
cat "$scratch/reply"

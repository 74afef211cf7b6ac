#!/bin/sh
# Refunds an amount, if a person approves: refund.sh 40
# Needs curl, jq, and an agent's token in ASSENT_TOKEN.
set -eu
: "${ASSENT_TOKEN:?set it to a token from assent tokens create --agent NAME}"
args=$(jq -cn --argjson amount "${1:?give an amount}" '{amount: $amount}')
reply=$(mktemp)
trap 'rm -f "$reply"' EXIT

# post PATH BODY prints the HTTP status. The token goes by standard input, where ps cannot see it.
post() {
  printf 'Authorization: Bearer %s\n' "$ASSENT_TOKEN" |
    curl -sS -H @- -o "$reply" -w '%{http_code}' --data-raw "$2" "${ASSENT_URL:-http://127.0.0.1:7420}/v1/$1"
}

refuse() {
  jq -r '.request.message // .detail' "$reply" >&2
  exit 77
}

status=$(post requests "{\"tool\": \"refund\", \"args\": $args}")
[ "$status" = 201 ] || refuse
id=$(jq -r .id "$reply")

# Only a 200 is leave to run. A 202 means that nobody has answered yet.
status=202
while [ "$status" = 202 ]; do
  status=$(post "requests/$id/claim?wait=1m" "{\"args\": $args}")
done
[ "$status" = 200 ] || refuse

if echo "Refunded $1"; then outcome=succeeded; else outcome=failed; fi # your own work goes here
post "requests/$id/outcome" "{\"outcome\": \"$outcome\"}" >/dev/null
[ "$outcome" = succeeded ]

#!/bin/sh
# A CI job's deploy step: job.sh v1.2.3
# Needs ASSENT_URL, and the ci agent's token in ASSENT_TOKEN. Exits with 77 if the answer is no.
set -eu
version=${1:?give a version}

# Your own deploy command goes after the two hyphens.
exec assent run --tool deploy --summary "Release $version to production" -- echo "Deployed $version"

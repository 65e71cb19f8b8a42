#!/usr/bin/env bash
# Says whether the GitHub Action checks this pull request, as a step's output.
set -euo pipefail

# The names in a list, one to a line. Commas or line ends separate them.
names() {
    tr ',' '\n' <<<"$1" | sed -e 's/^[[:space:]]*//' -e 's/[[:space:]]*$//' -e '/^$/d'
}

overlap() {
    grep -qixF -f <(names "$1") <(names "$2")
}

applies=false
if overlap "${SKIP_AUTHORS-}" "${PULL_AUTHOR-}"; then
    :
elif [[ -z $(names "${AUTHORS-},${LABELS-}") ]] ||
    overlap "${AUTHORS-}" "${PULL_AUTHOR-}" ||
    overlap "${LABELS-}" "${PULL_LABELS-}"; then
    applies=true
fi
echo "applies=$applies"

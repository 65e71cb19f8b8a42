#!/usr/bin/env bash
# Shows that the tests fail when the hook always allows, always denies or always crashes.
set -euo pipefail

stub=$(mktemp)
trap 'rm -f "$stub"' EXIT
chmod +x "$stub"
for fault in 'exit 0' 'echo "src/a.py is held by claude" >&2; exit 2' 'kill -ABRT $$'; do
    printf '#!/bin/sh\ncat >/dev/null\n%s\n' "$fault" >"$stub"
    output=$(PACT_TEST_HOOK=$stub cargo test --test guard leases:: 2>&1 || true)
    noticed=$(grep -c '^test .* FAILED$' <<<"$output") || {
        echo "no test noticed a hook that does: $fault"
        exit 1
    }
    echo "$noticed tests noticed a hook that does: $fault"
done

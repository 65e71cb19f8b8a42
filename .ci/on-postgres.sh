#!/usr/bin/env bash
# Runs the tests of the team's state again, with that state on a scratch PostgreSQL server.
set -euo pipefail

folder=$(mktemp -d)
chmod 777 "$folder"
programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)
# PostgreSQL refuses to run as root.
as_user=(env -C "$folder")
((EUID != 0)) || as_user+=(setpriv --reuid=65534 --regid=65534 --clear-groups)
trap '"${as_user[@]}" "$programs/pg_ctl" stop -s -D data -m immediate; rm -rf "$folder"' EXIT
"${as_user[@]}" "$programs/initdb" -D data -U pact -A trust -E UTF8 --locale=C --no-sync >/dev/null
"${as_user[@]}" "$programs/pg_ctl" start -s -D data -l log -o "-h '' -k $folder"

export PACT_TEST_DATABASE_URL="postgresql://pact@/postgres?host=$folder"
cargo test --test journal
cargo test --test guard -- claims:: roles:: changes_the_policy
cargo test --test review -- verdicts:: stacks:: verify_sha:: reminder::
cargo test --test talk -- envelopes:: topics:: an_offline_recipient a_loop_ends only_the_manager --skip live

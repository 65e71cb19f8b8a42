#!/usr/bin/env bash
# Installs the committed tree in each of the three ways, and uses each install as a newcomer would:
# outside the checkout, in a path with a space, with an empty home. It needs maturin.
#
# Usage: .ci/installs.sh [dev|release]
set -euo pipefail
cd "$(dirname "$0")/.."

profile=${1:-dev}
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target/installs}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
top="$scratch/my tools"
git clone -q . "$scratch/source"
cd "$scratch/source"

try() (
    local prefix="$top/$1" status=0
    mkdir "$prefix/home" "$prefix/my project"
    cd "$prefix/my project"
    run() { env -i HOME="$prefix/home" PATH="$prefix/bin:/usr/bin:/bin" "$@"; }
    run git init -q
    run pact init --trust
    run pact lease --as first a.txt
    local event='{"hook_event_name": "PreToolUse", "session_id": "1", "tool_name": "Bash",
        "tool_input": {"command": "echo x > a.txt"}}'
    local hook
    hook=$(python3 -c 'import json, sys; print(json.load(sys.stdin)["hooks"]["PreToolUse"][0]["hooks"][0]["command"])' \
        <.claude/settings.local.json)
    run sh -c "$hook" <<<"$event" >/dev/null 2>../denial || status=$?
    ((status == 2))
    grep 'a.txt is held by first' ../denial
    run pact doctor
    run verify-sha --version
    run pact demo >/dev/null
    echo "The install from $1 works."
)

cargo install -q --locked --profile "$profile" --root "$top/git" --git "file://$PWD" llm-pact

# The libraries are on no registry yet, so their packages stand in for it. `cargo metadata` puts
# that in the lockfile, and leaves every other version as it is.
cargo package -q --locked --no-verify --workspace --exclude pact-testkit --target-dir "$scratch/packed"
patches=()
for crate in "$scratch"/packed/package/*.crate; do
    tar -xmzf "$crate" -C "$scratch"
    folder=$(basename "$crate" .crate)
    case ${folder%-*} in
    llm-pact) programs=$scratch/$folder ;;
    *) patches+=(--config "patch.crates-io.${folder%-*}.path='$scratch/$folder'") ;;
    esac
done
cargo metadata -q --format-version 1 --manifest-path "$programs/Cargo.toml" "${patches[@]}" >/dev/null
cargo install -q --locked --profile "$profile" --root "$top/crates" --path "$programs" "${patches[@]}"

maturin build -q --profile "$profile" --out "$scratch/wheels"
python3 -m venv "$top/wheel"
"$top/wheel/bin/python" -m pip install -q --no-index "$scratch"/wheels/*.whl

cd /
rm -rf "$scratch/source" "$scratch"/llm-pact-*
for way in git crates wheel; do
    try $way
done

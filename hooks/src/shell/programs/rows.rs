//! The table of programs. A command takes the first row of its name whose `when` holds, or else the
//! first row of its name, so a subcommand goes above its program.

use super::table::Operands::{After, All, First, Formatted, Last, Read, Unknown};
use super::table::{Row, row};
use crate::shell::files::Change;

const EDIT: Change = Change::EDIT;
const OVERWRITE: Change = Change::OVERWRITE;
const REMOVE: Change = Change::REMOVE;

/// Programs that write no file, whatever their arguments.
#[rustfmt::skip]
pub fn only_reads(name: &str) -> bool {
    matches!(
        name,
        "cat" | "head" | "tail" | "grep" | "egrep" | "fgrep" | "zgrep" | "rg" | "ag" | "ack" | "ls" | "eza" | "exa"
            | "echo" | "printf" | "pwd" | "wc" | "nl" | "cut" | "tr" | "tac" | "rev" | "paste" | "join" | "comm"
            | "diff" | "diff3" | "cmp" | "column" | "fold" | "fmt" | "expand" | "unexpand" | "pr" | "jq" | "bat"
            | "less" | "more" | "od" | "hexdump" | "strings" | "file" | "stat" | "du" | "df" | "basename"
            | "dirname" | "realpath" | "readlink" | "which" | "whereis" | "type" | "hash" | "date" | "cal" | "seq"
            | "sleep" | "wait" | "true" | "false" | "test" | "[" | "expr" | "bc" | "yes" | "printenv" | "id"
            | "whoami" | "groups" | "hostname" | "uname" | "uptime" | "nproc" | "free" | "locale" | "tty" | "tput"
            | "ps" | "pgrep" | "pidof" | "lsof" | "ss" | "netstat" | "kill" | "pkill" | "killall" | "jobs"
            | "disown" | "ulimit" | "umask" | "alias" | "unalias" | "clear" | "man" | "md5" | "md5sum" | "shasum"
            | "sha1sum" | "sha256sum" | "sha512sum" | "b2sum" | "cksum" | "zcat" | "bzcat" | "xzcat" | "zstdcat"
            | "zipinfo" | "nm" | "objdump" | "readelf" | "ldd" | "otool" | "tokei" | "dig" | "host" | "nslookup"
            | "ping" | "getent" | "getconf" | "sw_vers" | "pbcopy" | "pbpaste" | "envsubst" | "numfmt" | "sync"
            | "shellcheck" | "rmdir" | "mktemp" | "dirs"
    )
}

#[rustfmt::skip]
pub static ROWS: &[Row] = &[
    row("rm", All(REMOVE.recursive(true))).when("-r -R --recursive"),
    row("rm, unlink", All(REMOVE)),
    row("trash, trash-put, rimraf, del-cli, gio trash", All(REMOVE.recursive(true))),
    row("shred", All(OVERWRITE)).values("-n -s --iterations --size"),
    row("truncate", All(OVERWRITE)).values("-s -r --size --reference"),
    row("fallocate", All(EDIT)).values("-l -o --length --offset"),
    row("sponge", All(OVERWRITE)),
    row("mkfifo", All(OVERWRITE)).values("-m"),
    row("chown, chgrp", After(1, EDIT.recursive(true).gentle(true))),
    row("dos2unix, unix2dos, mac2unix", Last(OVERWRITE)).when("-n --newfile"),
    row("dos2unix, unix2dos, mac2unix", All(Change::REWRITE)).values("-c").unless("-i --info -O --to-stdout"),
    row("sort", Read).values("-k -t -S -T").outputs("-o --output"),
    row("shuf, iconv", Read).values("-n -i -f -t").outputs("-o --output"),
    row("base64, tree", Read).values("-i -w -L -I -P").outputs("-o --output"),
    row("uniq", After(1, OVERWRITE)).values("-f -s -w"),
    row("xxd", After(1, OVERWRITE)).values("-c -g -l -s -o -n -len -cols -ps! -plain!"),
    row("json.tool", After(1, OVERWRITE)).values("--indent"),
    row("sd", After(2, EDIT)).values("-f -n --flags --max-replacements").unless("-p --preview"),
    row("yq eval, yq e, yq", After(1, EDIT)).values("-o -I -p --indent").when("-i --inplace --in-place"),
    row("recode", After(1, EDIT)),
    row("zip", All(REMOVE.recursive(true))).values("-x -i -P").when("-m --move"),
    row("zip", First(EDIT)).values("-x -i -P"),
    row("openssl", Read).outputs("-out -keyout"),
    row("pandoc", Read).values("-f -t -V -M").outputs("-o --output").opaque("--extract-media -F --filter"),
    row("cc, gcc, g++, c++, clang, clang++, rustc, go build, dot, esbuild", Unknown).values("-I -L -l -D -W -f? -T?").outputs("-o --outfile"),
    row("xmllint", Read).values("--xpath --schema").outputs("-o --output"),
    row("cloc", Read).outputs("--out --report-file"),

    row("prettier", Formatted).values("--config --ignore-path --parser --plugin --log-level --print-width --tab-width").when("-w --write"),
    row("eslint, stylelint, oxlint, markdownlint, markdownlint-cli2, standard", Formatted).values("-c -f --config --format --ext --rule --max-warnings").outputs("-o --output-file").when("--fix"),
    row("biome format, biome check, biome lint, biome ci", Formatted).values("--config-path").when("--write --fix --apply --apply-unsafe"),
    row("deno fmt, dprint fmt, oxfmt", Formatted).values("-c --config").unless("--check"),
    row("black, ruff format, isort", Formatted).values("-l -t -c --line-length --target-version --config --exclude --profile").unless("--check --check-only --diff -c"),
    row("ruff check, ruff", Formatted).values("--select --ignore --extend-select --config --exclude --output-format").outputs("-o --output-file").when("--fix --fix-only --add-noqa").unless("--diff"),
    row("autopep8, yapf, autoflake, docformatter", Formatted).values("--style --max-line-length").when("-i --in-place"),
    row("pyupgrade, mdformat, stylua, rustfmt, taplo fmt, taplo format, zig fmt, nixfmt, yamlfmt", Formatted).values("--edition --config --config-path").unless("--check -lint").opaque("--all"),
    row("cargo fmt", Unknown).unless("--check"),
    row("gofmt, goimports, gofumpt, golines, shfmt", Formatted).values("-r -i -m -local -extra!").when("-w --write"),
    row("go fmt, dart format, mix format, swiftformat", Formatted).unless("-n --check-formatted --lint"),
    row("terraform fmt, tofu fmt", Formatted).values("-check! -diff! -recursive!").unless("-check"),
    row("clang-format, swift-format, google-java-format", Formatted).values("-style --style").when("-i --in-place --replace").unless("-n --dry-run"),
    row("rubocop, standardrb", Formatted).values("-c --config --only --except").when("-a -A -x --autocorrect --autocorrect-all --fix"),
    row("ktlint", Formatted).when("-F --format"),
    row("buf format, codespell, typos", Formatted).values("-L").when("-w --write --write-changes"),
    row("ast-grep, sg", Formatted).values("-p -r -l --pattern --rewrite --lang").when("-U --update-all"),
    row("tsc, tsgo, vue-tsc", Unknown).unless("--noEmit"),
    row("make, just", Unknown).values("-C -f -j? -I -o -W").unless("-n -q --dry-run --just-print --list"),
    row("flake8, pyflakes, pycodestyle, yamllint, actionlint, hadolint, pyright, go vet, go version, go doc", Read),
    row("go env", Unknown).when("-w -u"),
    row("npm view, npm info, npm ls, npm list, npm outdated, npm whoami, pnpm ls, pnpm list, pnpm why, pip list, pip show, pip freeze", Read),
    row("docker ps, docker images, docker logs, docker inspect, kubectl get, kubectl describe, kubectl logs", Read),
    row("gh repo clone, gh repo fork, gh repo sync, gh run download, gh release download, gh issue develop", Unknown),
    row("gh pr merge, gh pr close", Unknown).values("-b -t -c").when("-d --delete-branch"),
    row("gh repo create", Unknown).when("-c --clone"),
    row("gh api, gh pr, gh issue, gh run, gh repo, gh release, gh workflow, gh search, gh label, gh auth status", Read),
];

//! The analysis against bash itself, on generated commands.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use pact_hooks::effect::{Effects, Target};
use pact_store::{Policy, resolve};
use pact_testkit::{Checkout, Run};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(cases);
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// No word leads upwards, so a command stays in its scratch folder.
fn word() -> impl Strategy<Value = &'static str> {
    select(
        &[
            "a",
            "b",
            "new",
            "d",
            "d/",
            "d/a",
            "d/e",
            "./a",
            "'s p'",
            "s\\ p",
            "\"d\"/'b'",
            "link",
            "$v",
            "\"$v\"",
            "\"${v}x\"",
            "d/*",
            "[ab]",
            "{a,b}",
            "$(echo b)",
            "\"$PWD/a\"",
        ][..],
    )
}

fn simple() -> impl Strategy<Value = String> {
    let forms = [
        "echo x > 1",
        "echo x >> 1",
        "cat 1 > 2",
        "echo x | tee 1 2",
        "rm 1",
        "rm -rf 1",
        "cp 1 2",
        "cp -r 1 2",
        "mv 1 2",
        "ln -sf 1 2",
        "sed -i s/^/x/ 1",
        "touch 1",
        "mkdir -p 1",
        "cd 1",
        "v=1",
        "cat 1",
        "echo '> a' 1",
        "test -f 1",
        "true",
        "false",
        "cat > 1 <<< x",
        "find d -name a -delete",
        "echo 1 | xargs rm",
        "grep -q x 1",
    ];
    (select(forms.to_vec()), word(), word())
        .prop_map(|(form, one, two)| form.replace('1', one).replace('2', two))
}

fn command() -> impl Strategy<Value = String> {
    let forms = [
        "1; 2",
        "1\n2",
        "1 && 2",
        "1 || 2",
        "(1); 2",
        "{ 1; } | { 2; }",
        "if 1; then 2; fi",
        "if grep -q y a; then 1; else 2; fi",
        "for v in a d/b; do 1; done; 2",
        ": \"$(1)\"; 2",
        "f() { 1; }; 2; f",
        "case $v in a) 1;; *) 2;; esac",
    ];
    simple().prop_recursive(3, 8, 2, move |inner| {
        (select(forms.to_vec()), inner.clone(), inner).prop_map(|(form, one, two)| {
            // A function of the same name inside would call itself for ever.
            let name = format!("f{}", "f".repeat(one.len() + two.len()));
            let form = form
                .replace("f()", &format!("{name}()"))
                .replace("2; f", &format!("2; {name}"))
                .replace(&format!("{name}i"), "fi");
            form.replace('1', &format!("{{ {one}\n}}")).replace('2', &format!("{{ {two}\n}}"))
        })
    })
}

fn contents(folder: &Path, found: &mut BTreeMap<PathBuf, Vec<u8>>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        match path.read_link() {
            Ok(target) => drop(found.insert(path, target.into_os_string().into_encoded_bytes())),
            Err(_) if path.is_dir() => contents(&path, found),
            Err(_) => drop(found.insert(path.clone(), fs::read(path).unwrap())),
        }
    }
}

fn reaches(effects: &Effects, file: &Path) -> bool {
    effects.writes.iter().any(|write| match &write.target {
        Target::File(path, links) => resolve(path, *links) == file,
        Target::Among(folder, filter) => file
            .strip_prefix(resolve(folder, pact_store::Links::Follow))
            .is_ok_and(|below| filter.accepts(below)),
    })
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn whatever_bash_changes_is_foreseen_or_checked_afterwards(command in command()) {
        let folder = Checkout::empty_folder();
        let folder = folder.at(folder.outside("plain"));
        ["a", "b", "s p", "d/a", "d/b", "d/e/a"].iter().for_each(|name| folder.write(name, format!("{name}\n")));
        std::os::unix::fs::symlink("d/a", folder.path("link")).unwrap();
        let command = format!("v=b; {command}");
        let (mut before, mut after) = Default::default();
        contents(folder.root(), &mut before);

        let effects = pact_hooks::shell::analyse(&command, folder.root(), &Policy::default()).unwrap();
        let swept = effects.writes.iter().any(|write| matches!(write.target, Target::Among(..)));
        let named = effects.writes.iter().filter_map(|write| match &write.target {
            Target::File(path, links) => Some(resolve(path, *links)),
            Target::Among(..) => None,
        });
        let foreseen: Vec<_> = before.keys().filter(|file| reaches(&effects, file)).cloned().chain(named).collect();
        Run::of(folder.command("bash").args(["-c", &command]));
        contents(folder.root(), &mut after);

        for file in before.keys().chain(after.keys()).filter(|file| before.get(*file) != after.get(*file)) {
            prop_assert!(effects.unknown || swept || foreseen.contains(file), "{file:?} changed unseen: {effects:?}");
        }
    }
}

fn noise() -> impl Strategy<Value = String> {
    let pieces = "( ) (( )) $( ${ } { [[ ]] [ ] ` ' \" \\ $ $' $1 $@ ; ;; & && | < << <<< <( > >& # * ? ! ~ = a=  é , .. / : % - -- -c -e -i \
                  0 9 a EOF if then else fi for in do done while case esac function eval cd read set shift printf echo xargs find \
                  -exec -name {} + sed s/ w awk print tar xf cp mv ln rm git apply diff python3 node perl open( sh env patch sqlite3";
    let pieces: Vec<_> = pieces.split(' ').chain([" "; 40]).chain(["\n"; 6]).collect();
    prop::collection::vec(select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(config(20_000))]

    /// These are only analysed, and never run.
    #[test]
    fn no_text_crashes_the_analysis_or_hides_the_write_before_it(noise in noise()) {
        let (folder, policy) = (Path::new("/nowhere"), Policy::default());
        if let Ok(mut effects) = pact_hooks::shell::analyse(&format!("echo x > a\n{noise}"), folder, &policy) {
            prop_assert!(reaches(&effects, &folder.join("a")));
            pact_hooks::git::plan(&mut effects, &policy).unwrap();
        }
    }
}

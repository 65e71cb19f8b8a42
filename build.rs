//! Links `pact-hook` statically where the C library allows it: loading shared libraries would be a
//! quarter of a hook call's time.
//!
//! `crt-static` cannot be set for one program, nor by a package that is being installed. So the
//! linker is shown scripts in place of the shared libraries that rustc asks it for.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const SHARED: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
const STATIC: [&str; 7] =
    ["libc.a", "libdl.a", "libm.a", "libpthread.a", "librt.a", "libgcc.a", "libgcc_eh.a"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_native_glibc =
        variable("TARGET") == variable("HOST") && variable("TARGET").ends_with("-linux-gnu");
    // A linker or flags of the user's own, such as a sanitizer's, may need the shared libraries.
    let is_plain =
        variable("RUSTC_LINKER").is_empty() && !variable("CARGO_ENCODED_RUSTFLAGS").contains("sanitizer");
    if is_native_glibc && is_plain {
        // `pact` needs the shared C library to look up hosts. At a fixed address it has nothing to relocate.
        println!("cargo::rustc-link-arg-bin=pact=-no-pie");
    }
    let archives: Option<Vec<_>> = STATIC.into_iter().map(find).collect();
    let Some(archives) = archives.filter(|_| is_native_glibc && is_plain) else { return };

    let unwinder = &archives[STATIC.len() - 2..];
    link_in("pact", &["gcc_s"], unwinder);
    link_in("pact-hook", &SHARED, &archives);
    for argument in ["-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bin=pact-hook={argument}");
    }
}

/// Has `program` get `archives` in place of each of the `shared` libraries.
fn link_in(program: &str, shared: &[&str], archives: &[String]) {
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap()).join(program);
    fs::create_dir_all(&folder).unwrap();
    for name in shared {
        fs::write(folder.join(format!("lib{name}.so")), format!("GROUP({})", archives.join(" "))).unwrap();
    }
    println!("cargo::rustc-link-arg-bin={program}=-L{}", folder.display());
}

/// The C compiler prints the bare name of a library that it does not have.
fn find(archive: &str) -> Option<String> {
    let output = Command::new("cc").arg(format!("-print-file-name={archive}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?;
    Path::new(path.trim()).is_absolute().then(|| format!("\"{}\"", path.trim()))
}

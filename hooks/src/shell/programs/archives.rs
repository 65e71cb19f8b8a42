//! Programs that unpack files: `tar`, `unzip` and the compressors.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;

use flate2::bufread::GzDecoder;

use crate::effect::Filter;
use crate::git::lists::Shape;
use crate::shell::files::Change;
use crate::shell::options::Options;
use crate::shell::sets::{MOST_LISTED, joined};
use crate::shell::value::{base_name, is_known};
use crate::shell::{Shell, pattern};

/// The most of an archive's listing that is read. The rest is left to the check afterwards.
const MOST_MEMBERS: usize = 5000;
const MOST_BYTES: u64 = 4 << 20;

const TAR_VALUES: &str =
    "-f -C -b -T -X -I --file --directory --exclude --strip-components --transform --files-from";

/// Adds the names of an archive's files to a list.
type Lister = fn(File, &mut Vec<String>) -> io::Result<()>;

impl Shell<'_> {
    pub(super) fn tar(&mut self, _: &str, arguments: &[String]) {
        let arguments = without_bundle(arguments);
        let options = Options::parse(&arguments, TAR_VALUES);
        let archive = options.value("-f --file").filter(|name| *name != "-");
        if options.has("-c -r -u -A --create --append --update --delete") {
            self.write_all(archive, Change::OVERWRITE);
            if options.has("--remove-files") {
                let folder = options.value("-C --directory").unwrap_or_default();
                let sources = options.operands.iter().map(|name| joined(folder, name));
                self.write_all(sources, Change::REMOVE.recursive(true));
            }
        }
        if !options.has("-x --extract --get") || options.has("-O --to-stdout") {
            return;
        }
        if options.has("--transform --xform -s -T --files-from -X --one-top-level --to-command") {
            return self.unknown();
        }
        let strip = options.value("--strip-components").and_then(|count| count.parse().ok()).unwrap_or(0);
        let excluded: Vec<_> = options.values("--exclude").collect();
        let members = self.members(archive, list_tar).into_iter().filter_map(|member| {
            let unwanted = |name: &str| excluded.iter().any(|it| pattern::matches(it, name));
            let wanted = is_chosen(&options.operands, &member)
                && !unwanted(&member)
                && !member.split('/').any(unwanted);
            member.splitn(strip + 1, '/').nth(strip).filter(|_| wanted).map(String::from)
        });
        let folder = options.value("-C --directory").unwrap_or(".");
        self.unpack(members.collect(), folder, options.has("-k --keep-old-files --skip-old-files"));
        if archive.is_none()
            && strip == 0
            && options.operands.is_empty()
            && excluded.is_empty()
            && let Some((packed, folder)) = self.packed_on_the_fly().zip(self.path(folder))
        {
            self.among(folder, packed, Change::REMOVE);
        }
    }

    /// The members of the archive that `tar -c` or `git archive` pipes in.
    fn packed_on_the_fly(&mut self) -> Option<Filter> {
        let run = self.stdin.run()?;
        let (program, rest) = run.arguments.split_first()?;
        if program == "git" {
            return self
                .git_list(rest)
                .filter(|(shape, _)| *shape == Shape::Archive)
                .map(|(_, members)| members);
        }
        let rest = without_bundle(rest);
        let options = Some(Options::parse(&rest, TAR_VALUES))
            .filter(|it| program == "tar" && !it.has("--exclude -X"))?;
        let from = run.cwd.as_ref()?.join(options.value("-C --directory").unwrap_or_default());
        let chosen: Vec<_> = options.operands.iter().map(|name| from.join(name)).collect();
        Some(Filter::new(move |path| {
            let source = from.join(path);
            chosen.iter().any(|chosen| source.starts_with(chosen)) && source.symlink_metadata().is_ok()
        }))
    }

    /// `python -m zipfile` and `python -m tarfile`.
    pub(super) fn archive_module(&mut self, module: &str, arguments: &[String]) {
        let options = Options::parse(arguments, "--filter");
        let Some((archive, rest)) = options.operands.split_first() else { return };
        if options.has("-c --create") {
            self.write(archive, Change::OVERWRITE);
        } else if options.has("-e --extract") {
            let members = self.members(Some(archive), if module == "zipfile" { list_zip } else { list_tar });
            self.unpack(members, rest.first().unwrap_or(&"."), false);
        }
    }

    /// The file that the standard input comes from, as it is or unpacked.
    fn piped_file(&self) -> Option<PathBuf> {
        let Some(run) = self.stdin.run() else { return self.stdin.file().map(PathBuf::from) };
        match Options::parse(&run.arguments, "").operands[..] {
            ["cat" | "zcat" | "gzip" | "gunzip", name] => Some(run.cwd.as_ref()?.join(name)),
            _ => None,
        }
    }

    pub(super) fn unzip(&mut self, _: &str, arguments: &[String]) {
        let options = Options::parse(arguments, "-d -P -x");
        let Some((archive, chosen)) = options.operands.split_first() else { return };
        if options.has("-l -t -p -c -v -z -Z") {
            return;
        }
        let excluded: Vec<_> = options.values("-x").collect();
        let mut members = self.members(Some(archive), list_zip);
        members.retain(|member| {
            is_chosen(chosen, member) && (excluded.is_empty() || !is_chosen(&excluded, member))
        });
        if options.has("-j") {
            members = members.iter().map(|member| base_name(member).into()).collect();
        }
        self.unpack(members, options.value("-d").unwrap_or("."), options.has("-n"));
    }

    fn members(&mut self, archive: Option<&str>, list: Lister) -> Vec<String> {
        let path = archive.map_or_else(|| self.piped_file(), |name| self.path(name));
        let path = path.filter(|path| self.has_room() && path.is_file() && !self.made.contains_key(path));
        let mut members = Vec::new();
        if let Some(path) = &path {
            self.spend(path.metadata().map_or(0, |found| found.len().min(MOST_BYTES) / 16) as usize + 2000);
        }
        let is_whole =
            path.is_some_and(|path| File::open(path).and_then(|file| list(file, &mut members)).is_ok());
        self.effects.unknown |= !is_whole || members.len() >= MOST_MEMBERS;
        self.spend(members.len() * 10);
        members
    }

    fn unpack(&mut self, mut members: Vec<String>, folder: &str, spares: bool) {
        members
            .iter_mut()
            .for_each(|member| *member = member.trim_start_matches("./").trim_start_matches('/').into());
        members.retain(|member| !spares || !self.exists(&joined(folder, member)));
        match self.path(folder) {
            Some(folder) if members.len() > MOST_LISTED => {
                let members: HashSet<PathBuf> = members.into_iter().map(PathBuf::from).collect();
                self.among(folder, Filter::new(move |path| members.contains(path)), Change::REMOVE);
            }
            _ => self.write_all(members.iter().map(|member| joined(folder, member)), Change::REMOVE),
        }
    }

    /// `gzip` and its like put the packed file in place of the plain one, or the reverse.
    pub(super) fn compressor(&mut self, program: &str, arguments: &[String]) {
        let options = Options::parse(arguments, "-S -o -T --suffix");
        let suffix = options.value("-S --suffix").unwrap_or(match program {
            "bzip2" | "bunzip2" => ".bz2",
            "xz" | "unxz" => ".xz",
            "zstd" | "unzstd" => ".zst",
            _ => ".gz",
        });
        if options.has("-c -l -t --stdout --to-stdout --list --test") {
            return;
        }
        let unpacks = program.contains("un") || options.has("-d --decompress --uncompress");
        let keeps = if program.ends_with("zstd") { !options.has("--rm") } else { options.has("-k --keep") };
        for name in options.operands.iter().filter(|name| **name != "-") {
            let result = match (options.value("-o"), unpacks) {
                (Some(output), _) => Some(output.into()),
                (None, true) => name.strip_suffix(suffix).map(String::from),
                (None, false) => Some([name, suffix].concat()),
            };
            let recursive = options.has("-r --recursive");
            self.effects.unknown |= result.is_none() || recursive;
            if !keeps {
                self.write(name, Change::REMOVE.recursive(recursive && !unpacks));
            }
            self.write_all(result, Change::REMOVE);
        }
    }
}

/// Turns `xzf FILE` into `-x -z -f FILE`.
fn without_bundle(arguments: &[String]) -> Vec<String> {
    let Some((bundle, mut rest)) = arguments.split_first().filter(|(first, _)| !first.starts_with('-'))
    else {
        return arguments.into();
    };
    let mut spelt = Vec::new();
    for letter in bundle.chars().take(64) {
        spelt.push(format!("-{letter}"));
        spelt.extend("fCbTXI".contains(letter).then(|| rest.split_off_first().cloned()).flatten());
    }
    [&spelt, rest].concat()
}

fn is_chosen(chosen: &[&str], member: &str) -> bool {
    let inside = |name: &str| std::path::Path::new(member).starts_with(name);
    chosen.is_empty()
        || chosen.len() > 100
        || chosen.iter().any(|it| !is_known(it) || inside(it) || pattern::matches(it, member))
}

fn list_tar(file: File, members: &mut Vec<String>) -> io::Result<()> {
    let mut file = BufReader::new(file);
    let is_packed = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    let plain: Box<dyn Read> = if is_packed { Box::new(GzDecoder::new(file)) } else { Box::new(file) };
    let mut archive = tar::Archive::new(plain.take(MOST_BYTES));
    for entry in archive.entries()?.take(MOST_MEMBERS) {
        let entry = entry?;
        let kind = entry.header().entry_type();
        if !kind.is_dir() && !kind.is_pax_global_extensions() {
            members.push(String::from_utf8_lossy(&entry.path_bytes()).into_owned());
        }
    }
    let reached_end = archive.into_inner().limit() > 512 * MOST_MEMBERS as u64;
    if reached_end { Ok(()) } else { Err(io::ErrorKind::FileTooLarge.into()) }
}

fn list_zip(file: File, members: &mut Vec<String>) -> io::Result<()> {
    let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    let archive = rawzip::ZipArchive::from_file(file, &mut buffer).map_err(io::Error::other)?;
    let mut entries = archive.entries(&mut buffer);
    while let Some(entry) =
        entries.next_entry().map_err(io::Error::other)?.filter(|_| members.len() < MOST_MEMBERS)
    {
        if !entry.is_dir() {
            members.push(String::from_utf8_lossy(entry.file_path().as_ref()).into_owned());
        }
    }
    Ok(())
}

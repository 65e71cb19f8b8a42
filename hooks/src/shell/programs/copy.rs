//! Programs that put a source at a destination: `cp`, `mv`, `install`, `ln`, `scp` and `rsync`.

use std::path::Path;

use crate::effect::Filter;
use crate::shell::files::{Change, Made};
use crate::shell::options::Options;
use crate::shell::sets::joined;
use crate::shell::value::{base_name, is_known};
use crate::shell::{Shell, pattern};

impl Shell<'_> {
    pub(super) fn copy(&mut self, program: &str, arguments: &[String]) {
        let valued = match program {
            "install" => "-t -S -m -o -g --target-directory --suffix --mode --owner --group",
            "scp" => "-P -i -o -F -J -l -c",
            _ => "-t -S --target-directory --suffix",
        };
        let options = Options::parse(arguments, valued);
        if program == "install" && options.has("-d --directory") {
            return self.mkdir(program, arguments);
        }
        let links = matches!(program, "ln" | "link");
        let (destination, sources) = match (options.value("-t --target-directory"), &options.operands[..]) {
            (Some(folder), sources) => (folder, sources),
            (None, sources @ [_]) if links => (".", sources),
            (None, [sources @ .., last]) => (*last, sources),
            (None, []) => return,
        };
        if program == "scp" && is_remote(destination) {
            return;
        }
        let onto_name = options.has("-T --no-target-directory")
            || (links
                && options.has("-n -h --no-dereference")
                && self.path(destination).is_some_and(|it| it.is_symlink()));
        let into_folder = !onto_name
            && (options.has("-t --target-directory") || sources.len() > 1 || self.names_folder(destination));
        let spares =
            options.has("-n --no-clobber") && !links || links && !options.has("-f --force -b --backup");
        let follows = matches!(program, "cp" | "scp") && !options.has("--remove-destination -s -l");
        let recursive = program == "mv" || (!links && options.has("-r -R -a --recursive --archive"));
        let change = if follows { Change::OVERWRITE } else { Change::REMOVE }.recursive(recursive);
        for source in sources {
            let target = match (into_folder, options.has("--parents")) {
                (false, _) => destination.to_owned(),
                (true, true) => joined(destination, source),
                (true, false) if !is_known(source) => {
                    self.place_set(source, destination, change);
                    String::new()
                }
                // `mv folder new/` renames the folder if `new` is not there.
                (true, false) if recursive && sources.len() == 1 && self.is_new_name(source, destination) => {
                    destination.to_owned()
                }
                (true, false) => joined(destination, base_name(source)),
            };
            if spares && self.stays(&target) {
                continue;
            }
            if options.has("-b --backup") && self.exists(&target) {
                self.write(&(target.clone() + options.value("-S --suffix").unwrap_or("~")), Change::REMOVE);
            }
            self.place(source, &target, change, Filter::all());
            if links
                && let Some(link) = self.path(&target)
                && let Some(hard) = self.path(source)
            {
                let is_relative = options.has("-s --symbolic") && !options.has("-r --relative");
                let to = if is_relative { link.with_file_name("").join(source) } else { hard };
                self.make_alias(link, Made::Link(to));
            }
            if program == "mv" {
                self.write(source, change);
            }
        }
    }

    fn names_folder(&mut self, name: &str) -> bool {
        name.ends_with('/') || self.path(name).is_some_and(|path| self.is_folder(&path))
    }

    fn is_new_name(&mut self, source: &str, destination: &str) -> bool {
        self.names_folder(source) && self.path(destination).is_some_and(|path| !self.is_folder(&path))
    }

    /// Records that `source` arrives as `target`: a file, or those of a folder's files that are `wanted`.
    fn place(&mut self, source: &str, target: &str, change: Change, wanted: Filter) {
        match (self.path(source).filter(|path| self.is_folder(path)), self.path(target)) {
            _ if target.is_empty() => {}
            (Some(_), _) if !change.recursive && change != Change::REMOVE => {}
            (Some(from), Some(to)) if change.recursive => {
                let (from, is_new) = (self.original(&from), !self.is_folder(&to));
                self.make_folder(&to);
                if is_new {
                    self.make_alias(to.clone(), Made::Copy(from.clone()));
                }
                let arrives =
                    move |path: &Path| wanted.accepts(path) && from.join(path).symlink_metadata().is_ok();
                self.among(to, Filter::new(arrives), change);
            }
            _ => {
                // A source that is not there yet may be a folder by then.
                self.effects.unknown |=
                    change.recursive && !self.exists(source) && !self.effects.git.is_empty();
                self.write(target, change.recursive(false));
            }
        }
    }

    /// Records that the files of a set arrive in `folder` under their own names.
    fn place_set(&mut self, source: &str, folder: &str, change: Change) {
        self.attempts += 1;
        self.unknown();
        if let (Some(set), Some(folder)) = (self.set_of(source).cloned(), self.path(folder)) {
            let arrives = move |path: &Path| {
                path.iter().next().is_some_and(|first| set.holds.accepts(Path::new(first)))
                    && set.root().join(path).symlink_metadata().is_ok()
            };
            self.among(folder, Filter::new(arrives), change);
        }
    }

    pub(super) fn rsync(&mut self, _: &str, arguments: &[String]) {
        let valued =
            "-e -f -T --rsh --exclude --include --filter --exclude-from --include-from --files-from --chmod";
        let options = Options::parse(arguments, valued);
        let [sources @ .., destination] = &options.operands[..] else { return };
        if options.has("-n --dry-run --list-only") {
            return;
        }
        let recursive = options.has("-r -a --recursive --archive");
        if options.has("--remove-source-files") {
            self.write_all(
                sources.iter().filter(|name| !is_remote(name)),
                Change::REMOVE.recursive(recursive),
            );
        }
        if is_remote(destination) {
            return;
        }
        if options.has("-f -R --filter --include --exclude-from --include-from --files-from --relative --ignore-existing") {
            return self.unknown();
        }
        let excluded: Vec<_> =
            options.values("--exclude").map(|it| it.trim_matches('/').to_owned()).collect();
        let wanted = Filter::new(move |path| {
            let mut names = path.iter().chain(path.ancestors().map(Path::as_os_str));
            !names.any(|name| excluded.iter().any(|it| pattern::matches(it, &name.to_string_lossy())))
        });
        let change = Change::REMOVE.recursive(recursive);
        for source in sources {
            let is_folder = self.names_folder(source);
            if !is_known(source) {
                self.place_set(source, destination, change);
                continue;
            }
            self.effects.unknown |= is_remote(source);
            let keeps_name =
                !source.ends_with('/') && (is_folder || sources.len() > 1 || self.names_folder(destination));
            let name = base_name(source.rsplit(':').next().unwrap_or(source));
            let target = if keeps_name { joined(destination, name) } else { (*destination).into() };
            let deletes = options.given.iter().any(|(name, _)| name.starts_with("--del"));
            match self.path(&target) {
                _ if keeps_name && !wanted.accepts(Path::new(name)) || is_folder && !recursive => {}
                Some(folder) if deletes && is_folder => self.among(folder, wanted.clone(), change),
                _ => self.place(source, &target, change, wanted.clone()),
            }
        }
    }
}

fn is_remote(name: &str) -> bool {
    name.split_once(':').is_some_and(|(host, _)| !host.contains('/'))
}

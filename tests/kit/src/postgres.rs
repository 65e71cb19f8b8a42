//! A scratch PostgreSQL server, and a way to it that can be slowed and cut.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::{Run, skipped};

/// The password of the role `pact`.
pub const PASSWORD: &str = "s3cret-word";

/// A server with the database and the role `pact`. It listens on a socket in its own folder.
pub struct Postgres {
    folder: tempfile::TempDir,
    programs: PathBuf,
    /// What the server's command is run through.
    launcher: Vec<String>,
}

impl Postgres {
    /// Starts a new server, unless PostgreSQL is missing and the test is skipped.
    pub fn new() -> Option<Self> {
        Self::prepared().inspect(Self::start)
    }

    /// Like [`Self::new`], and it is not started yet.
    pub fn prepared() -> Option<Self> {
        let debian = fs::read_dir("/usr/lib/postgresql")
            .into_iter()
            .flatten()
            .flatten()
            .map(|version| version.path().join("bin"));
        let on_path = std::env::var_os("PATH").unwrap_or_default();
        let programs =
            debian.chain(std::env::split_paths(&on_path)).find(|folder| folder.join("initdb").is_file());
        if skipped("PostgreSQL", programs.is_some()) {
            return None;
        }
        let server = Self { folder: tempfile::tempdir().unwrap(), programs: programs?, launcher: Vec::new() };
        fs::set_permissions(server.folder.path(), fs::Permissions::from_mode(0o777)).unwrap();
        fs::write(server.path("password"), PASSWORD).unwrap();
        let options = [
            "-D",
            "data",
            "-U",
            "pact",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-sync",
        ];
        Run::of(server.command("initdb").args(options)).ok();
        server.configure(&format!(
            "listen_addresses=''\nunix_socket_directories='{}'",
            server.folder.path().display()
        ));
        Some(server)
    }

    /// A file in the server's folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Adds lines to its settings.
    pub fn configure(&self, lines: &str) {
        let mut file = fs::File::options().append(true).open(self.path("data/postgresql.conf")).unwrap();
        writeln!(file, "{lines}").unwrap();
    }

    /// Has it run in a network namespace.
    pub fn move_to(&mut self, namespace: &str) {
        self.launcher = ["ip", "netns", "exec", namespace].map(Into::into).into();
    }

    /// A program, run as the server's user in its folder. PostgreSQL refuses to run as root.
    pub fn command(&self, program: &str) -> Command {
        let as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"].map(String::from);
        let as_nobody = as_nobody.iter().filter(|_| rustix::process::geteuid().is_root());
        let mut command = Command::new("env");
        let own = self.programs.join(program);
        command.args(&self.launcher).args(as_nobody).arg(if own.exists() {
            &own
        } else {
            Path::new(program)
        });
        command.current_dir(self.folder.path()).env("PGPASSWORD", PASSWORD).env("LC_ALL", "C");
        command
    }

    /// Starts it, and waits until it answers.
    pub fn start(&self) {
        Run::of(self.command("pg_ctl").args(["start", "-D", "data", "-l", "log", "-t", "120"])).ok();
    }

    /// Ends it as a crash would, with no checkpoint.
    pub fn crash(&self) {
        Run::of(self.command("pg_ctl").args(["stop", "-D", "data", "-m", "immediate"]));
    }

    /// Runs SQL on it.
    pub fn sql(&self, sql: &str) -> Run {
        Run::of(
            self.command("psql")
                .args(["-XAt", "-U", "pact", "-d", "postgres", "-c", sql, "-h"])
                .arg(self.folder.path()),
        )
    }

    /// A new way to it, on loopback.
    pub fn link(&self) -> Link {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let link = Link { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let (state, socket) = (link.state.clone(), self.path(".s.PGSQL.5432"));
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(server) = UnixStream::connect(&socket) else { continue };
                client.set_nodelay(true).unwrap();
                let (client, server) = (Arc::new(client), Arc::new(server));
                let (near, far) = (client.clone(), server.clone());
                let close =
                    Arc::new(move || drop((near.shutdown(Shutdown::Both), far.shutdown(Shutdown::Both))));
                carry(client.clone(), server.clone(), state.clone(), close.clone());
                carry(server, client, state.clone(), close);
            }
        });
        link
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

/// A way to a server.
pub struct Link {
    port: u16,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    delay_micros: AtomicU64,
    silent: AtomicBool,
    resets: AtomicU64,
}

impl Link {
    /// The URL of the server through this link.
    pub fn url(&self) -> String {
        format!("postgresql://pact:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// Has a round trip take this long.
    pub fn set_round_trip(&self, time: Duration) {
        self.state.delay_micros.store((time / 2).as_micros() as u64, SeqCst);
    }

    /// Has it carry nothing, or carry again. Nobody is told.
    pub fn set_silent(&self, silent: bool) {
        self.state.silent.store(silent, SeqCst);
    }

    /// Has each open connection lose its next bytes, and close.
    pub fn reset(&self) {
        self.state.resets.fetch_add(1, SeqCst);
    }
}

fn carry<A: Send + Sync + 'static, B: Send + Sync + 'static>(
    from: Arc<A>,
    to: Arc<B>,
    state: Arc<State>,
    close: Arc<impl Fn() + Send + Sync + 'static>,
) where
    for<'a> &'a A: Read,
    for<'a> &'a B: Write,
{
    let (sender, chunks) = mpsc::channel();
    let resets = state.resets.load(SeqCst);
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = (&*from).read(&mut buffer) {
            let _ = sender.send((Instant::now(), buffer[..length].to_vec()));
        }
    });
    thread::spawn(move || {
        let _ = chunks.iter().try_for_each(|(sent, bytes)| {
            thread::sleep(
                Duration::from_micros(state.delay_micros.load(SeqCst)).saturating_sub(sent.elapsed()),
            );
            while state.silent.load(SeqCst) {
                thread::sleep(Duration::from_millis(10));
            }
            if state.resets.load(SeqCst) == resets {
                (&*to).write_all(&bytes)
            } else {
                Err(io::ErrorKind::ConnectionReset.into())
            }
        });
        close();
    });
}

//! Reading the server's URL. Nothing here ever repeats it, since it may hold a password.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use pact_store::git::Git;
use pact_store::{Error, Repo, Result};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

/// A server, the way to it, and a team on it.
#[derive(Clone)]
pub struct Address {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    pub team: String,
}

fn wrong(cause: &str) -> Error {
    Error::usage(
        format_args!("the database URL {cause}"),
        "write it like postgresql://user:password@host/database, with %40 for @ and %3F for ? in the password",
    )
}

impl Address {
    /// Reads a PostgreSQL URL, which may also have the parameter `team`.
    pub fn parse(url: &str, repo: &Repo) -> Result<Self> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(wrong("does not begin with postgresql://"));
        }
        // The end of the password would be taken for the host, and shown.
        if url.split_once(['@', '?']).is_some_and(|(_, rest)| rest.contains('@')) {
            return Err(wrong("has an @ or a ? out of place"));
        }
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let mut pairs: Vec<_> = query.split('&').filter(|pair| !pair.is_empty()).collect();
        let mut take = |key: &str| {
            let index =
                pairs.iter().position(|pair| pair.split_once('=').is_some_and(|(name, _)| name == key))?;
            Some(
                percent_encoding::percent_decode_str(&pairs.remove(index)[key.len() + 1..])
                    .decode_utf8_lossy()
                    .into_owned(),
            )
        };
        let (team, mode, roots) = (take("team"), take("sslmode"), take("sslrootcert"));
        let mut config: Config = format!("{base}?{}", pairs.join("&"))
            .parse()
            .map_err(|_| wrong("has a wrong port or an unknown parameter"))?;
        if config.get_hosts().is_empty() {
            config.host("localhost");
        }
        let is_local =
            config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        config.ssl_mode(match mode.as_deref() {
            Some("disable") => SslMode::Disable,
            None | Some("allow" | "prefer") if is_local => SslMode::Disable,
            None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => SslMode::Require,
            Some(_) => return Err(wrong("has an unknown sslmode")),
        });
        config
            .application_name("pact")
            .keepalives_idle(Duration::from_secs(5))
            .tcp_user_timeout(Duration::from_secs(10));
        Ok(Self { config, tls: tls(roots.as_deref())?, team: team.map_or_else(|| first_commit(repo), Ok)? })
    }

    /// The server and its database.
    pub fn server(&self) -> String {
        let host = match &self.config.get_hosts()[0] {
            Host::Tcp(name) => name.clone(),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        format!("{host}:{port}/{}", self.config.get_dbname().or(self.config.get_user()).unwrap_or_default())
    }
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|address: IpAddr| address.is_loopback())
        }
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

/// TLS that checks the certificate and the host's name, against `roots` or else the public authorities.
fn tls(roots: Option<&str>) -> Result<MakeRustlsConnect> {
    let mut store = RootCertStore::empty();
    match roots.filter(|roots| *roots != "system") {
        None => store.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned()),
        Some(file) => {
            if store
                .add_parsable_certificates(
                    CertificateDer::pem_file_iter(file).into_iter().flatten().flatten(),
                )
                .0
                == 0
            {
                let next_step = "give sslrootcert the full path of a PEM file";
                return Err(Error::usage(format_args!("no certificate can be read from {file}"), next_step));
            }
        }
    }
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().expect("ring has the default versions");
    Ok(MakeRustlsConnect::new(builder.with_root_certificates(store).with_no_client_auth()))
}

/// What all clones of a repository have in common.
fn first_commit(repo: &Repo) -> Result<String> {
    let is_shallow = repo.common_dir().is_none_or(|git| git.join("shallow").exists());
    let listed =
        Git::new(repo.root(), "rev-list").args(["--max-parents=0", "--first-parent", "HEAD"]).bytes();
    listed.ok().filter(|_| !is_shallow).map(|hash| String::from_utf8_lossy(&hash).trim().into()).ok_or_else(
        || {
            Error::usage(
                "a team is named after its repository's first commit, which this checkout does not have",
                "add team=NAME to the URL; `pact status` on another machine shows the name",
            )
        },
    )
}

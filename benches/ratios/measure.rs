//! Timing whole processes against a yardstick, and printing the ratios.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The times of one subject and of its yardstick.
pub struct Ratio {
    subject: Vec<Duration>,
    yardstick: Vec<Duration>,
}

/// Runs `command` with `input` on stdin and its output read through pipes, as a harness would.
/// It must exit with `status`.
pub fn time(command: &mut Command, input: &str, status: i32) -> Duration {
    let began = Instant::now();
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A program that reads nothing may be gone already.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let took = began.elapsed();
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    took
}

/// One run of `/bin/true`: the least that starting a process costs.
pub fn bin_true() -> Duration {
    time(Command::new("/bin/true").env_clear(), "", 0)
}

/// Runs the two in turn, `rounds` times. The subject is given the round's number.
pub fn compare(
    rounds: usize,
    mut yardstick: impl FnMut() -> Duration,
    mut subject: impl FnMut(usize) -> Duration,
) -> Ratio {
    let (mut yardstick, mut subject): (Vec<_>, Vec<_>) =
        (0..rounds).map(|round| (yardstick(), subject(round))).unzip();
    yardstick.sort();
    subject.sort();
    Ratio { subject, yardstick }
}

impl Ratio {
    /// Prints a row: the ratio of the medians, that of the 99th percentiles, and the target if any.
    pub fn print(&self, what: &str, yardstick: &str, target: Option<f64>) {
        let at = |times: &[Duration], share: usize| times[(times.len() - 1) * share / 100].as_secs_f64();
        let ratio = |share| at(&self.subject, share) / at(&self.yardstick, share);
        let verdict =
            target.map(|target| format!("{} {target}", if ratio(50) <= target { "meets" } else { "MISSES" }));
        println!(
            "{what:<52} {:>7.2} {:>7.2} {:>10.3}  {yardstick:<26} {}",
            ratio(50),
            ratio(99),
            at(&self.subject, 50) * 1e3,
            verdict.unwrap_or_default()
        );
    }
}

/// Prints the most memory that one run of `command` holds, as GNU time measures it.
pub fn print_peak_memory(what: &str, command: &Command, input: &str) {
    println!("{what:<52} {} at its peak", peak_memory(command, input));
}

pub fn peak_memory(command: &Command, input: &str) -> String {
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut timed = Command::new("/usr/bin/time");
    timed
        .args(["-q", "-f", "%M", "-o"])
        .arg(report.path())
        .arg(command.get_program())
        .args(command.get_args());
    timed.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    timed.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    let _ = assert_cmd::Command::from_std(timed).write_stdin(input).output();
    match std::fs::read_to_string(report.path()).unwrap().trim().parse::<f64>() {
        Ok(kilobytes) => format!("{:.1} MB", kilobytes / 1024.0),
        Err(_) => "no GNU time at /usr/bin/time".into(),
    }
}

pub fn heading(group: &str) {
    println!(
        "\n{group:<52} {:>7} {:>7} {:>10}  {:<26} target",
        "median", "p99", "median ms", "as a ratio to"
    );
}

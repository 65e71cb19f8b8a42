//! What a process says and exits with if it runs out of time, stack or memory, on Unix. A signal
//! handler costs a tenth of the hook's time less than a thread that waits.

use std::sync::OnceLock;
use std::time::Duration;

static WORDS: OnceLock<(String, String, u8)> = OnceLock::new();

/// Has this process print `stdout` and `stderr` and exit with `status` once `time` has passed, or
/// in place of an abort.
#[expect(unsafe_code, reason = "no safe interface lets a signal handler write")]
pub fn set_last_words(time: Duration, stdout: String, stderr: String, status: u8) {
    extern "C" fn say(_: libc::c_int) {
        let Some((stdout, stderr, status)) = WORDS.get() else { return };
        // SAFETY: both calls are async-signal-safe, and the strings are never changed or freed.
        unsafe {
            libc::write(libc::STDOUT_FILENO, stdout.as_ptr().cast(), stdout.len());
            libc::write(libc::STDERR_FILENO, stderr.as_ptr().cast(), stderr.len());
            libc::_exit((*status).into());
        }
    }
    WORDS.get_or_init(|| (stdout, stderr, status));
    // SAFETY: the handler has the right signature, and the set is initialised before it is read.
    unsafe {
        let mut signals = std::mem::zeroed();
        libc::sigemptyset(&raw mut signals);
        for signal in [libc::SIGALRM, libc::SIGABRT] {
            libc::signal(signal, say as *const () as libc::sighandler_t);
            libc::sigaddset(&raw mut signals, signal);
        }
        // A blocked signal is inherited from the harness.
        libc::sigprocmask(libc::SIG_UNBLOCK, &raw const signals, std::ptr::null_mut());
        libc::alarm(time.as_secs() as libc::c_uint);
    }
}

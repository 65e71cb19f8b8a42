//! What a process says and exits with if it runs out of time, stack or memory, on Unix. A signal
//! handler is cheaper to set up than a thread that waits.

use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::time::Duration;

use super::LastWords;

static WORDS: AtomicPtr<LastWords> = AtomicPtr::new(std::ptr::null_mut());

/// Sets what [`set_deadline`] has this process say. With none, it goes on.
pub fn set_last_words(words: Option<LastWords>) {
    WORDS.store(words.map_or(std::ptr::null_mut(), |words| Box::into_raw(words.into())), SeqCst);
}

/// Has this process end with its last words once `time` has passed, or in place of an abort.
#[expect(unsafe_code, reason = "no safe interface lets a signal handler write")]
pub fn set_deadline(time: Duration) {
    extern "C" fn say(_: libc::c_int) {
        // SAFETY: the words are never changed or freed, and the calls are async-signal-safe.
        unsafe {
            let Some(LastWords { stdout, stderr, status }) = WORDS.load(SeqCst).as_ref() else { return };
            libc::write(libc::STDOUT_FILENO, stdout.as_ptr().cast(), stdout.len());
            libc::write(libc::STDERR_FILENO, stderr.as_ptr().cast(), stderr.len());
            libc::_exit((*status).into());
        }
    }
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

//! Ending cleanly on a signal: no temporary file stays, and an input that shrinks under its mapping is an error.

use std::ffi::CString;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// What the handler needs to know, in a form that it can use without allocating.
pub struct Watched {
    /// The files to remove.
    pub temporary_paths: Vec<CString>,
    /// The addresses of each mapped file, and what to say if one of them is gone.
    pub mappings: Vec<(Range<usize>, String)>,
}

static WATCHED: Mutex<Watched> = Mutex::new(Watched { temporary_paths: Vec::new(), mappings: Vec::new() });

/// Does `work` to its end, even if the program is told to stop meanwhile. It must not read a mapped file.
pub fn uninterrupted<T>(work: impl FnOnce(&mut Watched) -> T) -> T {
    // A handler on another thread waits for the lock. One on this thread would wait for ever.
    #[cfg(unix)]
    let _blocked = unix::Blocked::new();
    work(&mut WATCHED.lock().unwrap_or_else(PoisonError::into_inner))
}

#[cfg(unix)]
mod unix {
    use std::mem::zeroed;
    use std::ptr::{null, null_mut};
    use std::sync::{Once, TryLockError};

    use libc::{SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ, c_int, sigset_t};

    const SIGNALS: [c_int; 7] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGXFSZ, SIGBUS];

    /// While it lives, this thread gets no signal. It holds the earlier mask.
    pub struct Blocked(sigset_t);

    impl Blocked {
        pub fn new() -> Blocked {
            static INSTALL: Once = Once::new();
            INSTALL.call_once(|| SIGNALS.into_iter().for_each(install));
            // SAFETY: a set of signals is plain data.
            unsafe {
                let (mut all, mut earlier) = (zeroed(), zeroed());
                libc::sigfillset(&mut all);
                libc::pthread_sigmask(libc::SIG_BLOCK, &all, &mut earlier);
                Blocked(earlier)
            }
        }
    }

    impl Drop for Blocked {
        fn drop(&mut self) {
            // SAFETY: the mask came from the same call.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, null_mut()) };
        }
    }

    fn install(signal: c_int) {
        // SAFETY: an action is plain data, and `handle` has the signature that `SA_SIGINFO` asks for.
        unsafe {
            let mut action: libc::sigaction = zeroed();
            libc::sigaction(signal, null(), &mut action);
            // What `nohup` or a shell has turned off stays off.
            if action.sa_sigaction != libc::SIG_IGN {
                (action.sa_sigaction, action.sa_flags) = (handle as *const () as usize, libc::SA_SIGINFO);
                libc::sigfillset(&mut action.sa_mask);
                libc::sigaction(signal, &action, null_mut());
            }
        }
    }

    extern "C" fn handle(signal: c_int, details: *mut libc::siginfo_t, _: *mut libc::c_void) {
        let watched = loop {
            match super::WATCHED.try_lock() {
                Ok(watched) => break watched,
                Err(TryLockError::Poisoned(poisoned)) => break poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => std::thread::yield_now(),
            }
        };
        // SAFETY: all of these calls are allowed in a handler, and the system has filled in `details`.
        unsafe {
            watched.temporary_paths.iter().for_each(|path| _ = libc::unlink(path.as_ptr()));
            let is_hit = |addresses: &std::ops::Range<usize>| addresses.contains(&((*details).si_addr() as usize));
            if let Some((_, message)) = watched.mappings.iter().find(|(at, _)| signal == SIGBUS && is_hit(at)) {
                libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
                libc::_exit(1);
            }
            // The caller is to see the signal, which ends the program once this returns.
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
        // No other thread may make a file until then.
        std::mem::forget(watched);
    }
}

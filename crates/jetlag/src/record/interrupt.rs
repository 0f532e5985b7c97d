//! Turns Ctrl-C, a termination request and a lost terminal into a flag, for as long as there is work to wind up.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use signal_hook::consts::signal;
use signal_hook::flag;

const SLOW: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Interrupt {
    pub is_raised: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
    /// Once this is set, signals end the process again.
    is_over: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn catch() -> io::Result<Self> {
        Self::register(Self::default())
    }

    /// A signal ends the process if the flag is still raised from the one before.
    pub fn catch_one_at_a_time() -> io::Result<Self> {
        let flag: Arc<AtomicBool> = Arc::default();
        Self::register(Self { is_raised: flag.clone(), signal: Arc::default(), is_over: flag })
    }

    fn register(interrupt: Self) -> io::Result<Self> {
        #[cfg(unix)]
        let signals = [signal::SIGINT, signal::SIGTERM].into_iter().chain(hangup());
        #[cfg(not(unix))]
        let signals = [signal::SIGINT, signal::SIGTERM];
        for signal in signals {
            flag::register_conditional_default(signal, interrupt.is_over.clone())?;
            flag::register_usize(signal, interrupt.signal.clone(), signal as usize)?;
            flag::register(signal, interrupt.is_raised.clone())?;
        }
        Ok(interrupt)
    }

    /// Runs work that a signal should not cut short, unless it drags on.
    pub fn shield<T>(&self, work: impl FnOnce() -> T) -> T {
        let (done, waiting) = mpsc::channel::<()>();
        let outcome = thread::scope(|scope| {
            scope.spawn(move || {
                if waiting.recv_timeout(SLOW) == Err(RecvTimeoutError::Timeout) && io::stderr().is_terminal()
                {
                    eprintln!(
                        "The JVM is slow to answer. Ctrl-C gives up, and a recording then ends by itself."
                    );
                    self.is_over.store(true, Ordering::Relaxed);
                }
            });
            let _done = done;
            work()
        });
        self.is_over.store(false, Ordering::Relaxed);
        outcome
    }

    /// The latest signal since the last call.
    pub fn take_signal(&self) -> Option<i32> {
        Some(self.signal.swap(0, Ordering::Relaxed) as i32).filter(|signal| *signal != 0)
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
    }
}

/// Under `nohup`, which leaves no terminal on standard error, a hangup must stay ignored.
#[cfg(unix)]
fn hangup() -> Option<i32> {
    io::stderr().is_terminal().then_some(signal::SIGHUP)
}

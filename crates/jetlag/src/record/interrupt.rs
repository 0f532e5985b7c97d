//! Turns Ctrl-C, a termination request and a lost terminal into a flag, for as long as there is work to wind up.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::signal;
use signal_hook::flag;

#[derive(Default)]
pub struct Interrupt {
    pub is_raised: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
    /// Once this is set, signals end the process again.
    is_over: Arc<AtomicBool>,
}

impl Interrupt {
    pub fn catch() -> io::Result<Self> {
        let interrupt = Self::default();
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
    io::IsTerminal::is_terminal(&io::stderr()).then_some(signal::SIGHUP)
}

//! Waits for a command as a shell would: passing on signals, and reporting its status.

use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::interrupt::Interrupt;

const TICK: Duration = Duration::from_secs(1);

/// A terminal sends Ctrl-C to the command as well, so a signal is passed on only if the command outlasts a tick.
pub fn wait(child: &mut Child, interrupt: &Interrupt, mut tick: impl FnMut()) -> io::Result<ExitStatus> {
    let (mut ticked, mut pending) = (Instant::now(), None);
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if ticked.elapsed() >= TICK {
            if let Some(signal) = std::mem::replace(&mut pending, interrupt.take_signal()) {
                pass_on(signal, child)?;
            }
            tick();
            ticked = Instant::now();
        }
        thread::sleep(Duration::from_millis(20));
    }
}

#[cfg(unix)]
fn pass_on(signal: i32, child: &mut Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process};
    Ok(kill_process(Pid::from_child(child), Signal::from_named_raw(signal).unwrap_or(Signal::TERM))?)
}

#[cfg(not(unix))]
fn pass_on(_signal: i32, _child: &mut Child) -> io::Result<()> {
    Ok(())
}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

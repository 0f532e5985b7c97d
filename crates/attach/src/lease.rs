//! Keeps the agent going for as long as this process wants it to.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

const RENEWAL_PERIOD: Duration = Duration::from_secs(1);

/// Renews until it is dropped. It has a thread of its own, since its owner may wait long for a JVM.
#[derive(Debug)]
pub(crate) struct Lease {
    _alive: Sender<()>,
}

impl Lease {
    pub fn hold(mut file: File) -> io::Result<Self> {
        let (alive, dropped) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            while dropped.recv_timeout(RENEWAL_PERIOD) == Err(RecvTimeoutError::Timeout) {
                // Setting the time would take the file's owner. If this fails, the agent stops and says why.
                _ = file.rewind().and_then(|()| file.write_all(b"\n"));
            }
        })?;
        Ok(Self { _alive: alive })
    }
}

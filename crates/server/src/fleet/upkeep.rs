//! The thread that keeps the store, and the server's memory, in order.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use jetlag_profile::Timestamp;
use jetlag_store::ReadScope;

use super::Fleet;
use crate::app::App;

const PAUSE: Duration = Duration::from_secs(5);

pub struct Upkeep {
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

impl Upkeep {
    pub fn start(fleet: Arc<Fleet>, app: Arc<App>) -> Self {
        let (stop, stopped) = mpsc::channel();
        let thread = thread::spawn(move || {
            loop {
                let pause = if round(&fleet, &app) { Duration::ZERO } else { PAUSE };
                if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                    fleet.journal.flush(&fleet.store, &ReadScope::default());
                    return;
                }
            }
        });
        Self { stop, thread }
    }

    pub fn stop(self) {
        drop(self.stop);
        _ = self.thread.join();
    }
}

/// True when there is more to do.
fn round(fleet: &Fleet, app: &App) -> bool {
    fleet.journal.flush(&fleet.store, &ReadScope::default());
    fleet.cache.forget_unused();
    app.dropped.forget_unused();
    let has_more = fleet.store.maintain(Timestamp::now()).unwrap_or_else(|error| {
        tracing::error!(%error, "upkeep failed");
        app.metrics.upkeep_failures.inc();
        false
    });
    app.metrics.upkeep_backlog.set(has_more.into());
    if let Ok(usage) = fleet.store.usage(Timestamp::now()) {
        app.metrics.store_bytes.set(usage.used_bytes as i64);
    }
    has_more
}

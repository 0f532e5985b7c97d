//! One target's status, and the batches that carry it.

use jetlag_batch::{CrashContext, End, Envelope, Reason, Status, Target};
use jetlag_profile::{Nanos, Timestamp};
use tracing::{Value, field, info};

use super::explanation::Explanation;
use super::{Node, STATUS_PERIOD};

pub struct Reporter<'a> {
    node: &'a Node,
    pub target: Target,
    status: Option<Status>,
    /// When the status was last put into a batch. None when it has changed since.
    told: Option<Timestamp>,
}

impl<'a> Reporter<'a> {
    pub fn new(node: &'a Node, target: Target) -> Self {
        Self { node, target, status: None, told: None }
    }

    /// Sets the status as of `seen`. It is sent if it has changed, or is due again.
    pub fn state(&mut self, explanation: Explanation, crash: Vec<CrashContext>, seen: Timestamp) {
        let Explanation { reason, cause, remedy } = explanation;
        let same_reason = self.status.as_ref().filter(|status| status.reason == reason);
        // A cause may hold figures that keep changing, and those can wait.
        let is_news = same_reason.is_none_or(|status| {
            status.crash != crash || (reason != Reason::LowMemoryHeadroom && status.cause != cause)
        });
        let since = same_reason.map_or(seen, |status| status.since);
        if is_news {
            info!(target = %self.target, container = self.target.container, ?reason, crash = if_any(&crash), "{cause}");
            self.node.metrics.move_target(self.status.as_ref().map(|status| status.reason), Some(reason));
            self.told = None;
        }
        self.status = Some(Status { reason, since, seen, cause, remedy, crash, end: None });
        if self.told.is_none_or(|told| seen.distance(told) >= STATUS_PERIOD) {
            self.send_status();
        }
    }

    /// The last status keeps its reason, and gains the JVM's end. More may become known of that.
    pub fn state_end(&mut self, end: End, crash: Vec<CrashContext>) {
        let is_news = |status: &&mut Status| (status.end, &status.crash) != (Some(end), &crash);
        let Some(status) = self.status.as_mut().filter(is_news) else { return };
        info!(target = %self.target, container = self.target.container, crash = if_any(&crash), "{}", end.sentence());
        // The server keeps the status with the later time.
        (status.seen, status.end, status.crash) =
            (status.seen.max(end.time).plus(Nanos::MILLISECOND), Some(end), crash);
        self.send_status();
    }

    fn send_status(&mut self) {
        self.node.spool.add(&self.envelope(), &[], || ());
    }

    /// With the status.
    pub fn envelope(&mut self) -> Envelope {
        self.told = self.status.as_ref().map(|status| status.seen);
        Envelope { status: self.status.clone(), ..self.node.envelope(Some(self.target.clone())) }
    }
}

fn if_any(crash: &[CrashContext]) -> impl Value {
    (!crash.is_empty()).then_some(field::debug(crash))
}

impl Drop for Reporter<'_> {
    fn drop(&mut self) {
        self.node.metrics.move_target(self.status.as_ref().map(|status| status.reason), None);
    }
}

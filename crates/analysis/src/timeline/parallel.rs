//! Spreads a viewport's rows over the processors.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::thread;

/// More would wait on memory, and take processors from other requests.
const MOST_WORKERS: usize = 8;

static WORKERS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(MOST_WORKERS));

/// Keeps the order. Each worker takes the next item, since some cost a thousand times what others do.
pub(super) fn map<Item: Sync, Outcome: Send + Sync>(
    items: &[Item],
    work: impl Fn(&Item) -> Outcome + Sync,
) -> Vec<Outcome> {
    let outcomes: Vec<OnceLock<Outcome>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let drain = || {
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(position) else { break };
            outcomes[position].get_or_init(|| work(item));
        }
    };
    thread::scope(|scope| {
        for _ in 1..items.len().min(*WORKERS) {
            // If a thread is refused, this one does its share.
            _ = thread::Builder::new().spawn_scoped(scope, drain);
        }
        drain();
    });
    outcomes.into_iter().filter_map(OnceLock::into_inner).collect()
}

//! Brings the spool's batches to the server, in their order.

use std::thread;
use std::time::{Duration, Instant};

use jetlag_batch::Outcome;
use jetlag_client::{Client, ClientError};
use tracing::{info, warn};

use super::{Node, STATUS_PERIOD};

const IDLE_PAUSE: Duration = Duration::from_millis(250);
const SHORTEST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(15);
const TOO_LARGE: &str =
    "A proxy in front of the server refused a batch as too large. Raise its limit on bodies.";

pub fn run(node: &Node, client: &Client) -> ! {
    let (mut last_sent, mut retry): (Option<Instant>, Option<Duration>) = (None, None);
    let mut client = client.clone();
    loop {
        let Some(batch) = node.spool.begin_sending() else {
            node.spool.report_dropped();
            if last_sent.is_none_or(|time| time.elapsed().as_nanos() >= STATUS_PERIOD.0.into()) {
                node.spool.add(&node.envelope(None), &[], || ());
            }
            thread::sleep(IDLE_PAUSE);
            continue;
        };
        let attempt = match batch {
            Ok(bytes) => send(node, &client, &bytes),
            Err(error) => {
                warn!(%error, "a batch in the spool cannot be read, and is dropped");
                Ok(Some("The collector could not read a batch from its spool. Check the node's disk."))
            }
        };
        match attempt {
            Ok(lost_because) => {
                node.spool.end_sending(lost_because);
                last_sent = Some(Instant::now());
                if retry.take().is_some() {
                    info!("the server takes batches again");
                }
            }
            Err((cause, asked)) => {
                node.spool.keep_for_later();
                node.metrics.count_batch(Outcome::Retryable, 0);
                if retry.is_none() {
                    warn!(cause, "batches wait in the spool");
                }
                let pause = retry.insert(retry.map_or(SHORTEST_RETRY, |last| LONGEST_RETRY.min(last * 2)));
                // Jitter keeps the nodes from all retrying at once.
                thread::sleep(asked.clamp(*pause, 4 * LONGEST_RETRY).mul_f64(1.0 + fastrand::f64() / 4.0));
                client.reread_authority();
            }
        }
    }
}

/// `Some` says why the batch is dropped without the server knowing. An error has its cause and the time to wait.
fn send(node: &Node, client: &Client, batch: &[u8]) -> Result<Option<&'static str>, (String, Duration)> {
    let delivery = match client.send(batch) {
        Ok(delivery) => delivery,
        Err(ClientError::Foreign(_, 413)) => return Ok(Some(TOO_LARGE)),
        Err(error) => return Err((error.to_string(), Duration::ZERO)),
    };
    let (outcome, reason) = (delivery.receipt.outcome, delivery.receipt.reason.unwrap_or_default());
    if outcome == Outcome::Retryable {
        return Err((reason, delivery.retry_after));
    }
    if outcome.is_gap() {
        warn!(outcome = outcome.name(), reason, "the server did not store all of a batch");
    }
    node.metrics.count_batch(outcome, batch.len());
    Ok(None)
}

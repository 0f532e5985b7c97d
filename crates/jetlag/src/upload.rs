//! `jetlag upload`. Each chunk is a batch, named by its content, so what a server has already counts once.

mod spool;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail};
use clap::Args;
use jetlag_analysis::format;
use jetlag_batch::{BatchId, Digest, Envelope, Loss, Outcome, Receipt, Scope, Target, limits};
use jetlag_client::{Client, ClientError, Delivery};
use jetlag_profile::import::{self, Split};
use jetlag_profile::{Id, JvmId, Nanos, TimeRange, Timestamp};
use serde::Serialize;

use self::spool::Spool;
use crate::listening::BadUsage;
use crate::secrets::Secrets;
use crate::source::{ScopeFlags, Trust};
use crate::{inputs, render};

const ATTEMPTS: u32 = 7;
const NO_ROOM: &str =
    "the compressed chunks cannot be kept in a temporary file. Set TMPDIR to a folder with room for them";

#[derive(Args)]
pub struct UploadArguments {
    /// JFR recordings (plain, gzip, zip, lz4 or zstd), repository folders, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Print what was sent as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    secrets: Secrets,
    /// Where to send them. The token comes from JETLAG_TOKEN
    #[arg(long, value_name = "URL", requires_all = ["namespace", "service"], help_heading = "A server")]
    server: String,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    scope: ScopeFlags,
}

#[derive(Serialize)]
pub struct Upload {
    pub from: Timestamp,
    pub to: Timestamp,
    /// Outcome to the number of batches.
    pub batches: BTreeMap<Outcome, u64>,
    /// The recording in the server's UI.
    pub url: String,
}

pub fn run(arguments: &UploadArguments) -> anyhow::Result<Upload> {
    let (client, scope) = (arguments.trust.client(&arguments.server)?, arguments.scope.scope());
    let named = named_target(&scope)?;
    let mut spool = Spool::new().context(NO_ROOM)?;
    let split = inputs::read(&arguments.paths, |read| {
        import::split(&mut |chunk| spool.keep(&arguments.secrets.of_chunk(chunk)), read)
    })?;
    split.warnings.iter().for_each(|warning| render::complain("warning", warning));
    let (size, chunks) = spool.finish().context(NO_ROOM)?;

    let mut sender = Sender { client, batches: BTreeMap::new(), rejections: BTreeSet::new() };
    let (progress, mut losses, mut last) =
        (inputs::progress_bar("Sending", Some(size))?, split.losses.clone(), None);
    for (chunk, piece) in chunks.zip(split.chunks()) {
        let (chunk, bytes) = chunk.context(NO_ROOM)?;
        progress.inc(bytes.len() as u64);
        let Some(piece) = piece else {
            losses.push("a chunk could not be read".into());
            continue;
        };
        let target = target_of(&named, &split, piece.jvm);
        let id = Digest::of([target.digest().0.as_slice(), &chunk.digest.0]);
        let envelope = Envelope::new(BatchId(id.to_string()), Some(target.clone()));
        last = Some((target, piece.range.end));
        sender.send(
            &Envelope { covers: Some(piece.range), context: Some(piece.context), ..envelope },
            &bytes,
        )?;
    }
    if let (Some(first), Some((target, end))) = (losses.first(), last) {
        sender.send(&damage(target, end, first, losses.len()), &[])?;
    }
    progress.finish_and_clear();

    if let Some(rejected) = sender.batches.get(&Outcome::Rejected) {
        let (all, reasons) =
            (sender.batches.values().sum::<u64>(), Vec::from_iter(sender.rejections).join("\n"));
        bail!("{rejected} of {all} batches rejected by the server: {reasons}");
    }
    let range = split.jvms.iter().map(|jvm| jvm.range()).reduce(TimeRange::hull).unwrap_or_default();
    let url = link(&arguments.server, &scope, range)?;
    Ok(Upload { from: range.start, to: range.end, batches: sender.batches, url })
}

fn named_target(scope: &Scope) -> Result<Target, BadUsage> {
    let Scope { cluster, namespace, service, pod, container, label, .. } = scope.clone();
    let [cluster, namespace, service, pod, container] =
        [cluster, namespace, service, pod, container].map(Option::unwrap_or_default);
    let labels = label.into_iter().map(|label| (label.name, label.value)).collect();
    let target = Target { cluster, namespace, service, pod, container, labels, ..Target::default() };
    target.check().map_err(|error| BadUsage(format!("no server takes this upload, because {error}")))?;
    Ok(target)
}

fn target_of(named: &Target, split: &Split, jvm: JvmId) -> Target {
    let (facts, is_one_of_many) = (&split.jvms[jvm.index()].facts, split.jvms.len() > 1);
    // JVMs that do not say when they started must still be told apart.
    let jvm_started = facts.started.or(is_one_of_many.then(|| split.jvms[jvm.index()].range().start));
    Target { jvm_started, pid: facts.pid, ..named.clone() }
}

/// Tells the server of the bytes that are in no batch.
fn damage(target: Target, end: Timestamp, first: &str, count: usize) -> Envelope {
    let reason =
        format!("the uploaded file was damaged in {}: {first}", format::counted(count as u64, "place"));
    let reason = reason[..reason.floor_char_boundary(limits::SENTENCE_BYTES)].to_owned();
    let (from, batches) = (end.minus(Nanos(1)), count as u32);
    let losses = vec![Loss { outcome: Outcome::Truncated, batches, from, to: from, reason }];
    let envelope = Envelope { losses, ..Envelope::new(BatchId::default(), Some(target)) };
    Envelope { id: BatchId(envelope.digest(&[]).to_string()), ..envelope }
}

fn link(server: &str, scope: &Scope, range: TimeRange) -> anyhow::Result<String> {
    let (since, until) =
        (range.start.floor(Nanos::SECOND), range.end.floor(Nanos::SECOND).plus(Nanos::SECOND));
    let scope = serde_html_form::to_string(scope)?;
    Ok(format!("{}/?page=overview&{scope}&since={since}&until={until}", server.trim_end_matches('/')))
}

struct Sender {
    client: Client,
    batches: BTreeMap<Outcome, u64>,
    rejections: BTreeSet<String>,
}

impl Sender {
    fn send(&mut self, envelope: &Envelope, chunk: &[u8]) -> anyhow::Result<()> {
        let (body, mut attempts) = (envelope.seal(chunk), 1..ATTEMPTS);
        let Receipt { outcome, reason } = loop {
            let (cause, wait) = match self.client.send(&body) {
                Ok(Delivery { receipt: Receipt { outcome: Outcome::Retryable, reason }, retry_after }) => {
                    (reason.unwrap_or_default(), retry_after.min(Duration::from_secs(60)))
                }
                // A server that has answered before may be restarting.
                Err(error @ ClientError::Unreachable(..)) if !self.batches.is_empty() => {
                    (error.to_string(), Duration::from_secs(5))
                }
                delivery => break delivery?.receipt,
            };
            match attempts.next() {
                Some(1) => render::complain("warning", &format!("trying again, because {cause}")),
                Some(_) => {}
                None => bail!(
                    "the upload was given up, because {cause}. Then run it again: what is stored already counts once"
                ),
            }
            std::thread::sleep(wait);
        };
        *self.batches.entry(outcome).or_default() += 1;
        self.rejections.extend(reason.filter(|_| outcome == Outcome::Rejected));
        Ok(())
    }
}

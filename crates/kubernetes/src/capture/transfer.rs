//! Brings a file out of a container: compressed, resumed after a break, and checked.

use std::io::Write;
use std::ops::Range;
use std::time::Duration;

use flate2::write::GzDecoder;
use sha2::{Digest, Sha256};

use super::footprint::Footprint;
use super::output::Output;
use super::site::Site;
use super::{Capture, Progress};
use crate::error::{Error, Result};
use crate::exec::Command;

pub const READ: &str = include_str!("read.sh");
/// `dd` seeks only by whole blocks, and the `tail` of BusyBox not at all.
const BLOCK_BYTES: u64 = 64 << 10;
/// What one command sends, well within the time that it is given.
const PIECE_BYTES: u64 = 64 << 20;
/// From here on, the courier is worth copying in: it compresses with much less of the container's CPU time.
const LARGE_BYTES: u64 = 32 << 20;
/// A throttled container is given this long for a checksum.
const SLOWEST_HASHING_BYTES_A_SECOND: u64 = 2 << 20;

pub fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub async fn size(site: &Site, path: &str) -> Result<Option<u64>> {
    const SIZE: &str = r#"if [ -f "$1" ] && [ -r "$1" ]; then stat -L -c %s -- "$1"; fi"#;
    Ok(site.container.text(&Command::script(SIZE, &[path])).await?.trim().parse().ok())
}

/// Hands `sink` the start of `range`, in order, and perhaps not all of it.
pub async fn read(
    footprint: &Footprint,
    site: &Site,
    path: &str,
    range: Range<u64>,
    mut sink: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let end = range.end.min(range.start + PIECE_BYTES);
    let (first_block, end_block) = (range.start / BLOCK_BYTES, end.div_ceil(BLOCK_BYTES));
    let numbers = [BLOCK_BYTES, first_block, end_block - first_block].map(|number| number.to_string());
    let filter = site.compressor().unwrap_or(vec!["cat"]);
    let place = [footprint.name.as_str(), path, &numbers[0], &numbers[1], &numbers[2]];
    let command = Command::script(READ, &[&place[..], &filter].concat());
    footprint.note_reader(&site.container);

    let mut position = first_block * BLOCK_BYTES;
    let mut deliver = |bytes: &[u8]| {
        let within = |offset: u64| offset.saturating_sub(position).min(bytes.len() as u64) as usize;
        let wanted = &bytes[within(range.start)..within(end)];
        position += bytes.len() as u64;
        if position > end_block * BLOCK_BYTES {
            return Err(Error::Unexpected("more than was asked for".to_owned()));
        }
        sink(wanted)
    };
    if site.compressor().is_none() {
        return site.container.stream(&command, deliver).await;
    }
    let damaged = || Error::Checksum(path.to_owned());
    let mut decoder = GzDecoder::new(Vec::new());
    let unpack = |mut bytes: &[u8]| {
        // Each write yields a bounded amount, however well the file compresses.
        while !bytes.is_empty() {
            bytes = &bytes[decoder.write(bytes).ok().filter(|count| *count > 0).ok_or_else(damaged)?..];
            deliver(decoder.get_ref())?;
            decoder.get_mut().clear();
        }
        Ok(())
    };
    site.container.stream(&command, unpack).await?;
    deliver(&decoder.finish().map_err(|_| site.container.cluster.broken("the data ended early"))?)
}

impl Capture<'_> {
    /// Appends files to the output, one after another.
    pub(super) async fn download(&self, site: &Site, paths: &[String], output: &mut Output) -> Result<()> {
        let mut sizes: Vec<u64> = Vec::new();
        for path in paths {
            let size = self.persist(site, async || size(site, path).await).await?;
            sizes.push(size.ok_or_else(|| Error::NoFile(path.clone(), site.to_string()))?);
        }
        let total: u64 = sizes.iter().sum();
        let mut site = site.clone();
        if total >= LARGE_BYTES {
            // Failing this, the container's own gzip will do.
            let _ = self.install_courier(&mut site).await;
        }
        let site = &site;
        for (path, size) in paths.iter().zip(sizes) {
            let (mut digest, start) = (Sha256::new(), output.bytes());
            while output.bytes() < start + size {
                let attempt = async || {
                    let offset = output.bytes() - start;
                    let outcome = read(&self.footprint, site, path, offset..size, |bytes| {
                        digest.update(bytes);
                        output.append(bytes)?;
                        (self.report)(Progress::Transferring { done: output.bytes(), total });
                        Ok(())
                    });
                    match (outcome.await, output.bytes() - start > offset) {
                        // The time for retries starts again after each attempt that transfers something.
                        (Err(Error::Connection { .. }), true) => {
                            let note = format!("The connection broke. Resuming at byte {}.", output.bytes());
                            (self.report)(Progress::Note(note));
                            Ok(())
                        }
                        (Ok(()), false) => Err(Error::Checksum(path.clone())),
                        (outcome, _) => outcome,
                    }
                };
                self.persist(site, attempt).await?;
            }
            (self.report)(Progress::Checking);
            self.verify(site, path, size, &hex(&digest.finalize())).await?;
        }
        Ok(())
    }

    async fn verify(&self, site: &Site, path: &str, size: u64, digest: &str) -> Result<()> {
        let deadline = Duration::from_secs(20 + size / SLOWEST_HASHING_BYTES_A_SECOND);
        let command = Command::script(r#"sha256sum <"$1""#, &[path]).silence(deadline);
        let theirs = self.persist(site, async || site.container.text(&command).await).await?;
        if theirs.starts_with(digest) { Ok(()) } else { Err(Error::Checksum(path.to_owned())) }
    }
}

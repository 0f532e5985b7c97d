//! The file that a recording goes to.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use jetlag_analysis::format::{self, inert};
use jetlag_profile::{Kind, Query};

use super::ending::{self, JvmExit};
use crate::destination::{self, Destination};
use crate::secrets::Secrets;
use crate::{inputs, render};

/// A larger recording is checked without keeping its samples, so that memory does not grow with it.
const LARGEST_PROFILED: u64 = 128 << 20;

pub struct Output {
    path: PathBuf,
    secrets: Secrets,
}

impl Output {
    /// Fails now if saving would fail later. A file that is there stays until the new one is whole.
    pub fn claim(path: &Path, secrets: Secrets) -> Result<Self> {
        // The recording is read back, and may be saved more than once.
        let end = match Destination::of(path).with_context(|| cannot_write(path))? {
            Destination::File(end) if path.as_os_str() != "-" => end,
            _ => bail!("{} is not a file. Name a file in a folder that exists", path.display()),
        };
        // One byte is enough to find a full disk.
        let probe = tempfile::tempfile_in(destination::folder_of(&end));
        probe.and_then(|mut probe| probe.write_all(&[0])).with_context(|| cannot_write(path))?;
        Ok(Self { path: end, secrets })
    }

    pub fn folder(&self) -> &Path {
        destination::folder_of(&self.path)
    }

    /// Writes `parts` one after another.
    pub fn save(&self, parts: impl IntoIterator<Item = impl Read + Seek>) -> Result<()> {
        self.write(parts.into_iter().map(Ok))
    }

    pub fn join(&self, parts: &[PathBuf]) -> Result<()> {
        self.write(parts.iter().map(File::open))
    }

    fn write(&self, parts: impl Iterator<Item = io::Result<impl Read + Seek>>) -> Result<()> {
        let (mut losses, mut is_empty) = (Vec::new(), false);
        let written = destination::write(&self.path, |file| {
            let mut bytes = 0;
            for part in parts {
                let mut part = part?;
                part.rewind()?;
                bytes += self.secrets.copy(part, file, &mut losses)?;
            }
            is_empty = bytes == 0;
            if is_empty { Err(io::ErrorKind::InvalidData.into()) } else { Ok(()) }
        });
        losses.iter().for_each(|loss| render::complain("warning", loss));
        if is_empty {
            bail!(
                "no part of the recording can be read, so {} is not written. With --keep-secrets, the bytes are \
                 saved unread",
                self.path.display()
            );
        }
        written.with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!(
        "cannot write the recording to {}. Name a file in a folder that exists, is writable and has room",
        path.display()
    )
}

/// Reads a new recording back, notes in it how its JVM ended, and says on standard error what it holds.
pub fn summarize(path: &Path, exit: Option<JvmExit>) -> Result<()> {
    let is_profiled = path.metadata()?.len() <= LARGEST_PROFILED;
    let query = is_profiled.then(|| Query { calls: true, ..jetlag_analysis::top_query(Kind::Cpu) });
    let analyzer = inputs::load(&[path.to_owned()], &query.unwrap_or_default())?;
    exit.map_or(Ok(()), |exit| ending::note(path, analyzer.profile(), exit))?;
    let summary = jetlag_analysis::summary(&analyzer);
    let top = jetlag_analysis::top(&analyzer, &Default::default(), &Default::default())?;
    let name = path.to_string_lossy();
    let mut lines = vec![format!(
        "Wrote {name}: {}, {}, {}, {}.",
        format::bytes(path.metadata()?.len()),
        format::duration(summary.end.since(summary.start).0),
        if is_profiled {
            format::counted(top.scope.samples, "CPU sample")
        } else {
            format::counted(summary.events.values().sum(), "event")
        },
        format::counted(summary.thread_dumps, "thread dump"),
    )];
    lines.extend(top.rows.first().map(|row| {
        let weight = if row.figures.app_self > 0 { row.figures.app_self } else { row.figures.self_weight };
        format!("Most CPU: {} ({})", row.name, format::percent(format::share(weight, top.scope.total)))
    }));
    if let Some(traced) = jetlag_analysis::trace_summary(&analyzer) {
        traced.notes.iter().for_each(|note| render::complain("warning", note));
        lines.push(format!("Traced {}: jetlag flow {name}", format::counted(traced.calls, "call")));
    }
    lines.push(format!("Next: jetlag open {name}"));
    lines.iter().for_each(|line| eprintln!("{}", inert(line)));
    Ok(())
}

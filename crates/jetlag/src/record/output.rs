//! The file that a recording goes to.

use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jetlag_analysis::format::{self, inert};
use jetlag_profile::{Kind, Query};
use tempfile::NamedTempFile;

use crate::{inputs, render};

/// A larger recording is checked without keeping its samples, so that memory does not grow with it.
const LARGEST_PROFILED: u64 = 128 << 20;

pub struct Output(PathBuf);

impl Output {
    /// Fails now if saving would fail later. A file that is there stays until the new one is whole.
    pub fn claim(path: &Path) -> Result<Self> {
        let output = Self(path.canonicalize().unwrap_or(path.to_owned()));
        let is_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let is_file = path.metadata().map_or(!is_folder && path.as_os_str() != "-", |there| there.is_file());
        ensure!(is_file, "{} is not a file. Name a file in a folder that exists", path.display());
        // One byte is enough to find a full disk.
        let probed = output.draft().and_then(|mut draft| io::Write::write_all(&mut draft, &[0]));
        probed.with_context(|| output.cannot_write())?;
        Ok(output)
    }

    /// Writes `parts` one after another.
    pub fn save(&self, parts: &[File]) -> Result<()> {
        self.write(parts.iter().map(File::try_clone))
    }

    pub fn join(&self, parts: &[PathBuf]) -> Result<()> {
        self.write(parts.iter().map(File::open))
    }

    fn write(&self, parts: impl Iterator<Item = io::Result<File>>) -> Result<()> {
        let write = || -> io::Result<()> {
            let mut draft = self.draft()?;
            for part in parts {
                let mut part = part?;
                part.rewind()?;
                io::copy(&mut part, draft.as_file_mut())?;
            }
            Ok(draft.persist(&self.0).map(drop)?)
        };
        write().with_context(|| self.cannot_write())
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let path = std::path::absolute(&self.0)?;
        // The file gets the usual permissions, so that its user can read what `sudo` recorded.
        tempfile::Builder::new()
            .prefix(".jetlag-")
            .make_in(path.parent().unwrap_or(&path), |path| File::create_new(path))
    }

    fn cannot_write(&self) -> String {
        format!(
            "cannot write the recording to {}. Name a file in a folder that exists, is writable and has room",
            self.0.display()
        )
    }
}

/// Reads a new recording back, and says on standard error what it holds.
pub fn summarize(path: &Path) -> Result<()> {
    let size = path.metadata()?.len();
    let is_profiled = size <= LARGEST_PROFILED;
    let query = is_profiled.then(|| Query { calls: true, ..jetlag_analysis::top_query(Kind::Cpu) });
    let analyzer = inputs::load(&[path.to_owned()], &query.unwrap_or_default())?;
    let summary = jetlag_analysis::summary(&analyzer);
    let top = jetlag_analysis::top(&analyzer, &Default::default(), &Default::default())?;
    let name = path.to_string_lossy();
    let mut lines = vec![format!(
        "Wrote {name}: {}, {}, {}, {}.",
        format::bytes(size),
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

//! From the paths that a user names to a profile.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use jetlag_analysis::Analyzer;
use jetlag_events::Recording;
use jetlag_profile::import::{Feed, NothingReadable, import};
use jetlag_profile::{Profile, Query};
use walkdir::WalkDir;

use crate::render;

/// Less than this is read before a bar could be seen.
const PROGRESS_FROM_BYTES: u64 = 16 << 20;

const STANDARD_INPUT: &str = "-";

/// Reads as much as `query` needs, and prints the warnings.
pub fn load(paths: &[PathBuf], query: &Query) -> anyhow::Result<Analyzer> {
    Ok(Analyzer::new(profile(paths, query)?))
}

/// The same, for those who change the profile first.
pub fn profile(paths: &[PathBuf], query: &Query) -> anyhow::Result<Profile> {
    let profile = read(paths, |read| import(query, read))?;
    profile.provenance.warnings.iter().for_each(|warning| render::complain("warning", warning));
    Ok(profile)
}

/// Feeds the recordings to `importer`, with a progress bar.
pub fn read<T>(
    paths: &[PathBuf],
    importer: impl FnOnce(&mut dyn FnMut(&mut Feed)) -> Result<T, NothingReadable>,
) -> anyhow::Result<T> {
    let files = files(paths)?;
    let size = |path: &PathBuf| {
        path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
    };
    let progress = progress_bar("Reading", files.iter().map(size).sum())?;
    let mut failure: Option<anyhow::Error> = None;
    let imported = importer(&mut |feed| {
        for path in &files {
            if path.as_os_str() == STANDARD_INPUT {
                feed.read("standard input", progress.wrap_read(io::stdin().lock()));
                continue;
            }
            match File::open(path).with_context(|| cannot_open(path)) {
                Ok(file) => feed.read(&path.to_string_lossy(), progress.wrap_read(file)),
                Err(error) => return failure = Some(error),
            }
        }
    });
    progress.finish_and_clear();
    failure.map_or(Ok(()), Err)?;
    Ok(imported?)
}

/// For those who read them more than once. What comes through a pipe is kept in memory.
pub fn recordings(paths: &[PathBuf]) -> anyhow::Result<Vec<Recording>> {
    let recording = |path: &PathBuf| match path.as_os_str() == STANDARD_INPUT {
        true => Recording::of_stream("standard input".to_owned(), io::stdin().lock()),
        false => Recording::at(path),
    };
    files(paths)?.iter().map(|path| recording(path).with_context(|| cannot_open(path))).collect()
}

fn files(paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
    Ok(paths.iter().map(|path| expand(path)).collect::<anyhow::Result<Vec<Vec<PathBuf>>>>()?.concat())
}

/// A folder stands for the recordings in it, as a JVM's repository has them.
fn expand(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if path.as_os_str() == STANDARD_INPUT {
        ensure!(
            !io::stdin().is_terminal(),
            "`-` reads standard input, which is a terminal. Pipe a recording in, or name a file"
        );
        return Ok(vec![path.to_owned()]);
    }
    if !path.metadata().with_context(|| cannot_open(path))?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files: Vec<PathBuf> = Vec::new();
    for entry in WalkDir::new(path).max_depth(2).sort_by_file_name() {
        let file = entry.with_context(|| cannot_open(path))?.into_path();
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        // JDK 8 and 11 call the chunk that they are writing `.part`.
        if (name.contains(".jfr") || name.ends_with(".part")) && file.is_file() {
            files.push(file);
        }
    }
    if files.is_empty() {
        bail!("{}: this folder has no .jfr files. Name the recordings themselves", path.display());
    }
    Ok(files)
}

pub fn cannot_open(path: &Path) -> String {
    format!("{}: it cannot be opened. Check the path and your permissions", path.display())
}

/// It draws only on a terminal.
pub fn progress_bar(verb: &str, bytes: Option<u64>) -> anyhow::Result<ProgressBar> {
    let (bar, template) = match bytes {
        Some(..PROGRESS_FROM_BYTES) => return Ok(ProgressBar::hidden()),
        Some(bytes) => (ProgressBar::new(bytes), "{bar:32} {bytes} of {total_bytes}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {bytes}"),
    };
    Ok(bar.with_style(ProgressStyle::with_template(&format!("{verb} {template}"))?))
}

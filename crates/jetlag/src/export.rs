//! `jetlag export`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use jetlag_analysis as analysis;
use jetlag_analysis::request::{ExportOptions, ListOptions, Selection};
use jetlag_analysis::views::{Scope, Unit};
use jetlag_profile::Query;

use crate::source::Source;
use crate::{inputs, render};

pub fn collapsed(
    source: &Source,
    selection: &Selection,
    count: bool,
    output: Option<&Path>,
) -> anyhow::Result<()> {
    refuse_to_overwrite(output, &source.paths)?;
    let (options, query) = (ExportOptions { count, focus: None }, Query::kinds(&[selection.kind]));
    if let Some(mut stacks) = source.download("export/collapsed", selection, &options)? {
        let scope = source
            .view("subjects", analysis::subjects, query, selection, &ListOptions { limit: Some(0) })?
            .scope;
        warn(&scope, count);
        scope.held.iter().chain(&scope.gaps).for_each(|warning| render::complain("warning", warning));
        return write(output, |mut writer| io::copy(&mut stacks, &mut writer).map(drop));
    }
    let stacks =
        analysis::collapsed(&inputs::load(&source.paths, &selection.refine(query))?, selection, &options)?;
    warn(&stacks.scope, count);
    write(output, |writer| stacks.write(writer))
}

fn refuse_to_overwrite(output: Option<&Path>, inputs: &[PathBuf]) -> anyhow::Result<()> {
    let Some(output) = output.and_then(|path| path.canonicalize().ok()) else { return Ok(()) };
    let is_input = inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == output));
    anyhow::ensure!(!is_input, "{} is the recording itself. Give -o another name", output.display());
    Ok(())
}

fn warn(scope: &Scope, count: bool) {
    if let Some(evidence) = &scope.evidence {
        render::complain("warning", &format!("{} {}", evidence.explanation, evidence.next_check));
    } else if scope.unit == Unit::Samples && !count {
        render::complain("warning", "the sampling period is unknown, so the weights are counts of samples");
    }
}

fn write(
    output: Option<&Path>,
    fill: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> io::Result<()>,
) -> anyhow::Result<()> {
    let write = |destination: &mut dyn Write| {
        let mut writer = BufWriter::with_capacity(1 << 16, destination);
        fill(&mut writer).and_then(|()| writer.flush())
    };
    match output.filter(|path| path.as_os_str() != "-") {
        Some(path) => File::create(path).and_then(|mut file| write(&mut file)).with_context(|| {
            format!(
                "{}: it cannot be written. Check the folder, your permissions and the free space",
                path.display()
            )
        }),
        None => Ok(write(&mut io::stdout().lock())?),
    }
}

//! `jetlag export`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use jetlag_analysis as analysis;
use jetlag_analysis::request::{ExportOptions, ListOptions, Selection};
use jetlag_analysis::views::{Scope, Unit};
use jetlag_server::{Export, ExportFormat};

use crate::listening::BadUsage;
use crate::source::Source;
use crate::{destination, inputs, render};

pub fn run(
    source: &Source,
    selection: &Selection,
    format: ExportFormat,
    count: bool,
    output: Option<&Path>,
) -> anyhow::Result<()> {
    let output = output.filter(|path| path.as_os_str() != "-");
    refuse_to_overwrite(output, &source.paths)?;
    if format == ExportFormat::Pprof && output.is_none() && io::stdout().is_terminal() {
        return Err(BadUsage(
            "pprof is binary, and standard output is a terminal. Add -o profile.pb.gz".into(),
        )
        .into());
    }
    let options = ExportOptions { count, focus: None };
    if let Some(mut file) = source.download(format.route(), selection, &options)? {
        warn(&source.view(&analysis::SUBJECTS, selection, &ListOptions { limit: Some(0) })?.scope, count);
        return write(output, |mut writer| io::copy(&mut file, &mut writer).map(drop));
    }
    let analyzer = inputs::load(&source.paths, &format.needs(selection).query)?;
    let mut export = Export::new(format, analyzer.into(), selection, &options)?;
    warn(export.scope(), count);
    write(output, |writer| export.write(writer))
}

fn refuse_to_overwrite(output: Option<&Path>, inputs: &[PathBuf]) -> anyhow::Result<()> {
    let Some(output) = output.and_then(|path| path.canonicalize().ok()) else { return Ok(()) };
    let is_input = inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == output));
    anyhow::ensure!(!is_input, "{} is the recording itself. Give -o another name", output.display());
    Ok(())
}

fn warn(scope: &Scope, count: bool) {
    scope
        .held
        .iter()
        .chain(&scope.gaps)
        .chain(scope.left_out())
        .for_each(|warning| render::complain("warning", warning));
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
    match output {
        Some(path) => destination::write(path, |file| write(file)).with_context(|| {
            format!(
                "{}: it cannot be written. Check the folder, your permissions and the free space",
                path.display()
            )
        }),
        None => Ok(write(&mut io::stdout().lock())?),
    }
}

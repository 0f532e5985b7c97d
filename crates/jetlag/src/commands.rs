//! Wires each command from its arguments, through a view, to its output.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Context;
use jetlag_analysis::request::{
    ExportOptions, FlowOptions, ListOptions, Selection, ThreadOptions, TopOptions,
};
use jetlag_analysis::{self as analysis, Collapsed};
use jetlag_profile::{Kind, Query};
use serde::Serialize;

use crate::arguments::{Command, ExportFormat, Live};
use crate::inputs::load;
use crate::{demo, live, open, record, render};

pub fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Demo { output: Some(output), no_open: true, .. } => demo::record(&output),
        Command::Demo { serving, output, .. } => {
            let mut opening = open::prepare(&serving)?;
            opening.sources.add_given("the demo", demo::sources());
            open::serve(opening, demo::record_and_load(output)?)
        }
        Command::Open { files, serving } => open::serve(open::prepare(&serving)?, open::load(&files.paths)?),
        Command::Ps { json } => print(&live::jvms()?, json, |jvms| render::jvms(jvms)),
        Command::Record(arguments) => record::run(&arguments),
        Command::Capture(arguments) => crate::capture::run(&arguments),
        Command::Collector(arguments) => crate::collector::run(arguments),
        Command::Agent { folder } => record::write_agent(&folder),
        Command::Summary { files, json } => {
            print(&analysis::summary(&load(&files.paths, &Query::default())?), json, render::summary)
        }
        Command::Top { report, by, sort } => {
            let selection = report.selection.selection();
            let analyzer = load(&report.files.paths, &selection.refine(analysis::top_query(selection.kind)))?;
            let options = TopOptions { group: by, sort, limit: report.limit(), ..TopOptions::default() };
            print(&analysis::top(&analyzer, &selection, &options)?, report.json, |top| render::top(top, by))
        }
        Command::Threads { report, live: Live { pid: Some(jvm) }, .. } => {
            let selection = report.selection.selection();
            let view = analysis::thread_dumps(&live::dump(&jvm)?, &selection, &Default::default())?;
            print(&view, report.json, |view| render::dump(view, selection.idle, report.limit()))
        }
        Command::Threads { report, sort, .. } => {
            let selection = report.selection.selection();
            let analyzer = load(&report.files.paths, &selection.refine(analysis::threads_query()))?;
            let options = ThreadOptions { sort, limit: report.limit() };
            print(&analysis::threads(&analyzer, &selection, &options)?, report.json, render::threads)
        }
        Command::Gc(report) => {
            let analyzer = load(&report.files.paths, &Query { runtime: true, ..Query::default() })?;
            // The text lists the longest pauses, so it needs all of them.
            let options = ListOptions { limit: report.limit().filter(|_| report.json) };
            let view = analysis::gc(&analyzer, &report.selection.selection(), &options)?;
            print(&view, report.json, |view| render::gc(view, report.limit().unwrap_or(usize::MAX)))
        }
        Command::Locks(report) => {
            let selection = Selection { kind: Kind::Lock, ..report.selection.selection() };
            let analyzer = load(&report.files.paths, &selection.refine(Query::kinds(&[Kind::Lock])))?;
            let view = analysis::subjects(&analyzer, &selection, &ListOptions { limit: report.limit() })?;
            print(&view, report.json, render::locks)
        }
        Command::Deadlocks { report, live } => {
            let analyzer = match live.pid {
                Some(jvm) => live::dump(&jvm)?,
                None => load(&report.files.paths, &Query { dumps: true, ..Query::default() })?,
            };
            let view = analysis::deadlocks(&analyzer, &report.selection.selection())?;
            print(&view, report.json, |view| render::deadlocks(view, report.limit().unwrap_or(usize::MAX)))
        }
        Command::Fidelity(report) => {
            let selection = report.selection.selection();
            let analyzer = load(&report.files.paths, &analysis::fidelity_query(selection.kind))?;
            let view = analysis::fidelity(&analyzer, &selection, &ListOptions { limit: report.limit() })?;
            print(&view, report.json, render::fidelity)
        }
        Command::Flow { report, sort, search, estimate } => {
            let selection = report.selection.selection();
            let analyzer = load(&report.files.paths, &selection.refine(analysis::flow_query()))?;
            let options = FlowOptions { estimate, sort, search, reverse: false, limit: report.limit() };
            let view = analysis::flow(&analyzer, &selection, &options)?;
            print(&view, report.json, |view| render::flow(view, report.limit().unwrap_or(usize::MAX)))
        }
        Command::Export { files, selection, format: ExportFormat::Collapsed, count, output } => {
            let selection = selection.selection();
            refuse_to_overwrite(output.as_deref(), &files.paths)?;
            let analyzer = load(&files.paths, &selection.refine(Query::kinds(&[selection.kind])))?;
            export(
                &analysis::collapsed(&analyzer, &selection, &ExportOptions { count, focus: None })?,
                count,
                output.as_deref(),
            )
        }
        Command::Openapi => print(&jetlag_server::openapi(), true, |_| String::new()),
    }
}

fn print<View: Serialize>(view: &View, json: bool, as_text: impl Fn(&View) -> String) -> anyhow::Result<()> {
    let text = if json { render::json(view)? } else { as_text(view) };
    Ok(writeln!(io::stdout().lock(), "{}", text.trim_end())?)
}

fn refuse_to_overwrite(output: Option<&Path>, inputs: &[std::path::PathBuf]) -> anyhow::Result<()> {
    let Some(output) = output.and_then(|path| path.canonicalize().ok()) else { return Ok(()) };
    let is_input = inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == output));
    anyhow::ensure!(!is_input, "{} is the recording itself. Give -o another name", output.display());
    Ok(())
}

fn export(stacks: &Collapsed, count: bool, output: Option<&Path>) -> anyhow::Result<()> {
    if let Some(evidence) = &stacks.scope.evidence {
        render::complain("warning", &format!("{} {}", evidence.explanation, evidence.next_check));
    } else if stacks.scope.unit == analysis::views::Unit::Samples && !count {
        render::complain("warning", "the sampling period is unknown, so the weights are counts of samples");
    }
    let write = |destination: &mut dyn Write| {
        let mut writer = BufWriter::with_capacity(1 << 16, destination);
        stacks.write(&mut writer).and_then(|()| writer.flush())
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

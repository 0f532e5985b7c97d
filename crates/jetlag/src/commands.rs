//! Wires each command from its arguments, through a view, to its output.

use std::io::{self, Write};

use jetlag_analysis as analysis;
use jetlag_analysis::request::{FlowOptions, ListOptions, NoOptions, Selection, ThreadOptions, TopOptions};
use jetlag_profile::Kind;
use serde::Serialize;

use crate::arguments::{Command, Live};
use crate::{demo, export, live, open, record, render, server, source, upload};

pub fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Demo { output: Some(output), no_open: true, secrets, .. } => demo::record(&output, secrets),
        Command::Demo { serving, output, secrets, .. } => {
            let mut opening = open::prepare(&serving)?;
            opening.sources.add_given("the demo", demo::sources());
            open::serve(opening, demo::record_and_load(output, secrets)?)
        }
        Command::Open { files, serving } => open::serve(open::prepare(&serving)?, open::load(&files.paths)?),
        Command::Ps { json } => print(&live::jvms()?, json, |jvms| render::jvms(jvms)),
        Command::Record(arguments) => record::run(&arguments),
        Command::Capture(arguments) => crate::capture::run(&arguments),
        Command::Collector(arguments) => crate::collector::run(arguments),
        Command::Certify(arguments) => crate::certify::run(arguments),
        Command::Agent { folder } => record::write_agent(&folder),
        Command::Completions { shell } => crate::manual::print_completions(shell),
        Command::Manual { folder } => crate::manual::write_pages(&folder),
        Command::Server(arguments) => server::run(&arguments),
        Command::CopyStore(arguments) => crate::clickhouse::copy(&arguments),
        Command::Upload(arguments) => print(&upload::run(&arguments)?, arguments.json, render::upload),
        Command::Status { server, trust, scope, range, json } => {
            let parameters = source::parameters(&scope.scope(), &range.selection(), &NoOptions {})?;
            print(&trust.client(&server)?.view("status", &parameters)?, json, render::status)
        }
        Command::Summary { source, range, json } => {
            print(&source.view(&analysis::SUMMARY, &range.selection(), &NoOptions {})?, json, render::summary)
        }
        Command::Explain(report) => {
            let selection = report.selection.selection();
            let view = report.source.view(&analysis::EXPLAIN, &selection, &NoOptions {})?;
            let arguments =
                Vec::from_iter(std::env::args_os().skip(2).map(|word| word.display().to_string()));
            print(&view, report.json, |view| {
                render::explain(view, report.limit().unwrap_or(usize::MAX), &arguments)
            })
        }
        Command::Diff(arguments) => crate::diff::run(&arguments),
        Command::Top { report, by, sort } => {
            let selection = report.selection.selection();
            let options = TopOptions { group: by, sort, limit: report.limit(), ..TopOptions::default() };
            let view = report.source.view(&analysis::TOP, &selection, &options)?;
            print(&view, report.json, |top| render::top(top, by))
        }
        Command::Threads { report, live: Live { pid: Some(jvm) }, .. } => {
            let selection = report.selection.selection();
            let view = analysis::thread_dumps(&live::dump(&jvm)?, &selection, &Default::default())?;
            print(&view, report.json, |view| render::dump(view, selection.idle, report.limit()))
        }
        Command::Threads { report, sort, .. } => {
            let (selection, options) =
                (report.selection.selection(), ThreadOptions { sort, limit: report.limit() });
            let view = report.source.view(&analysis::THREADS, &selection, &options)?;
            print(&view, report.json, render::threads)
        }
        Command::Gc(report) => {
            let selection = report.selection.selection();
            // The text lists the longest pauses, so it needs all of them.
            let options = ListOptions { limit: report.limit().filter(|_| report.json) };
            let view = report.source.view(&analysis::GC, &selection, &options)?;
            print(&view, report.json, |view| render::gc(view, report.limit().unwrap_or(usize::MAX)))
        }
        Command::Locks(report) => {
            let selection = Selection { kind: Kind::Lock, ..report.selection.selection() };
            let options = ListOptions { limit: report.limit() };
            print(&report.source.view(&analysis::SUBJECTS, &selection, &options)?, report.json, render::locks)
        }
        Command::Deadlocks { report, live } => {
            let selection = report.selection.selection();
            let view = match live.pid {
                Some(jvm) => analysis::deadlocks(&live::dump(&jvm)?, &selection)?,
                None => report.source.view(&analysis::DEADLOCKS, &selection, &NoOptions {})?,
            };
            print(&view, report.json, |view| render::deadlocks(view, report.limit().unwrap_or(usize::MAX)))
        }
        Command::Fidelity(report) => {
            let (selection, options) = (report.selection.selection(), ListOptions { limit: report.limit() });
            print(
                &report.source.view(&analysis::FIDELITY, &selection, &options)?,
                report.json,
                render::fidelity,
            )
        }
        Command::Flow { report, sort, search, estimate } => {
            let selection = report.selection.selection();
            let options = FlowOptions { estimate, sort, search, reverse: false, limit: report.limit() };
            let view = report.source.view(&analysis::FLOW, &selection, &options)?;
            print(&view, report.json, |view| render::flow(view, report.limit().unwrap_or(usize::MAX)))
        }
        Command::Events(arguments) => crate::events::run(arguments),
        Command::Export { source, selection, format, count, output } => {
            export::run(&source, &selection.selection(), format, count, output.as_deref())
        }
        Command::Openapi => print(&jetlag_server::openapi(), true, |_| String::new()),
    }
}

pub fn print<View: Serialize>(
    view: &View,
    json: bool,
    as_text: impl Fn(&View) -> String,
) -> anyhow::Result<()> {
    let text = if json { render::json(view)? } else { as_text(view) };
    Ok(writeln!(io::stdout().lock(), "{}", text.trim_end())?)
}

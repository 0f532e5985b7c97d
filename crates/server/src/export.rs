//! Each format of export, for the command line and the API alike.

mod html;
pub(crate) mod routes;

use std::io::{self, Write};
use std::sync::Arc;

use jetlag_analysis::request::{ExportOptions, Selection};
use jetlag_analysis::views::{Report, Scope};
use jetlag_analysis::{self as analysis, Analyzer, Collapsed, Needs, Pprof, RequestError, Trace};
use jetlag_profile::Detail;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    Collapsed,
    Html,
    Pprof,
    Trace,
}

impl ExportFormat {
    /// Under `/api/`.
    pub fn route(self) -> &'static str {
        match self {
            Self::Collapsed => "export/collapsed",
            Self::Html => "export/html",
            Self::Pprof => "export/pprof",
            Self::Trace => "export/trace",
        }
    }

    pub fn needs(self, selection: &Selection) -> Needs {
        let samples = |detail: Detail| selection.refine(analysis::samples_query(selection.kind, detail));
        match self {
            Self::Collapsed => Needs::totals(samples(Detail::Methods)),
            Self::Html => analysis::TOP.needs(selection, &Default::default()),
            Self::Pprof => Needs::totals(samples(Detail::Lines)),
            Self::Trace => Needs::events(samples(Detail::Methods)),
        }
    }
}

/// Whatever can fail for the request's sake has passed, and only the writing is left.
pub enum Export {
    Collapsed(Collapsed),
    Html(Box<Report>),
    Pprof(Pprof),
    Trace(Trace),
}

impl Export {
    pub fn new(
        format: ExportFormat,
        analyzer: Arc<Analyzer>,
        selection: &Selection,
        options: &ExportOptions,
    ) -> Result<Self, RequestError> {
        Ok(match format {
            ExportFormat::Collapsed => Self::Collapsed(analysis::collapsed(&analyzer, selection, options)?),
            ExportFormat::Html => Self::Html(analysis::report(&analyzer, selection, options)?.into()),
            ExportFormat::Pprof => Self::Pprof(analysis::pprof(analyzer, selection, options)?),
            ExportFormat::Trace => Self::Trace(analysis::trace(analyzer, selection, options)?),
        })
    }

    pub fn scope(&mut self) -> &mut Scope {
        match self {
            Self::Collapsed(stacks) => &mut stacks.scope,
            Self::Html(report) => &mut report.top_down.scope,
            Self::Pprof(profile) => &mut profile.scope,
            Self::Trace(trace) => &mut trace.scope,
        }
    }

    pub fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Collapsed(stacks) => stacks.write(output),
            Self::Html(report) => html::write(report, output),
            Self::Pprof(profile) => profile.write(output),
            Self::Trace(trace) => trace.write(output),
        }
    }
}

//! A view's name, its function and what it needs of a profile. The command line and the API both read these.

use jetlag_profile::{Detail, Kind, Query};

use super::Analyzer;
use crate::request::{RequestError, Selection};

pub struct View<Options, Output> {
    /// Its route under `/api/`.
    pub name: &'static str,
    pub compute: fn(&Analyzer, &Selection, &Options) -> Result<Output, RequestError>,
    pub(crate) needs: fn(&Selection, &Options) -> Needs,
}

impl<Options, Output> View<Options, Output> {
    pub fn needs(&self, selection: &Selection, options: &Options) -> Needs {
        let needs = (self.needs)(selection, options);
        Needs { query: selection.refine(needs.query), ..needs }
    }
}

/// What must be read for a view. Files always give single events, and a store may give sums.
pub struct Needs {
    pub query: Query,
    pub times: Times,
    /// For a whole namespace, a server reads only the end of the range.
    pub is_allocation_summary: bool,
}

/// How exactly a view must know when each sample was taken.
#[derive(Clone, Copy)]
pub enum Times {
    Exact,
    Unneeded,
    /// To one of so many equal parts of the range.
    Charted {
        parts: usize,
        has_stacks: bool,
    },
}

impl Needs {
    pub fn totals(query: Query) -> Self {
        Self { query, times: Times::Unneeded, is_allocation_summary: false }
    }

    pub fn events(query: Query) -> Self {
        Self { times: Times::Exact, ..Self::totals(query) }
    }

    pub(crate) fn chart(query: Query, selection: &Selection, parts: usize) -> Self {
        Self { times: Times::Charted { parts, has_stacks: selection.needs_stacks() }, ..Self::totals(query) }
    }
}

/// One kind's samples, and what their notes need.
pub fn samples_query(kind: Kind, detail: Detail) -> Query {
    // A counter tells whether the JVM has virtual threads, whose waits these kinds miss.
    Query { detail, runtime: matches!(kind, Kind::Wall | Kind::Io | Kind::Lock), ..Query::kinds(&[kind]) }
}

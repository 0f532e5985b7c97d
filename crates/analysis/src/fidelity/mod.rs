//! How far the selected samples can be trusted, whichever recorder took them.

mod cpu_checks;
mod flaws;
mod ledger;
mod missing;
mod recorders;
mod sample_checks;
mod window;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jetlag_profile::{Id, JvmId, Kind, Query, Track};

pub(crate) use self::missing::undrawn_time;
use self::recorders::Recorder;
use crate::analyzer::{Analyzer, RequestError};
use crate::format;
use crate::request::{ListOptions, Selection};
use crate::selected::Selected;
use crate::views::{Check, Fidelity, Grade, Interval, JvmFidelity, Topic};

/// What [`fidelity`] needs of a profile.
pub fn fidelity_query(kind: Kind) -> Query {
    Query { runtime: true, accounts: true, ..Query::kinds(&[Kind::Cpu, kind]) }
}

pub fn fidelity(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &ListOptions,
) -> Result<Fidelity, RequestError> {
    let (profile, kind) = (analyzer.profile(), selection.kind);
    let selected = Selected::new(analyzer, Track::Kind(kind), selection)?;
    let found = flaws::find(analyzer, selection, &selected)?;
    let cpu_time = missing::cpu_time(analyzer, selection, options.limit)?;
    let jvms: BTreeSet<JvmId> = selected.sources().map(|source| source.jvm).collect();
    let jvms = jvms.into_iter().map(|jvm| {
        let (facts, processors) = (&profile.jvms[jvm.index()], profile.accounts.processors.get(&jvm));
        JvmFidelity {
            jvm: jvm.index() as u32,
            debug_information: recorders::debug_information(facts),
            processors: processors.map(|processors| processors.count),
            processors_guessed: processors.is_some_and(|processors| processors.is_guess),
            cpu_engine: facts.facts.agent.as_ref().map(|agent| agent.cpu_engine.clone()),
        }
    });
    let mut view = Fidelity {
        missing_share: cpu_time
            .as_ref()
            .map(|time| format::share(time.balance.missing_ns, time.balance.cpu_ns)),
        cpu_time,
        flaws: found.rows,
        dropped_bytes: found.dropped_bytes,
        lost_chunks: found.lost_chunks,
        inlined_self: found.inlined_self,
        margin: found.scope.effective_samples.map(|samples| Interval::of(0.5, samples).margin(0.5)),
        scope: found.scope,
        jvms: jvms.collect(),
        checks: Vec::new(),
        warnings: Vec::new(),
    };

    let recorders = Recorder::all(&selected);
    let mut checks = cpu_checks::all(&view, &selected, &recorders);
    checks.extend(sample_checks::all(&view, &selected, &recorders, found.depth_limit));
    checks.sort_by_key(|check| Reverse(check.grade));
    let warnings = checks.iter().filter(|check| check.grade >= Grade::Warning);
    let sentences = |check: &Check| format!("{} {}", check.finding, check.remedy.as_deref().unwrap_or(""));
    (view.warnings, view.checks) = (warnings.map(sentences).collect(), checks);
    Ok(view)
}

/// How to get the selection's stacks whole.
pub(crate) fn depth_remedy(selected: &Selected) -> String {
    recorders::remedies(&Recorder::all(selected), Recorder::depth_remedy)
}

impl Check {
    fn new(topic: Topic, grade: Grade, title: impl Into<String>, finding: impl Into<String>) -> Self {
        Self { topic, grade, title: title.into(), finding: finding.into(), remedy: None }
    }

    fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: (self.grade != Grade::Good).then(|| remedy.into()), ..self }
    }
}

impl Grade {
    /// For a fault that touches `share` of a profile.
    fn of(share: f64, warning_from: f64) -> Self {
        match share {
            0.25.. => Self::Poor,
            _ if share >= warning_from => Self::Warning,
            _ => Self::Good,
        }
    }
}

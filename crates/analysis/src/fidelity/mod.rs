//! How far the selected samples can be trusted, whichever recorder took them.

mod cpu_checks;
pub(crate) mod cpu_supply;
mod flaws;
mod missing;
mod sample_checks;
pub(crate) mod starvation;
mod thread_cpu;
mod window;

use std::cmp::Reverse;

use jetlag_profile::{Id, Kind, Query, Track};

pub(crate) use self::missing::undrawn_time;
use crate::base::{Analyzer, Expected, Gaps, Needs, Recorder, Selected, View, debug_information};
use crate::format;
use crate::request::{ListOptions, RequestError, Selection};
use crate::views::{Check, Fidelity, Grade, Interval, JvmFidelity, Topic};

const GAP_REMEDY: &str = "Choose a range without a gap, or record again. Recording stops when `jetlag record` or the \
    collector is suspended or cut off for long.";

/// What [`fidelity`] needs of a profile.
pub fn fidelity_query(kind: Kind) -> Query {
    // Wall-clock samples have the waits for a CPU.
    let other = if kind == Kind::Cpu { Kind::Wall } else { kind };
    Query { runtime: true, accounts: true, ..Query::kinds(&[Kind::Cpu, other]) }
}

pub const FIDELITY: View<ListOptions, Fidelity> = View {
    name: "fidelity",
    compute: fidelity,
    needs: |selection, _| Needs::totals(fidelity_query(selection.kind)),
};

pub fn fidelity(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &ListOptions,
) -> Result<Fidelity, RequestError> {
    let (profile, kind) = (analyzer.profile(), selection.kind);
    let selected = Selected::new(analyzer, Track::Kind(kind), selection)?;
    let found = flaws::find(analyzer, selection, &selected)?;
    let cpu_time = missing::cpu_time(analyzer, selection, options.limit)?;
    let jvms = selected.jvms().into_iter().map(|jvm| {
        let (facts, processors) = (&profile.jvms[jvm.index()], profile.accounts.processors.get(&jvm));
        JvmFidelity {
            jvm: jvm.index() as u32,
            debug_information: debug_information(facts),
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
    let gaps = Gaps::find(profile, selected.track, selected.range, Expected::Throughout);
    let mut checks = Vec::from_iter(gaps.map(|gaps| {
        let grade = Grade::of(gaps.share(), 0.0);
        let title = format!("{} of the time not sampled", format::percent(gaps.share()));
        Check::new(Topic::Gaps, grade, title, gaps.describe()).remedy(GAP_REMEDY)
    }));
    checks.extend(cpu_checks::all(&view, &selected, &recorders));
    checks.extend(sample_checks::all(&view, &selected, &recorders, found.depth_limit));
    view.add(checks);
    Ok(view)
}

impl Fidelity {
    /// For a gap that only a server's log knows of.
    pub fn admit_gap(&mut self, finding: &str) {
        if !self.checks.iter().any(|check| matches!(check.topic, Topic::Gaps | Topic::LostData)) {
            self.add([Check::new(Topic::Gaps, Grade::Warning, "Data has gaps", finding).remedy(GAP_REMEDY)]);
        }
    }

    fn add(&mut self, checks: impl IntoIterator<Item = Check>) {
        self.checks.splice(..0, checks);
        self.checks.sort_by_key(|check| Reverse(check.grade));
        let warnings = self.checks.iter().filter(|check| check.grade >= Grade::Warning);
        let sentences =
            |check: &Check| format!("{} {}", check.finding, check.remedy.as_deref().unwrap_or(""));
        self.warnings = warnings.map(sentences).collect();
    }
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

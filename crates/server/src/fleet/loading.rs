//! From a request to a profile, and what a view of it must add.

use std::sync::Arc;

use jetlag_analysis::{self as analysis, Analyzer, Needs, Resolution};
use jetlag_profile::{Id, JvmEnd, JvmId, Nanos};
use jetlag_store::{Answer, Grain, Request};

use super::cache::{Key, Read};
use super::scope_state::ScopeState;
use super::times::Times;
use super::{Fleet, evidence, gaps};
use crate::api::Subject;
use crate::error::ApiError;
use crate::explained::{Explained, Remarks};

pub struct Loaded {
    pub analyzer: Arc<Analyzer>,
    pub scope_state: ScopeState,
    /// What was left out of the profile.
    notes: Vec<String>,
}

impl Fleet {
    pub fn load(&self, subject: &Subject, needs: Needs) -> Result<Loaded, ApiError> {
        let (scope, mut times) =
            (&subject.readable.scope, Times::of(&subject.window, &subject.selection, &self.store)?);
        if needs.is_allocation_summary && scope.service.is_none() && scope.pod.is_none() {
            let remedy = "Choose a service or a Pod to see all of it.";
            times.hold_to_last(
                self.settings.allocation_range,
                "A whole namespace's allocation summary",
                remedy,
            );
        }
        let scope_state = ScopeState::of(self, &subject.readable, times)?;
        let Times { window, range, .. } = scope_state.times;
        let step = |parts: usize| Nanos((range.duration().0 / parts as u64).max(Nanos::SECOND.0));
        let grain = match needs.times {
            analysis::Times::Exact => Grain::Events,
            analysis::Times::Unneeded => Grain::Totals,
            analysis::Times::Charted { parts, has_stacks: true } => Grain::Chart(step(parts)),
            analysis::Times::Charted { parts, has_stacks: false } => Grain::Outline(step(parts)),
        };
        let (targets, needs_accounts) = (scope_state.target_ids(), needs.query.accounts);
        let revision = self.store.revision(&targets, range)?;
        let request = Request { targets, range, query: needs.query, grain, limits: self.settings.limits };
        let ends = Vec::from_iter(scope_state.members.iter().map(|member| member.end().map(JvmEnd::from)));
        let key = Key { request, window, revision, ends: ends.clone() };
        let Read { analyzer, dump_limit } = self.cache.get_or_load(&key, || {
            let Answer { mut profile, dump_limit } = self.store.profile(&key.request)?;
            profile.window = Some(window);
            for (jvm, member) in profile.jvms.iter_mut().zip(&scope_state.members) {
                jvm.target = Some(member.known.target.to_string());
            }
            for (jvm, end) in (0..).map(JvmId::from_index).zip(ends) {
                end.inspect(|end| profile.runtime.note_end(jvm, *end));
            }
            Ok(Read { analyzer: Arc::new(Analyzer::new(profile)), dump_limit })
        })?;

        let dumps = dump_limit.map(|limit| format!("Only each JVM's last {limit} thread dumps were read. Narrow the range or the scope for the others."));
        let accounts = Resolution::of(analyzer.profile())
            .why_no_cpu_readings()
            .filter(|_| needs_accounts)
            .map(str::to_owned);
        Ok(Loaded { analyzer, scope_state, notes: dumps.into_iter().chain(accounts).collect() })
    }
}

impl Loaded {
    pub fn explain(self, view: &mut impl Explained) {
        let (Remarks { evidence, notes, held_and_gaps }, profile) = (view.remarks(), self.analyzer.profile());
        let gaps = evidence.is_none().then(|| gaps::note(&gaps::find(&self.scope_state, profile))).flatten();
        if let Some((own, better)) = evidence.zip(evidence::of_fleet(&self.scope_state, profile)) {
            *own = better;
        }
        let mut remarks = [self.scope_state.times.held, gaps.clone()];
        for (place, remark) in held_and_gaps.into_iter().flatten().zip(&mut remarks) {
            *place = remark.take().or(place.take());
        }
        if let Some(notes) = notes {
            notes.splice(..0, remarks.into_iter().flatten().chain(self.notes));
        }
        gaps.inspect(|note| view.admit_gap(note));
    }
}

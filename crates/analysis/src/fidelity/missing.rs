//! The CPU time that has no sample.

use std::cmp::Reverse;

use jetlag_profile::{Id, Kind, Profile, Track};

use super::thread_cpu::{self, ThreadCpu};
use super::window::Sums;
use crate::base::{Analyzer, Recorder, ThreadFilter};
use crate::format;
use crate::request::{RequestError, Selection};
use crate::views::{Balance, CpuTime, Interval, Scope, ThreadBalance, Unit};

const CARRIERS: &str = "[virtual threads and their carriers]";

/// Readings of less CPU time than this share of the samples say nothing of the rest.
const LEAST_CHECKED: f64 = 0.2;

/// The JDK's default, for a selection with no sample to go by.
const USUAL_PERIOD: f64 = 20e6;

/// None when too little of the selected threads' CPU time is known.
pub(super) fn cpu_time(
    analyzer: &Analyzer,
    selection: &Selection,
    limit: Option<usize>,
) -> Result<Option<CpuTime>, RequestError> {
    Ok(CpuBalance::of(analyzer, selection)?.map(|totals| totals.describe(analyzer.profile(), limit)))
}

/// The time to draw beside the stacks of `scope`, so that all that is missing takes its share of the graph.
pub(crate) fn undrawn_time(
    analyzer: &Analyzer,
    selection: &Selection,
    scope: &mut Scope,
) -> Result<u64, RequestError> {
    // Time without a sample has no stack, so it can be set only beside all of its threads' stacks.
    if scope.kind != Kind::Cpu || scope.unit != Unit::Ns || !selection.contains.is_empty() {
        return Ok(0);
    }
    let Some(totals) = CpuBalance::of(analyzer, selection)? else { return Ok(0) };
    let drawn_samples = totals.stated.sampled.min(scope.total as f64);
    // The time that could not be checked is taken to be like the rest.
    let scale = if totals.sums.sampled > 0.0 { drawn_samples / totals.sums.sampled } else { 1.0 };
    let possible = scope.to.since(scope.from).0 as f64 * totals.accounts.len() as f64;
    let missing = (totals.missing * scale).min(totals.missing.max(possible));
    let undrawn = (missing - (totals.stated.cpu - totals.stated.sampled)) as u64;
    if undrawn > 0 && missing > 1.1 * totals.missing {
        scope.notes.push(format!(
            "The time without a sample is an estimate: {} was measured, and the time without readings of CPU use is taken to be like it.",
            format::duration(totals.missing as u64)
        ));
    }
    Ok(undrawn)
}

struct CpuBalance {
    /// Those with known CPU time, each with the sums that count for it.
    accounts: Vec<(ThreadCpu, Sums)>,
    sums: Sums,
    /// Of every selected account.
    stated: Sums,
    missing: f64,
    surplus: f64,
    is_estimate: bool,
}

impl CpuBalance {
    fn of(analyzer: &Analyzer, selection: &Selection) -> Result<Option<Self>, RequestError> {
        let (profile, range) = (analyzer.profile(), analyzer.range(selection)?);
        let mut accounts = thread_cpu::accounts(profile, &ThreadFilter::new(selection)?, range);
        accounts.sort_by_key(|account| account.jvm);
        let mut counts_its_losses = vec![true; profile.jvms.len()];
        let sources = profile.track(Track::Kind(Kind::Cpu)).map(|series| &series.source);
        for source in sources.filter(|source| source.saw_events && source.range.overlaps(range)) {
            let jvm = source.jvm.index();
            counts_its_losses[jvm] &= Recorder::of(source, &profile.jvms[jvm]) == Recorder::Agent;
        }
        for accounts in accounts.chunk_by(|one, next| one.jvm == next.jvm) {
            counts_its_losses[accounts[0].jvm.index()] &= is_stated_believable(accounts);
        }

        let (sums, stated, missing, surplus, is_estimate) = Default::default();
        let mut totals = Self { accounts: Vec::new(), sums, stated, missing, surplus, is_estimate };
        for account in accounts {
            let is_stated = counts_its_losses[account.jvm.index()];
            let sums = if is_stated { account.stated } else { account.measured };
            totals.stated += account.stated;
            if sums.cpu > 0.0 {
                // One thread's samples make up for another's only as far as chance could have moved them.
                let chance = 2.0 * sums.sampled / sums.samples.max(1.0).sqrt();
                totals.missing += (sums.cpu - sums.sampled).max(-chance);
                totals.surplus += (sums.sampled - sums.cpu - chance).max(0.0);
                totals.sums += sums;
                totals.is_estimate |= !is_stated;
                totals.accounts.push((account, sums));
            }
        }
        totals.missing = totals.missing.max(0.0);
        let checked = totals.sums.cpu.max(totals.sums.sampled);
        Ok((checked > LEAST_CHECKED * totals.stated.sampled).then_some(totals))
    }

    fn describe(self, profile: &Profile, limit: Option<usize>) -> CpuTime {
        let balance = |sums: Sums, missing: f64| Balance {
            cpu_ns: sums.cpu as u64,
            sampled_ns: sums.sampled as u64,
            missing_ns: missing.min(sums.cpu) as u64,
        };
        let threads = self.accounts.iter().map(|(account, sums)| {
            let balance = balance(*sums, sums.cpu - sums.sampled);
            let name = account.thread.map(|thread| profile.threads[thread].display_name(&profile.symbols));
            ThreadBalance {
                name: name.as_deref().unwrap_or(CARRIERS).to_owned(),
                jvm: account.jvm.index() as u32,
                missing_share: format::share(balance.missing_ns, balance.cpu_ns),
                balance,
            }
        });
        let mut threads: Vec<ThreadBalance> = threads.collect();
        threads.sort_by_key(|thread| Reverse((thread.balance.missing_ns, thread.balance.cpu_ns)));
        threads.truncate(limit.unwrap_or(usize::MAX));

        let Self { sums, stated, .. } = self;
        let period = if stated.samples > 0.0 { stated.sampled / stated.samples } else { USUAL_PERIOD };
        let balance = balance(sums, self.missing);
        let share = format::share(balance.missing_ns, balance.cpu_ns);
        CpuTime {
            balance,
            interval: self.is_estimate.then(|| Interval::of(share, sums.cpu / period)),
            surplus_ns: self.surplus as u64,
            checked_share: if stated.sampled > 0.0 { (sums.sampled / stated.sampled).min(1.0) } else { 1.0 },
            is_rough: sums.rough > 0.25 * sums.cpu,
            threads,
            thread_count: self.accounts.len() as u64,
        }
    }
}

/// Whether one JVM's rows have CPU time in them, and its readings do not show them to be short of it.
fn is_stated_believable(accounts: &[ThreadCpu]) -> bool {
    let (mut stated, mut measured) = (Sums::default(), Sums::default());
    for account in accounts {
        stated += account.stated;
        measured += account.measured;
    }
    let expected = (measured.cpu - measured.rough) * stated.sampled / stated.cpu;
    let doubt = 0.05 * measured.cpu + 2.0 * measured.sampled / measured.samples.max(1.0).sqrt();
    stated.cpu > 0.0 && measured.sampled + doubt >= expected
}

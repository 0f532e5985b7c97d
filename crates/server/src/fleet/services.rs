//! Each service's cost, from the same views that its own pages show.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jetlag_analysis::request::{ChartOptions, ListOptions, Selection, ViewMode};
use jetlag_analysis::views::Unit;
use jetlag_analysis::{self as analysis, Analyzer, RequestError};
use jetlag_batch::Reason;
use jetlag_profile::{Kind, Nanos, Profile, Query};
use jetlag_store::{Grain, Lanes, Limits, Request};
use rayon::prelude::*;

use super::scope_state::{Member, ScopeState};
use super::{Fleet, evidence, restarts};
use crate::error::ApiError;
use crate::views::{self, Service, Trend};

const NO_ROWS: ListOptions = ListOptions { limit: Some(0) };

pub fn services(
    fleet: &Fleet,
    scope_state: &ScopeState,
    chart: &ChartOptions,
) -> Result<views::Fleet, ApiError> {
    let name = |member: &Member| (member.known.target.namespace.clone(), member.known.target.service.clone());
    let groups = scope_state.members.par_chunk_by(|one, next| name(one) == name(next));
    let mut services = groups
        .map(|members| service(fleet, scope_state, members, chart))
        .collect::<Result<Vec<Service>, ApiError>>()?;
    services
        .sort_by_key(|service| Reverse(service.cpu.as_ref().map(|cpu| (cpu.unit == Unit::Ns, cpu.total))));
    let range = scope_state.times.range;
    Ok(views::Fleet {
        from: range.start,
        to: range.end,
        evidence: services.is_empty().then(|| evidence::without_data(scope_state)),
        services,
    })
}

/// Of outlines alone, however small the range.
pub fn outline(
    fleet: &Fleet,
    scope_state: &ScopeState,
    members: &[Member],
    query: Query,
    grain: Grain,
) -> Result<Analyzer, ApiError> {
    let range = scope_state.times.range;
    let request = Request {
        targets: Lanes::of(members.iter().map(|member| &member.known)),
        range,
        query,
        grain,
        limits: Limits { small: 0, ..Limits::default() },
    };
    Ok(Analyzer::new(Profile { window: Some(range), ..fleet.store.profile(&request)?.profile }))
}

fn service(
    fleet: &Fleet,
    scope_state: &ScopeState,
    members: &[Member],
    chart: &ChartOptions,
) -> Result<Service, ApiError> {
    let query = Query { runtime: true, ..Query::kinds(&[Kind::Cpu, Kind::Alloc, Kind::Lock]) };
    let step = Nanos(scope_state.times.range.duration().0 / chart.bucket_count() as u64)
        .max(Nanos::SECOND.times(15));
    let analyzer = outline(fleet, scope_state, members, query, Grain::Figures(step))?;
    let selection = scope_state.times.select(&Selection { view: ViewMode::Expert, ..Selection::default() });
    let trend = |kind: Kind| -> Result<Option<Trend>, RequestError> {
        let selection = Selection { kind, ..selection.clone() };
        let scope = analysis::subjects(&analyzer, &selection, &NO_ROWS)?.scope;
        let weights = analysis::activity(&analyzer, &selection, chart)?.weights;
        let per_second = analysis::format::share(scope.total, scope.recorded_ns) * Nanos::SECOND.0 as f64;
        Ok(scope.source.map(|_| Trend { unit: scope.unit, total: scope.total, per_second, weights }))
    };
    let mut pauses: Vec<u64> = analysis::overview(&analyzer, &selection, chart)?
        .gc_pause_ns
        .iter()
        .map(|pause| pause.unwrap_or(0.0) as u64)
        .collect();
    pauses.resize(chart.bucket_count(), 0);
    let gc = analysis::gc(&analyzer, &selection, &NO_ROWS)?;
    let scope = Vec::from_iter(members.iter().map(|member| member.known.id));
    let jvms = members.iter().filter(|member| !member.known.is_another_name(&scope));
    let (target, pods) =
        (&members[0].known.target, BTreeSet::from_iter(jvms.clone().map(|member| &member.known.target.pod)));
    Ok(Service {
        namespace: target.namespace.clone(),
        service: target.service.clone(),
        pods: pods.iter().filter(|pod| !pod.is_empty()).count() as u64,
        jvms: jvms.count() as u64,
        unprofiled_jvms: members
            .iter()
            .filter(|member| member.end().is_none() && member.status().reason != Reason::Accepted)
            .count() as u64,
        restarts: restarts::find(members, scope_state.times.range),
        cpu: trend(Kind::Cpu)?,
        alloc: trend(Kind::Alloc)?,
        gc_pause: analyzer.profile().runtime.records_collections.then_some(Trend {
            unit: Unit::Ns,
            total: gc.total_pause_ns,
            per_second: gc.pause_share * Nanos::SECOND.0 as f64,
            weights: pauses,
        }),
        lock: trend(Kind::Lock)?,
    })
}

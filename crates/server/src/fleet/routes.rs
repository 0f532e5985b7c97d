//! The routes that only a store has.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use jetlag_analysis::request::{ChartOptions, Selection};
use jetlag_batch::{Scope, Target};
use jetlag_store::ReadScope;

use super::memory::{self, JvmChoice};
use super::scope_state::ScopeState;
use super::times::Times;
use super::{Fleet, health};
use crate::api::Subject;
use crate::app::App;
use crate::error::ApiError;
use crate::parameters::{Query, Window};
use crate::views::{self, Diagnosis, Health, Incident, ScopeChoices};

type Answer<View> = Result<Json<View>, ApiError>;

async fn answer<View: Send + 'static>(
    app: Arc<App>,
    subject: Subject,
    view: impl FnOnce(&Fleet, &Subject, &ScopeState) -> Result<View, ApiError> + Send + 'static,
) -> Answer<View> {
    app.compute(move |app| {
        let fleet = app.fleet()?;
        let scope_state = ScopeState::of(
            fleet,
            &subject.readable,
            Times::of(&subject.window, &subject.selection, &fleet.store)?,
        )?;
        view(fleet, &subject, &scope_state).map(Json)
    })
    .await
}

#[utoipa::path(get, path = "/api/fleet", params(Scope, Window, ChartOptions), responses((status = OK, body = views::Fleet)))]
pub async fn services(
    State(app): State<Arc<App>>,
    subject: Subject,
    Query(chart): Query<ChartOptions>,
) -> Answer<views::Fleet> {
    answer(app, subject, move |fleet, _, scope_state| super::services::services(fleet, scope_state, &chart))
        .await
}

#[utoipa::path(get, path = "/api/status", params(Scope, Window, ChartOptions), responses((status = OK, body = Health)))]
pub async fn status(
    State(app): State<Arc<App>>,
    subject: Subject,
    Query(chart): Query<ChartOptions>,
) -> Answer<Health> {
    answer(app, subject, move |fleet, _, scope_state| {
        health::health(fleet, scope_state, chart.bucket_count())
    })
    .await
}

#[utoipa::path(get, path = "/api/diagnosis", params(Selection, Scope, Window), responses((status = OK, body = Diagnosis)))]
pub async fn diagnosis(State(app): State<Arc<App>>, subject: Subject) -> Answer<Diagnosis> {
    answer(app, subject, super::diagnosis::diagnose).await
}

#[utoipa::path(get, path = "/api/memory", params(Selection, Scope, Window, JvmChoice, ChartOptions), responses((status = OK, body = Incident)))]
pub async fn incident(
    State(app): State<Arc<App>>,
    subject: Subject,
    Query(choice): Query<JvmChoice>,
    Query(chart): Query<ChartOptions>,
) -> Answer<Incident> {
    app.compute(move |app| memory::incident(app.fleet()?, &subject, &choice, &chart).map(Json)).await
}

#[utoipa::path(get, path = "/api/scopes", params(Scope, Window), responses((status = OK, body = ScopeChoices)))]
pub async fn scopes(State(app): State<Arc<App>>, mut subject: Subject) -> Answer<ScopeChoices> {
    let ReadScope { scope, .. } = &mut subject.readable;
    let Scope { namespace, service, pod, .. } = std::mem::take(scope);
    answer(app, subject, move |_, _, scope_state| {
        let mut targets: Vec<&Target> =
            scope_state.members.iter().map(|member| &member.known.target).collect();
        let mut choose = |part: fn(&Target) -> &String, chosen: &Option<String>| {
            let names = BTreeSet::from_iter(
                targets.iter().map(|target| part(target).clone()).filter(|name| !name.is_empty()),
            );
            targets.retain(|target| chosen.as_ref().is_none_or(|chosen| part(target) == chosen));
            Vec::from_iter(names)
        };
        let namespaces = choose(|target| &target.namespace, &namespace);
        let (services, pods) =
            (choose(|target| &target.service, &service), choose(|target| &target.pod, &pod));
        let mut labels: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (name, value) in BTreeSet::from_iter(targets.iter().flat_map(|target| &target.labels)) {
            labels.entry(name.clone()).or_default().push(value.clone());
        }
        Ok(ScopeChoices { namespaces, services, pods, labels })
    })
    .await
}

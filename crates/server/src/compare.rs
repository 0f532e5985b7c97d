//! The one view that is of two sets of data.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use jetlag_analysis::request::{DiffOptions, Selection};
use jetlag_analysis::{self as analysis, Needs, Side, views};
use jetlag_batch::{Label, Scope};
use jetlag_profile::TimeSpec;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::api::Subject;
use crate::app::App;
use crate::error::ApiError;
use crate::parameters::{Query, RecordingChoice, Window};

/// The other parameters describe "after". "Before" is the same, but for these.
#[derive(Clone, Debug, Default, Deserialize, Serialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Before {
    /// The id of a dropped file, or `served` for the server's own data. It is taken whole, unless a range is given.
    pub before_recording: Option<String>,
    /// With either end given, neither comes from "after".
    #[param(value_type = Option<String>)]
    pub before_from: Option<TimeSpec>,
    #[param(value_type = Option<String>)]
    pub before_to: Option<TimeSpec>,
    pub before_service: Option<String>,
    pub before_pod: Option<String>,
    /// `NAME=VALUE`, in place of the label of that name.
    #[param(value_type = Vec<String>)]
    pub before_label: Vec<Label>,
}

impl Before {
    /// The namespace stays, so that it needs no other right than `after` does.
    fn subject(self, after: &Subject) -> Subject {
        let mut subject = after.clone();
        let scope = &mut subject.readable.scope;
        scope.service = self.before_service.or(scope.service.take());
        scope.pod = self.before_pod.or(scope.pod.take());
        scope.label.retain(|label| self.before_label.iter().all(|other| other.name != label.name));
        scope.label.extend(self.before_label);
        if self.before_from.or(self.before_to).is_some() || self.before_recording.is_some() {
            (subject.selection.from, subject.selection.to) = (self.before_from, self.before_to);
        }
        // Offsets count from the start of the window, and instants may lie anywhere.
        if matches!(self.before_from.or(self.before_to), Some(TimeSpec::At(_))) {
            subject.window = Window::default();
        }
        if let Some(id) = self.before_recording {
            subject.recording = Some(id).filter(|id| id != "served");
        }
        subject
    }
}

#[utoipa::path(
    get,
    path = "/api/diff",
    params(Selection, DiffOptions, Before, Scope, Window, RecordingChoice),
    responses((status = OK, body = views::Diff))
)]
pub async fn diff(
    State(app): State<Arc<App>>,
    mut after: Subject,
    Query(before): Query<Before>,
    Query(options): Query<DiffOptions>,
) -> Result<Json<views::Diff>, ApiError> {
    app.compute(move |app| {
        let (mut before, query) =
            (before.subject(&after), after.selection.refine(analysis::diff_query(after.selection.kind)));
        let (earlier, loaded_before) = before.load(app, Needs::totals(query.clone()))?;
        let (later, loaded_after) = after.load(app, Needs::totals(query))?;
        let mut view = analysis::diff(
            Side { analyzer: &earlier, selection: &before.selection },
            Side { analyzer: &later, selection: &after.selection },
            &options,
        )?;
        loaded_before.into_iter().for_each(|loaded| loaded.explain(&mut view.before.scope));
        loaded_after.into_iter().for_each(|loaded| loaded.explain(&mut view.after.scope));
        Ok(Json(view))
    })
    .await
}

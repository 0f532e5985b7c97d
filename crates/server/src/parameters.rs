//! Query parameters, and those that say which data a view is of.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use jetlag_profile::TimeSpec;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;

use crate::error::ApiError;

/// Query parameters, of which a list repeats its key.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        serde_html_form::from_str(parts.uri.query().unwrap_or("")).map(Self).map_err(ApiError::bad_request)
    }
}

/// On a store, this time plays the part of a recording's: charts span it, and offsets count from its start.
#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Window {
    /// RFC 3339, or a time ago (`-15m`). By default `from`, or else 15 minutes before the end.
    #[param(value_type = Option<String>)]
    pub since: Option<TimeSpec>,
    /// By default `to`, or else now.
    #[param(value_type = Option<String>)]
    pub until: Option<TimeSpec>,
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct RecordingChoice {
    /// The id of a dropped file, in place of a scope and a window.
    pub recording: Option<String>,
}

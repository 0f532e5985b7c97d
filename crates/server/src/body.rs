//! A request's body, from a client that may stall.

use std::io;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, header};
use futures_util::{Stream, StreamExt, stream};

const PATIENCE: Duration = Duration::from_secs(20);

/// It ends with its first error.
pub fn frames(body: Body) -> impl Stream<Item = io::Result<Bytes>> + Unpin + Send {
    Box::pin(
        stream::try_unfold(body.into_data_stream(), |mut rest| async {
            let frame = tokio::time::timeout(PATIENCE, rest.next()).await?;
            Ok(frame.transpose().map_err(io::Error::other)?.map(|frame| (frame, rest)))
        })
        .fuse(),
    )
}

pub fn stated_length(headers: &HeaderMap) -> Option<u64> {
    headers.get(header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

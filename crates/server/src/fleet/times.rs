//! The window that a request names, and the range in it that can be read.

use jetlag_analysis::request::Selection;
use jetlag_analysis::{RequestError, format};
use jetlag_profile::{Nanos, TimeRange, TimeSpec, Timestamp};
use jetlag_store::Store;

use crate::error::ApiError;
use crate::parameters::Window;

const USUAL_WINDOW: Nanos = Nanos::MINUTE.times(15);

#[derive(Clone, Debug)]
pub struct Times {
    pub now: Timestamp,
    pub window: TimeRange,
    pub range: TimeRange,
    /// Why the range is less than was asked for.
    pub held: Option<String>,
}

impl Times {
    pub fn of(window: &Window, selection: &Selection, store: &Store) -> Result<Self, ApiError> {
        if [window.since, window.until].iter().any(|time| matches!(time, Some(TimeSpec::Offset(_)))) {
            return Err(ApiError::bad_request(
                "`since` and `until` take RFC 3339 or a time ago, such as -15m.",
            ));
        }
        let instant =
            |time: Option<TimeSpec>| if let Some(TimeSpec::At(time)) = time { Some(time) } else { None };
        let now = Timestamp::now();
        let end = instant(window.until).or(instant(selection.to)).unwrap_or(now);
        let start = instant(window.since).or(instant(selection.from)).unwrap_or(end.minus(USUAL_WINDOW));
        let edge =
            |time: Option<TimeSpec>, otherwise: Timestamp| time.map_or(otherwise, |time| time.resolve(start));
        let (window, asked) = (
            TimeRange { start, end },
            TimeRange { start: edge(selection.from, start), end: edge(selection.to, end) },
        );
        if let Some(TimeRange { start: from, end: to }) =
            [window, asked].into_iter().find(|range| range.end < range.start)
        {
            return Err(RequestError::BackwardsRange { from, to }.into());
        }

        // In steps, so that a page's requests agree and share their work.
        let step = Nanos((store.retention().0 / 100).clamp(1, Nanos::MINUTE.0));
        let (kept_from, by_retention) = (store.usage(now)?.kept_from, now.minus(store.retention()));
        let kept_from = if kept_from > by_retention { kept_from } else { kept_from.floor(step) };
        let held = (asked.start < kept_from).then(|| {
            let cause = match kept_from > by_retention {
                true => "the server's disk budget has room for no more".to_owned(),
                false => format!("the server's retention is {}", format::duration(store.retention().0)),
            };
            format!("The range is held to the time since {kept_from:.0}, because {cause}.")
        });
        let range = asked.held_to(TimeRange { start: kept_from.min(asked.end), end: Timestamp::MAX });
        Ok(Self { now, window, range, held })
    }

    /// `what` begins a sentence, and `remedy` is one.
    pub fn hold_to_last(&mut self, length: Nanos, what: &str, remedy: &str) {
        let end = self.range.end.min(self.now.floor(Nanos::SECOND).max(self.range.start));
        if end.since(self.range.start) > length {
            self.range.start = end.minus(length);
            self.held = Some(format!(
                "{what} is held to the last {} of the range. {remedy}",
                format::duration(length.0)
            ));
        }
    }

    pub fn select(&self, selection: &Selection) -> Selection {
        Selection {
            from: Some(TimeSpec::At(self.range.start)),
            to: Some(TimeSpec::At(self.range.end)),
            ..selection.clone()
        }
    }
}

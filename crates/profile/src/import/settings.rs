//! The recorder's settings, as `jdk.ActiveSetting` events state them.

use hashbrown::HashMap;
use jetlag_jfr::Chunk;
use serde::{Deserialize, Serialize};

use super::event_types::EventType;
use super::survey::Survey;
use crate::time::{Nanos, Timestamp};

const USED: [&str; 9] =
    ["enabled", "period", "interval", "threshold", "throttle", "event", "wall", "engine", "jstackdepth"];

/// Each setting's values in time order. Another recording may change them in the middle of a chunk.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(from = "Listed", into = "Listed")]
pub(super) struct Settings(HashMap<(EventType, &'static str), History>);

type History = Vec<(Timestamp, String)>;
/// The event type's name, the setting's, and its values.
type Listed = Vec<(String, String, History)>;

impl From<Listed> for Settings {
    fn from(list: Listed) -> Self {
        let known = list.into_iter().filter_map(|(event_type, name, history)| {
            Some(((EventType::named(&event_type)?, USED.into_iter().find(|used| *used == name)?), history))
        });
        Self(known.collect())
    }
}

impl From<Settings> for Listed {
    fn from(settings: Settings) -> Self {
        settings
            .0
            .into_iter()
            .map(|((event_type, name), history)| (event_type.name().to_owned(), name.to_owned(), history))
            .collect()
    }
}

impl Settings {
    pub fn of(chunk: &Chunk, survey: &Survey) -> Self {
        let mut settings = Self::default();
        for event in survey.events(EventType::ActiveSetting) {
            let setting = || {
                let index = chunk.metadata().find(event.get("id").unsigned()?)?;
                let event_type = EventType::named(&chunk.metadata()[index].name)?;
                let name = event.get("name").text()?;
                let name = USED.into_iter().find(|used| *used == name)?;
                let value = event.get("value").text().filter(|value| value.len() < 100)?;
                Some(((event_type, name), (Timestamp(event.interval()?.0), value.into_owned())))
            };
            if let Some((key, value)) = setting() {
                settings.0.entry(key).or_default().push(value);
            }
        }
        for values in settings.0.values_mut() {
            values.sort_by_key(|(time, _)| *time);
            values.dedup_by(|later, earlier| later.1 == earlier.1);
        }
        settings
    }

    /// Takes the last values of `earlier` for the settings that this chunk does not state.
    pub fn inherit(&mut self, earlier: &Self) {
        for (key, values) in &earlier.0 {
            self.0.entry(*key).or_insert_with(|| values.last().cloned().into_iter().collect());
        }
    }

    pub fn history(&self, event_type: EventType, name: &'static str) -> &[(Timestamp, String)] {
        self.0.get(&(event_type, name)).map_or(&[], Vec::as_slice)
    }

    pub fn last(&self, event_type: EventType, name: &'static str) -> Option<&str> {
        self.history(event_type, name).last().map(|(_, value)| value.as_str())
    }

    pub fn was_enabled(&self, event_type: EventType) -> bool {
        self.history(event_type, "enabled").iter().any(|(_, value)| value == "true")
    }
}

/// Reads `20 ms` as the JDK writes it, and bare nanoseconds as async-profiler does.
pub(super) fn timespan(value: &str) -> Option<Nanos> {
    let (number, unit) =
        value.split_at(value.find(|next: char| !next.is_ascii_digit()).unwrap_or(value.len()));
    let each = match unit.trim() {
        "" | "ns" => Nanos(1),
        "us" => Nanos(1_000),
        "ms" => Nanos::MILLISECOND,
        "s" => Nanos::SECOND,
        "m" => Nanos::SECOND.times(60),
        "h" => Nanos::SECOND.times(3_600),
        _ => return None,
    };
    Some(each.times(number.parse().ok()?))
}

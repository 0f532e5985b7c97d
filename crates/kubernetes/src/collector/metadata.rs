//! What a Pod's `jetlag.dev/` annotations and labels ask for.

use std::collections::BTreeMap;

use jetlag_profile::{Nanos, TimeSpec};
use serde::{Deserialize, Serialize};

const PREFIX: &str = "jetlag.dev/";
const KEYS: [&str; 7] = [
    "profile-mode",
    "profile-duration",
    "profile-disabled",
    "startup-delay",
    "snapshot-interval",
    "engine",
    "jdk-events",
];
/// Each dump stops all threads.
const SHORTEST_SNAPSHOT_INTERVAL: Nanos = Nanos::SECOND.times(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum Engine {
    Auto,
    Agent,
    Jfr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request {
    /// None for continuous profiling.
    pub duration: Option<Nanos>,
    pub startup_delay: Nanos,
    pub snapshot_interval: Nanos,
    pub engine: Engine,
    /// None runs the JDK's recorder only where the agent is not enough.
    pub jdk_events: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Profiling {
    NotRequested,
    Disabled,
    Invalid { cause: String, remedy: String },
    Requested(Request),
}

/// Our keys, without their prefix.
pub struct Metadata<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Metadata<'a> {
    pub fn new(labels: &'a BTreeMap<String, String>, annotations: &'a BTreeMap<String, String>) -> Self {
        let all = labels.iter().chain(annotations);
        Self(all.filter_map(|(key, value)| Some((key.strip_prefix(PREFIX)?, value.trim()))).collect())
    }

    /// True even if another key disables profiling or is invalid.
    pub fn is_temporary(&self) -> bool {
        self.0.get("profile-mode") == Some(&"temporary")
    }

    pub fn profiling(&self) -> Profiling {
        self.read().unwrap_or_else(|invalid| invalid)
    }

    fn read(&self) -> Result<Profiling, Profiling> {
        if self.choice("profile-disabled", &[("true", true), ("false", false)])? == Some(true) {
            return Ok(Profiling::Disabled);
        }
        if let Some(key) = self.0.keys().find(|key| !KEYS.contains(key)) {
            return Err(Profiling::Invalid {
                cause: format!("`{PREFIX}{key}` is not a key that Jetlag knows."),
                remedy: format!("Use one of `{}`.", KEYS.join("`, `")),
            });
        }
        let is_temporary = self.choice("profile-mode", &[("continuous", false), ("temporary", true)])?;
        let duration = self.time("profile-duration", Nanos::SECOND)?.unwrap_or(Nanos::MINUTE.times(10));
        let engines = [("auto", Engine::Auto), ("agent", Engine::Agent), ("jfr", Engine::Jfr)];
        let snapshot_interval = self.time("snapshot-interval", SHORTEST_SNAPSHOT_INTERVAL)?;
        let request = Request {
            duration: Some(duration).filter(|_| is_temporary == Some(true)),
            startup_delay: self.time("startup-delay", Nanos(0))?.unwrap_or(Nanos::SECOND.times(30)),
            snapshot_interval: snapshot_interval.unwrap_or(Nanos::MINUTE.times(5)),
            engine: self.choice("engine", &engines)?.unwrap_or(Engine::Auto),
            jdk_events: self.choice("jdk-events", &[("on", true), ("off", false)])?,
        };
        if request.engine == Engine::Jfr && request.jdk_events == Some(false) {
            return Err(Profiling::Invalid {
                cause: format!(
                    "`{PREFIX}engine=jfr` is the JDK's recorder alone, and `{PREFIX}jdk-events=off` switches that off."
                ),
                remedy: "Remove one of the two.".to_owned(),
            });
        }
        Ok(is_temporary.map_or(Profiling::NotRequested, |_| Profiling::Requested(request)))
    }

    fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>, Profiling> {
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        let read = |text: &str| choices.iter().find(|(name, _)| *name == text).map(|(_, value)| *value);
        self.value(key, &format!("`{}`", names.join("` or `")), read)
    }

    fn time(&self, key: &str, least: Nanos) -> Result<Option<Nanos>, Profiling> {
        let wanted = format!("a time of at least {}s, such as `30s` or `10m`", least.0 / Nanos::SECOND.0);
        self.value(key, &wanted, |text| match text.parse() {
            Ok(TimeSpec::Offset(time)) if time >= least => Some(time),
            _ => None,
        })
    }

    fn value<T>(
        &self,
        key: &str,
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Profiling> {
        let invalid = |text: &str| Profiling::Invalid {
            cause: format!("`{PREFIX}{key}` cannot be {:?}.", text.chars().take(80).collect::<String>()),
            remedy: format!("Set it to {wanted}."),
        };
        self.0.get(key).map(|text| read(text).ok_or_else(|| invalid(text))).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profiling(labels: &str, annotations: &str) -> Profiling {
        let map = |text: &str| {
            let pairs = text.split_whitespace().filter_map(|pair| pair.split_once('='));
            pairs.map(|(key, value)| (format!("{PREFIX}{key}"), value.to_owned())).collect()
        };
        Metadata::new(&map(labels), &map(annotations)).profiling()
    }

    #[test]
    fn an_annotation_wins_over_a_label_and_disabling_over_everything() {
        let request = Request {
            duration: Some(Nanos::MINUTE.times(10)),
            startup_delay: Nanos(0),
            snapshot_interval: Nanos::MINUTE.times(5),
            engine: Engine::Jfr,
            jdk_events: None,
        };
        let asked =
            profiling("profile-mode=continuous engine=jfr", "profile-mode=temporary startup-delay=0s");
        assert_eq!(asked, Profiling::Requested(request));
        assert_eq!(profiling("profile-disabled=true", "profile-mode=always typo=1"), Profiling::Disabled);
        assert_eq!(profiling("", "engine=jfr profile-disabled=false"), Profiling::NotRequested);
    }

    #[test]
    fn a_mistake_is_named() {
        for mistake in [
            "profle-mode=x",
            "profile-disabled=yes",
            "snapshot-interval=1s",
            "startup-delay=-5s",
            "jdk-events=yes",
            "engine=jfr jdk-events=off",
        ] {
            let Profiling::Invalid { cause, .. } = profiling("profile-mode=continuous", mistake) else {
                panic!("{mistake} passed")
            };
            assert!(cause.contains(mistake.split('=').next().unwrap()), "{cause}");
        }
    }
}

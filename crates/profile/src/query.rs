//! What a view needs of a profile, so that no more than that is decoded.

use crate::kinds::{Kind, Track};

/// How finely frames are told apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// One frame a method, which makes for far fewer stacks.
    #[default]
    Methods,
    /// Frames keep their lines and types.
    Lines,
}

/// The default asks only for the JVMs, the sources and the event counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    pub tracks: Vec<Track>,
    pub detail: Detail,
    /// Collections and counters.
    pub runtime: bool,
    pub dumps: bool,
    /// Traced calls.
    pub calls: bool,
    /// Threads' CPU use and the recorders' losses. They need `runtime` too.
    pub accounts: bool,
}

impl Query {
    pub fn kinds(kinds: &[Kind]) -> Self {
        Self { tracks: kinds.iter().copied().map(Track::Kind).collect(), ..Self::default() }
    }

    pub fn everything() -> Self {
        let tracks = Track::all().collect();
        Self { tracks, detail: Detail::Lines, runtime: true, dumps: true, calls: true, accounts: true }
    }
}

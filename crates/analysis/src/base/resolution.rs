//! Whether a profile holds single events or a store's sums, and what sums cannot tell.

use jetlag_profile::Profile;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    Events,
    /// A store adds up the rows and the collections of a wide range. Totals stay exact.
    Sums,
}

impl Resolution {
    pub fn of(profile: &Profile) -> Self {
        if profile.is_summed { Self::Sums } else { Self::Events }
    }

    /// Whether each row and each collection has its own time and duration.
    pub fn has_times(self) -> bool {
        self == Self::Events
    }

    pub fn why_no_cpu_readings(self) -> Option<&'static str> {
        self.for_sums("Over a range this wide, samples are not checked against the threads' CPU readings. Narrow it for that.")
    }

    pub(crate) fn why_no_calls(self) -> Option<&'static str> {
        self.for_sums("Over a range this wide, traced calls are not read. Narrow it for them.")
    }

    pub(crate) fn why_no_spikes(self) -> Option<&'static str> {
        self.for_sums("This much data is read as sums, which blur short spikes. Narrow the window, or choose one Pod, for single events.")
    }

    fn for_sums(self, note: &'static str) -> Option<&'static str> {
        (self == Self::Sums).then_some(note)
    }
}

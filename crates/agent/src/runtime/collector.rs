//! Which garbage collector a JVM has, and the names that the JDK's recorder gives its parts.

use jetlag_walker::Exports;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Collector {
    Serial,
    Parallel,
    Cms,
    G1,
    Z,
    GenerationalZ,
    Shenandoah,
    Other,
}

impl Collector {
    pub(super) fn of(exports: &impl Exports) -> Self {
        let options = [
            ("UseG1GC", Self::G1),
            ("UseParallelGC", Self::Parallel),
            ("UseConcMarkSweepGC", Self::Cms),
            ("UseZGC", if exports.uses_generational_zgc() { Self::GenerationalZ } else { Self::Z }),
            ("UseShenandoahGC", Self::Shenandoah),
            ("UseEpsilonGC", Self::Other),
        ];
        // JDK 8 may choose the serial collector without setting its option.
        options
            .into_iter()
            .find(|(option, _)| exports.is_on(option) == Some(true))
            .map_or(Self::Serial, |(_, each)| each)
    }

    /// Whether it frees memory while the program runs, which has to wait if it allocates faster.
    pub fn is_concurrent(self) -> bool {
        matches!(self, Self::Z | Self::GenerationalZ | Self::Shenandoah)
    }

    /// The young one, and the old.
    pub fn generations(self) -> [&'static str; 2] {
        match self {
            Self::Serial => ["DefNew", "SerialOld"],
            Self::Parallel => ["ParallelScavenge", "ParallelOld"],
            Self::Cms => ["ParNew", "ConcurrentMarkSweep"],
            Self::G1 => ["G1New", "G1Old"],
            Self::Z => ["N/A", "Z"],
            Self::GenerationalZ => ["ZGC Minor", "ZGC Major"],
            Self::Shenandoah => ["N/A", "Shenandoah"],
            Self::Other => ["N/A", "N/A"],
        }
    }

    /// What collects the whole heap in one pause.
    pub(super) fn full(self) -> &'static str {
        match self {
            Self::G1 => "G1Full",
            Self::Cms => "SerialOld",
            _ => self.generations()[1],
        }
    }
}

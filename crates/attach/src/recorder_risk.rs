//! Why the JDK's recorder would harm a JVM, and what to tell the user.

use crate::{Area, MIB, Obstacle, Shortage};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RecorderRisk {
    #[error(
        "the JVM has {} MiB of its {} left, and the JDK's recorder needs {} MiB or may make it run out",
        .0.free / MIB, .0.area, .0.needed.div_ceil(MIB)
    )]
    Short(Shortage),
    /// A class whose file or library is missing at its first use stays broken for the program too.
    #[error(
        "the JVM's JDK was removed or replaced after it started, as by an upgrade, and the JDK's recorder loads \
         files from there"
    )]
    LostJdk,
    #[error(
        "the JVM's container has {} MiB left under its memory limit, and the JDK's recorder needs {} MiB or may get it killed",
        .headroom / MIB, .needed / MIB
    )]
    LowMemory { headroom: u64, needed: u64 },
    #[error("the JVM has no Flight Recorder")]
    Missing { remedy: &'static str },
}

impl RecorderRisk {
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Short(Shortage { area: Area::Heap, .. }) => "Restart it with a higher -Xmx",
            Self::Short(Shortage { area: Area::Metaspace, .. }) => {
                "Restart it with a higher -XX:MaxMetaspaceSize"
            }
            Self::Short(Shortage { area: Area::ClassSpace, .. }) => {
                "Restart it with a higher -XX:CompressedClassSpaceSize"
            }
            Self::LostJdk => "Restart it on the JDK that is installed now",
            Self::LowMemory { .. } => "Raise the limit",
            Self::Missing { remedy } => remedy,
        }
    }

    /// For a recording that goes on with the agent alone.
    pub fn warning(&self) -> String {
        format!("only the agent records, because {self}. {} to get the JDK's events too", self.remedy())
    }

    /// Whether it may pass while the JVM runs.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Short(_) | Self::LowMemory { .. })
    }

    /// What an error says of recording with the agent alone.
    pub(crate) fn about_agent(&self, obstacle: Option<&Obstacle>) -> String {
        match (self, obstacle) {
            (Self::Short(Shortage { leaves_room_for_agent: false, .. }), _) => {
                ". There is no room for the agent either, but `jetlag threads --pid` works".to_owned()
            }
            (_, Some(obstacle)) => format!(". The agent could record alone, but {obstacle}"),
            (_, None) => {
                ". Or let the agent record alone, with the engine `auto` and without --trace".to_owned()
            }
        }
    }
}

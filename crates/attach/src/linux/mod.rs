//! Reaching a JVM through `/proc`, whatever its user and its namespaces.

mod chunk_folder;
mod chunks;
mod closed;
mod continuous;
mod discovery;
mod family;
mod folder;
mod hotspot;
mod jvm;
mod launched;
mod openj9;
mod owner;
mod process;
mod properties;
mod recorder;
mod relay;
mod room;
mod sampling;
mod session;
mod shared_folder;
mod system;
mod wire;
mod workspace;

pub use chunk_folder::ChunkFolder;
pub use continuous::Continuous;
pub use discovery::{Listed, find, list};
pub use family::Family;
pub use folder::Folder;
pub(crate) use folder::allows_execution;
pub use jvm::Jvm;
pub use session::{Recorded, Session};
pub(crate) use shared_folder::open_plain;

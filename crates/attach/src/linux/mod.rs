//! Reaching a JVM through `/proc`, whatever its user and its namespaces.

mod agent;
mod chunk_folder;
mod closed;
mod descendants;
mod discovery;
mod folder;
mod hotspot;
mod jvm;
mod launched;
mod openj9;
mod owner;
mod process;
mod properties;
mod recorder;
mod repository;
mod room;
mod session;
mod shared_folder;
mod system;
mod wire;
mod workspace;

pub use chunk_folder::{ChunkFolder, allow_many_open_files};
pub use descendants::Descendants;
pub use discovery::{Listed, find, list};
pub use folder::Folder;
pub(crate) use folder::allows_execution;
pub use jvm::Jvm;
pub(crate) use process::is_alive;
pub use session::Session;
pub(crate) use shared_folder::open_plain;

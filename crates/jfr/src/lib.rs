//! Java Flight Recorder files, from bytes to events and back.
//!
//! [`read_input`] unpacks a stream and cuts it into chunks. [`Chunk`] reads one chunk by its own
//! metadata, and decodes a value only when asked for it. [`ChunkWriter`] writes one, and [`Blanks`] takes texts out of one.

mod annotations;
mod blanking;
mod chunk;
#[cfg(feature = "input")]
mod compression;
mod continuation_bits;
mod cursor;
mod error;
mod header;
#[cfg(feature = "input")]
mod input;
mod layout;
pub mod limits;
mod metadata;
mod pools;
#[cfg(feature = "input")]
mod splitter;
mod stack_trace;
mod value;
mod writer;

pub use annotations::{Annotations, TimeUnit};
pub use blanking::{Blank, Blanks};
pub use chunk::{Chunk, Events};
pub use error::{FormatError, InputError, Loss, LossCause};
pub use header::{ChunkHeader, Clock, HEADER_BYTES, Version};
#[cfg(feature = "input")]
pub use input::{ChunkSink, read_input, read_input_within};
pub use metadata::{Field, Metadata, MetadataText, Type, TypeIndex};
pub use pools::Key;
pub use stack_trace::{Fingerprint, Frames, RawFrame, StackTrace, StackTraces};
pub use value::{Record, Value};
pub use writer::{ChunkWriter, Datum, FieldDefinition, Flush};

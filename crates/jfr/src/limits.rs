//! Bounds on what a file may ask of us. Each lies far beyond what a real recorder writes.

/// A chunk is held in memory whole.
pub const CHUNK_BYTES: u64 = 2 << 30;

/// How far a stream is searched for its first chunk.
pub const LEADING_BYTES: u64 = 256 << 20;

/// Compressed input may always grow to this size.
pub const FREE_EXPANSION_BYTES: u64 = 128 << 20;

/// Beyond [`FREE_EXPANSION_BYTES`], it may grow to this multiple of its own size.
pub const EXPANSION_RATIO: u64 = 200;

/// Archives within archives.
pub const COMPRESSION_LAYERS: usize = 3;

/// Depth of the metadata's tree, of types within types, and of references followed for one string.
pub const NESTING: usize = 32;

/// Strings, attributes and elements in one chunk's metadata, and fields once nested types are laid out.
pub const METADATA_ITEMS: usize = 1 << 20;

/// A thread's name is cut to this. The agent and the import cut alike, so that one thread has one name.
pub const THREAD_NAME_BYTES: usize = 1 << 16;

/// Frames in one stack trace.
pub const STACK_DEPTH: usize = 1 << 16;

//! Tells what a stream is by its first bytes, since names mislead.

use std::cell::Cell;
use std::io::{self, Read};

use crate::error::InputError;
use crate::limits;

pub(crate) enum Wrapping {
    Gzip,
    Lz4,
    Zstd,
    Zip,
    /// Known to be something else, and not worth searching for chunks.
    Foreign(InputError),
    None,
}

const MAKE_ONE: &str = "Make one with `jcmd PID JFR.start duration=30s filename=out.jfr settings=profile`";

pub(crate) fn wrapping(head: &[u8]) -> Wrapping {
    let foreign = |what, remedy| Wrapping::Foreign(InputError::NotRecording { what, remedy });
    let unpack = "Unpack it first: Jetlag itself unpacks gzip, zip, lz4 and zstd";
    match head {
        [0x1f, 0x8b, ..] => Wrapping::Gzip,
        [0x04, 0x22, 0x4d, 0x18, ..] | [0x02, 0x21, 0x4c, 0x18, ..] => Wrapping::Lz4,
        // The second is a skippable frame, with which parallel zstd begins.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Wrapping::Zstd,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Wrapping::Zip,
        [0xfd, b'7', b'z', b'X', b'Z', ..] => foreign("an xz archive", unpack),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => foreign("a bzip2 archive", unpack),
        [b'7', b'z', 0xbc, 0xaf, ..] => foreign("a 7-Zip archive", unpack),
        _ if head.starts_with(b"JAVA PROFILE") => {
            foreign("a heap dump", "Open it in a heap analyser, such as Eclipse MAT")
        }
        [] => Wrapping::Foreign(InputError::Empty),
        _ => Wrapping::None,
    }
}

/// The error for a stream that starts with `head` and holds no chunk.
pub(crate) fn not_recording(head: &[u8]) -> InputError {
    let is_text = head.iter().all(|byte| !byte.is_ascii_control() || b"\t\r\n\x1b".contains(byte));
    InputError::NotRecording { what: if is_text { "text" } else { "binary data" }, remedy: MAKE_ONE }
}

pub(crate) fn archive_without_recording() -> InputError {
    InputError::NotRecording { what: "a zip archive of other files", remedy: MAKE_ONE }
}

/// Weighs what all of an input's decompressors put out against what was read of it.
pub(crate) struct Expansion {
    most_bytes: u64,
    read: Cell<u64>,
    produced: Cell<u64>,
}

impl Expansion {
    pub fn within(most_bytes: u64) -> Self {
        Self { most_bytes, read: Cell::new(0), produced: Cell::new(0) }
    }

    pub fn is_too_large(&self) -> bool {
        self.produced.get().max(self.read.get()) > self.most_bytes
    }

    pub fn is_exceeded(&self) -> bool {
        self.produced.get() > limits::FREE_EXPANSION_BYTES.max(self.read.get() * limits::EXPANSION_RATIO)
    }

    pub fn count_input<R: Read>(&self, stream: R) -> Counted<'_, R> {
        Counted { stream, count: &self.read, expansion: self }
    }

    pub fn count_output<R: Read>(&self, stream: R) -> Counted<'_, R> {
        Counted { stream, count: &self.produced, expansion: self }
    }
}

pub(crate) struct Counted<'a, R> {
    stream: R,
    count: &'a Cell<u64>,
    expansion: &'a Expansion,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.expansion.is_exceeded() || self.expansion.is_too_large() {
            return Err(io::Error::other("past the limit on decompressed size"));
        }
        let read = self.stream.read(buffer)?;
        self.count.set(self.count.get() + read as u64);
        Ok(read)
    }
}

/// lz4_flex reports an end after each frame, and concatenated files have several.
pub(crate) struct Lz4Frames<R: Read>(pub lz4_flex::frame::FrameDecoder<R>);

impl<R: Read> Read for Lz4Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 => self.0.read(buffer),
            read => Ok(read),
        }
    }
}

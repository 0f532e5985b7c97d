//! What can be wrong with a stream or a chunk.

use std::{fmt, io};

use thiserror::Error;

use crate::header::Version;
use crate::limits;

/// Why a chunk, or the rest of one, cannot be read.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
pub enum FormatError {
    #[error("a value runs past the end of its event")]
    Truncated,
    #[error("its header is damaged")]
    Header,
    #[error("its metadata is damaged")]
    Metadata,
    #[error("its constant pools are damaged")]
    Pools,
    #[error("an event has an impossible size")]
    EventSize,
    #[error("a string has the unknown encoding {0}")]
    StringEncoding(u8),
    #[error("it uses a type that its metadata does not describe")]
    UnknownType,
    #[error("its metadata nests deeper than the limit of {} levels", limits::NESTING)]
    TooDeep,
    #[error("its metadata has more than the limit of {} items", limits::METADATA_ITEMS)]
    TooLarge,
    #[error("a stack is deeper than the limit of {} frames", limits::STACK_DEPTH)]
    StackTooDeep,
}

/// Why a stream yields no chunk at all.
#[derive(Debug, Error)]
pub enum InputError {
    #[error("the file is empty. A JVM writes its recording when that stops, or on `jcmd PID JFR.dump`")]
    Empty,
    #[error("this is {what}, not a JFR recording. {remedy}")]
    NotRecording { what: &'static str, remedy: &'static str },
    #[error(
        "it expands to more than the limit of {} times its size. If it is a real recording, decompress it first",
        limits::EXPANSION_RATIO
    )]
    Expansion,
    #[error("it is larger than its reader allows")]
    TooLarge,
    #[error(
        "it has more than the limit of {} layers of compression. Unpack it first",
        limits::COMPRESSION_LAYERS
    )]
    Layers,
    #[error(
        "the zip archive is cut off, damaged or of an unusual kind ({0}). Copy it again, or unpack it first"
    )]
    #[cfg(feature = "input")]
    Archive(#[from] zip::result::ZipError),
    #[error("it cannot be read ({0}). If it is damaged, copy it again")]
    Io(#[from] io::Error),
}

/// A stretch of a stream that holds no readable chunk. Positions count decompressed bytes.
#[derive(Debug)]
pub struct Loss {
    pub offset: u64,
    pub length: u64,
    pub cause: LossCause,
}

impl fmt::Display for Loss {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { offset, length, cause } = self;
        match cause {
            LossCause::OracleFormat | LossCause::UnknownFormat(_) if *offset == 0 => cause.fmt(formatter),
            LossCause::Stream(_) => write!(formatter, "whatever followed offset {offset} was lost: {cause}"),
            _ => write!(formatter, "{length} bytes at offset {offset} were lost: {cause}"),
        }
    }
}

#[derive(Debug, Error)]
pub enum LossCause {
    #[error("the chunk is cut off, short of its {expected} bytes. Copy the recording again if you can")]
    CutOff { expected: u64 },
    #[error("the chunk was never finished, as its recorder was still running or was killed")]
    Unfinished,
    #[error("they are not part of any chunk, so the file is damaged or has other data in it")]
    Foreign,
    #[error("the chunk's header is damaged, or missing because JDK 8 or 11 was killed before it wrote one")]
    Header,
    #[error("the chunk claims {0} bytes, more than the limit of {limit}", limit = limits::CHUNK_BYTES)]
    TooLarge(u64),
    #[error(
        "this is JFR format 0.9, from Oracle JDK 7 or 8 or JRockit, which Jetlag does not read. \
         Open it in JDK Mission Control, or record with OpenJDK 8u272 or later"
    )]
    OracleFormat,
    #[error("this is JFR format {0}, and Jetlag reads 1.0 to 2.1. Look for a newer Jetlag")]
    UnknownFormat(Version),
    #[error("the stream is cut off or damaged there ({0}). Copy the recording again if you can")]
    Stream(io::Error),
}

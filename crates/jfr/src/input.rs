//! From a stream of unknown wrapping to chunks.

use std::io::{self, Read, Seek};

use zip::ZipArchive;
use zip::read::read_zipfile_from_stream_with_compressed_size;

use crate::compression::{self, Expansion, Lz4Frames, Wrapping};
use crate::error::{InputError, Loss, LossCause};
use crate::header::ChunkHeader;
use crate::limits;
use crate::splitter::Splitter;

/// Receives what [`read_input`] finds, in stream order.
pub trait ChunkSink {
    /// Memory to read the next chunk into. Handing back an earlier chunk's saves page faults.
    fn buffer(&mut self) -> Vec<u8> {
        Vec::new()
    }

    /// What follows comes from this member of an archive.
    fn member(&mut self, _name: &str) {}

    fn chunk(&mut self, offset: u64, header: &ChunkHeader, bytes: Vec<u8>);

    fn loss(&mut self, loss: Loss);
}

/// Reads a plain, gzip, zip, lz4 or zstd stream. A damaged one is no error: `sink` hears what was lost.
pub fn read_input(stream: impl Read, sink: &mut dyn ChunkSink) -> Result<(), InputError> {
    read_input_within(stream, u64::MAX, sink)
}

/// Like [`read_input`], and stops once the stream has more than `most_bytes`, compressed or not.
pub fn read_input_within(
    stream: impl Read,
    most_bytes: u64,
    sink: &mut dyn ChunkSink,
) -> Result<(), InputError> {
    let expansion = Expansion::within(most_bytes);
    match unwrap(&mut expansion.count_input(stream), sink, &expansion, 0) {
        _ if expansion.is_too_large() => Err(InputError::TooLarge),
        _ if expansion.is_exceeded() => Err(InputError::Expansion),
        outcome => outcome,
    }
}

fn unwrap(
    stream: &mut dyn Read,
    sink: &mut dyn ChunkSink,
    expansion: &Expansion,
    layers: usize,
) -> Result<(), InputError> {
    if layers > limits::COMPRESSION_LAYERS {
        return Err(InputError::Layers);
    }
    let mut head = Vec::new();
    stream.take(64).read_to_end(&mut head)?;
    let mut stream = head.as_slice().chain(stream);
    let decoder: Box<dyn Read> = match compression::wrapping(&head) {
        Wrapping::Gzip => Box::new(flate2::read::MultiGzDecoder::new(stream)),
        Wrapping::Lz4 => Box::new(Lz4Frames(lz4_flex::frame::FrameDecoder::new(stream))),
        Wrapping::Zstd => Box::new(zstd::Decoder::new(stream)?),
        Wrapping::Zip => return unzip(&mut stream, sink, expansion, layers),
        Wrapping::Foreign(error) => return Err(error),
        Wrapping::None => {
            let has_chunks = Splitter::new(&mut stream).run(sink)?;
            return if has_chunks { Ok(()) } else { Err(compression::not_recording(&head)) };
        }
    };
    unwrap(&mut expansion.count_output(decoder), sink, expansion, layers + 1)
}

fn unzip(
    stream: &mut dyn Read,
    sink: &mut dyn ChunkSink,
    expansion: &Expansion,
    layers: usize,
) -> Result<(), InputError> {
    // An archive's directory is at its end, and a stream cannot seek.
    let mut copy = tempfile::tempfile()?;
    let length = io::copy(stream, &mut copy)?;
    let mut copy = io::BufReader::new(copy);
    let mut has_recording = false;
    let mut read_member = |name: String, member: &mut dyn Read| {
        sink.member(&name);
        match unwrap(&mut expansion.count_output(member), sink, expansion, layers + 1) {
            Ok(()) => has_recording = true,
            // Archives come with notes, logs and folders beside the recordings.
            Err(InputError::Empty | InputError::NotRecording { .. }) => {}
            Err(InputError::Io(error)) => {
                sink.loss(Loss { offset: 0, length: 0, cause: LossCause::Stream(error) })
            }
            Err(error) => return Err(error),
        }
        Ok(())
    };
    match ZipArchive::new(&mut copy) {
        Ok(mut archive) => (0..archive.len()).try_for_each(|position| {
            let mut member = archive.by_index(position)?;
            read_member(String::from_utf8_lossy(member.name_raw()).into(), &mut member)
        })?,
        // A cut-off archive has lost its directory, and can still be read from the front.
        Err(error) => {
            copy.rewind()?;
            while let Ok(Some(mut member)) = read_zipfile_from_stream_with_compressed_size(&mut copy, length)
            {
                read_member(String::from_utf8_lossy(member.name_raw()).into(), &mut member)?;
            }
            return Err(error.into());
        }
    }
    if has_recording { Ok(()) } else { Err(compression::archive_without_recording()) }
}

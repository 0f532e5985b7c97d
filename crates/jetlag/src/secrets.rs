//! Takes the secrets out of the recordings that are saved or sent.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use clap::Args;
use jetlag_jfr::{ChunkHeader, ChunkSink, InputError, Loss, LossCause};
use jetlag_profile::secrets;

#[derive(Args, Clone, Copy)]
pub struct Secrets {
    /// Keep the -D values, arguments, environment variables, system properties and exception messages
    #[arg(long)]
    keep_secrets: bool,
}

impl Secrets {
    /// One that cannot be read stays so, for the import to report.
    pub fn of_chunk(self, chunk: &[u8]) -> Cow<'_, [u8]> {
        let mut chunk = Cow::from(chunk);
        if !self.keep_secrets {
            _ = secrets::blank(chunk.to_mut());
        }
        chunk
    }

    /// What cannot be read cannot be cleared of secrets either. It is left out, with a line in `losses`.
    /// Returns how many bytes were written.
    pub fn copy(
        self,
        mut recording: impl Read,
        output: &mut impl Write,
        losses: &mut Vec<String>,
    ) -> io::Result<u64> {
        if self.keep_secrets {
            return io::copy(&mut recording, output);
        }
        let mut copier = Copier { output, losses, written: Ok(0), spare: Vec::new() };
        match jetlag_jfr::read_input(recording, &mut copier) {
            Ok(()) | Err(InputError::Empty) => {}
            Err(InputError::Io(error)) => return Err(error),
            Err(error) => copier.losses.push(error.to_string()),
        }
        copier.written
    }
}

struct Copier<'a, Output> {
    output: &'a mut Output,
    losses: &'a mut Vec<String>,
    written: io::Result<u64>,
    spare: Vec<u8>,
}

impl<Output: Write> ChunkSink for Copier<'_, Output> {
    fn buffer(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.spare)
    }

    fn chunk(&mut self, offset: u64, _: &ChunkHeader, mut bytes: Vec<u8>) {
        let Ok(written) = self.written else { return };
        match secrets::blank(&mut bytes) {
            Ok(()) => {
                ChunkHeader::mark_finished(&mut bytes);
                self.written = self.output.write_all(&bytes).map(|()| written + bytes.len() as u64);
            }
            Err(error) => self.losses.push(format!("the chunk at offset {offset} was lost, because {error}")),
        }
        self.spare = bytes;
    }

    fn loss(&mut self, loss: Loss) {
        match loss.cause {
            // The disk has failed, where the data may be whole.
            LossCause::Stream(error) if error.raw_os_error().is_some() => self.written = Err(error),
            _ => self.losses.push(loss.to_string()),
        }
    }
}

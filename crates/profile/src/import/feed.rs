//! Takes the inputs of an import, and hands their chunks to the decoders.

use std::io::Read;
use std::sync::mpsc::{Receiver, Sender};

use jetlag_jfr::{ChunkHeader, ChunkSink, InputError, Loss};

pub(super) struct Job {
    pub sequence: usize,
    /// The same for all chunks of one file or archive member.
    pub input: usize,
    pub name: String,
    pub offset: u64,
    pub bytes: Vec<u8>,
}

/// Is shown each chunk that will be decoded.
pub type Keeper<'a> = &'a mut dyn FnMut(&[u8]);

pub struct Feed<'a> {
    pub(super) keeper: Option<Keeper<'a>>,
    /// They are among the warnings too, with the input's name.
    pub(super) losses: Vec<String>,
    jobs: Sender<Job>,
    /// Buffers come back here once decoded. Waiting for one bounds the memory in use.
    buffers: Receiver<Vec<u8>>,
    max_in_flight: usize,
    in_flight: usize,
    sequence: usize,
    inputs: Vec<String>,
    input: usize,
    name: String,
    warnings: Vec<String>,
}

impl Feed<'_> {
    pub(super) fn new(jobs: Sender<Job>, buffers: Receiver<Vec<u8>>, max_in_flight: usize) -> Self {
        Self {
            keeper: None,
            losses: Vec::new(),
            jobs,
            buffers,
            max_in_flight,
            in_flight: 0,
            sequence: 0,
            inputs: Vec::new(),
            input: 0,
            name: String::new(),
            warnings: Vec::new(),
        }
    }

    /// Reads one recording, plain or compressed. Warnings call it `name`.
    pub fn read(&mut self, name: &str, stream: impl Read) {
        self.read_within(name, stream, u64::MAX);
    }

    /// For a recording that could not even be opened.
    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// True if it stopped because the recording has more than `most_bytes` once decompressed.
    pub(super) fn read_within(&mut self, name: &str, stream: impl Read, most_bytes: u64) -> bool {
        self.inputs.push(name.to_owned());
        self.begin_input(name.to_owned());
        match jetlag_jfr::read_input_within(stream, most_bytes, self) {
            Ok(()) => {}
            Err(InputError::TooLarge) => return true,
            Err(error) => self.warnings.push(format!("{name}: {error}")),
        }
        false
    }

    /// The inputs' names, and the warnings.
    pub(super) fn finish(self) -> (Vec<String>, Vec<String>) {
        (self.inputs, self.warnings)
    }

    fn begin_input(&mut self, name: String) {
        (self.input, self.name) = (self.input + 1, name);
    }
}

impl ChunkSink for Feed<'_> {
    fn buffer(&mut self) -> Vec<u8> {
        let returned = if self.in_flight < self.max_in_flight {
            self.buffers.try_recv().ok()
        } else {
            self.buffers.recv().ok()
        };
        self.in_flight -= usize::from(returned.is_some());
        returned.unwrap_or_default()
    }

    fn member(&mut self, name: &str) {
        self.begin_input(format!("{}: {name}", self.inputs.last().map_or("", String::as_str)));
    }

    fn chunk(&mut self, offset: u64, _: &ChunkHeader, bytes: Vec<u8>) {
        if let Some(keep) = &mut self.keeper {
            keep(&bytes);
        }
        let (sequence, input, name) = (self.sequence, self.input, self.name.clone());
        if self.jobs.send(Job { sequence, input, name, offset, bytes }).is_ok() {
            self.sequence += 1;
            self.in_flight += 1;
        }
    }

    fn loss(&mut self, loss: Loss) {
        self.losses.push(loss.to_string());
        self.warnings.push(format!("{}: {loss}", self.name));
    }
}

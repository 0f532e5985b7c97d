//! Waiting and reading, never without a deadline.

use std::io::{self, ErrorKind, Read};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::net::sockopt::{Timeout, set_socket_timeout};

use super::jvm::Jvm;
use crate::Error;

/// A dump of 20,000 deep stacks fits.
const MOST_REPLY_BYTES: usize = 256 << 20;

#[derive(Clone, Copy)]
pub(super) struct Deadline {
    began: Instant,
    allowed: Duration,
    most_bytes: usize,
}

impl Deadline {
    pub fn after(allowed: Duration) -> Self {
        Self { began: Instant::now(), allowed, most_bytes: MOST_REPLY_BYTES }
    }

    /// A collector must not run out of memory for what one container answers.
    pub fn for_a_short_reply(self) -> Self {
        Self { most_bytes: 1 << 20, ..self }
    }

    /// Tries until there is an outcome, less often as time passes.
    pub fn poll<T>(self, mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
        loop {
            let outcome = attempt();
            if outcome.is_some() || self.began.elapsed() >= self.allowed {
                return outcome;
            }
            std::thread::sleep(
                (self.began.elapsed() / 8).clamp(Duration::from_millis(2), Duration::from_millis(100)),
            );
        }
    }

    /// Bounds the socket's next calls by the time that is left.
    pub fn bound(self, socket: impl AsFd) -> io::Result<()> {
        let left = self.allowed.checked_sub(self.began.elapsed()).filter(|left| !left.is_zero());
        let left = left.ok_or(ErrorKind::TimedOut)?;
        set_socket_timeout(&socket, Timeout::Send, Some(left))?;
        Ok(set_socket_timeout(&socket, Timeout::Recv, Some(left))?)
    }

    /// Reads to the end of the stream, or until what has come ends with `terminator`.
    pub fn read(self, socket: &mut (impl Read + AsFd), terminator: Option<u8>) -> io::Result<String> {
        let (mut reply, mut block) = (Vec::new(), vec![0; 1 << 16]);
        while terminator.is_none() || reply.pop_if(|last| Some(*last) == terminator).is_none() {
            self.bound(&*socket)?;
            match socket.read(&mut block) {
                Ok(0) if terminator.is_some() => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(0) => break,
                Ok(count) if reply.len() + count > self.most_bytes => {
                    return Err(io::Error::other(format!("its reply is over {} MiB", self.most_bytes >> 20)));
                }
                Ok(count) => reply.extend(&block[..count]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        // Names come in Java's modified UTF-8. The decoder takes standard UTF-8 as well.
        Ok(simd_cesu8::mutf8::decode_lossy(&reply).into_owned())
    }

    pub fn missed(self, jvm: &Jvm) -> Error {
        if jvm.is_alive() { Error::NoAnswer(self.allowed) } else { Error::Ended }
    }

    pub fn explain(self, jvm: &Jvm, cause: io::Error) -> Error {
        match cause.kind() {
            ErrorKind::TimedOut | ErrorKind::WouldBlock => self.missed(jvm),
            _ => jvm.process.explain("talk to the JVM", cause),
        }
    }
}

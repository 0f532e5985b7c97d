//! Waits that are probably a loop of the application's own, such as a timer or a server's read of its next request.
//!
//! The shape of the stack and the length of the waits suggest that, and do not prove it. So these waits are not idle:
//! every view shows them. They are only never reported as a fault.

use jetlag_profile::State;

use crate::base::stack_facts::{DEEP_STEPS, StackFacts, flag};

/// The other end of a read or a write.
pub(crate) struct Peer<'a> {
    /// An address or a file. Empty when it is unknown.
    pub name: &'a str,
    /// Our agent marks the connections that the JVM accepted. The JDK's events do not.
    pub marks_clients: bool,
}

impl Peer<'_> {
    /// Whether it sends this JVM work, so that a read waits for the next request.
    fn sends_work(&self) -> bool {
        let is_client = if self.marks_clients {
            self.name.ends_with(" (client)")
        } else {
            is_an_outgoing_port(self.name)
        };
        is_client || ["/dev/pts", "/dev/tty", "[pipe]"].iter().any(|prefix| self.name.starts_with(prefix))
    }
}

/// The JDK's events name only the other end, and a server's read has the same stack as a client's. Linux gives
/// outgoing connections the even ports of this range, and listeners on port 0 the odd ones.
fn is_an_outgoing_port(address: &str) -> bool {
    let port = address.rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
    port.is_some_and(|port| (32_768..61_000).contains(&port) && port % 2 == 0)
}

/// For one wait that is neither idle nor for a lock. `peer` is None unless it is for I/O.
pub(crate) fn may_hold_up_work(facts: StackFacts, peer: Option<Peer>) -> bool {
    let is_deep = facts.steps >= DEEP_STEPS || facts.is_application && facts.has(flag::SERVES);
    if !(facts.is_application || is_deep) || facts.has(flag::JOINS | flag::COLLECTS | flag::PINNED) {
        return false;
    }
    if let Some(peer) = peer {
        // A consumer's poll for messages is a selector's wait too.
        return !facts.has(flag::TAKES) && (is_deep || !(peer.sends_work() || facts.has(flag::SELECTS)));
    }
    // Deeper in, a queue or a condition is a pool of connections or the like. In a library, it is a future.
    let awaits_work =
        facts.has(flag::TAKES) || facts.has(flag::AWAITS_SIGNAL) && !facts.has(flag::IN_LIBRARY);
    facts.steps >= if awaits_work && !facts.has(flag::SERVES) { 2 } else { 1 }
}

/// One method's waits that passed [`may_hold_up_work`].
pub(crate) struct Waits {
    /// Of the heaviest stack.
    pub facts: StackFacts,
    pub state: State,
    /// Most of the time is in waits too long to be a step of a request.
    pub stands_still: bool,
    pub has_peer: bool,
    pub threads: usize,
}

impl Waits {
    pub fn hold_up_work(&self) -> bool {
        let (is_in_task, is_nested) = (self.facts.has(flag::IN_TASK), self.facts.steps >= 2);
        match self.state {
            // A thread that never wakes has parked for good, unless it is in the middle of a task or of a call.
            State::Io if self.stands_still => is_nested && self.has_peer,
            _ if self.stands_still => is_nested && is_in_task,
            // A lone thread that sleeps right under its entry point, or its task's, is a timer unless it serves requests.
            State::Sleeping => is_nested || self.facts.has(flag::SERVES) || self.threads >= 2,
            _ => true,
        }
    }
}

/// A service's main thread starts it, then sleeps or waits until it ends. `frames` are classes and methods.
pub(crate) fn keeps_the_jvm_alive<'a>(
    thread: &str,
    mut frames: impl Iterator<Item = (&'a str, &'a str)>,
) -> bool {
    const WAYS: [(&str, &str); 4] =
        [(".Thread", "join"), (".Thread", "sleep"), (".CountDownLatch", "await"), ("", "awaitTermination")];
    thread == "main"
        && frames.any(|(class, method)| WAYS.iter().any(|way| method == way.1 && class.ends_with(way.0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_port_that_linux_gives_a_client_is_known() {
        let addresses = ["10.0.0.7:41234", "db:5432", "localhost:41235", "localhost:42000", "/var/log/a:b"];
        assert_eq!(addresses.map(is_an_outgoing_port), [true, false, false, true, false]);
    }
}

//! Tells a thread that waits in the middle of some work from one that has none.
//!
//! The import knows the idle waits of pools and frameworks. An application's own loops look like any other wait,
//! so here the shape of the stack, the length of the waits and the methods' names must decide.

use jetlag_profile::{Sample, State};

use super::blame::MethodCost;
use super::context::Context;
use super::stacks::{DEEP_STEPS, flag};

/// Splits `pollForWork` and `poll_for_work` alike.
fn words(method: &str) -> impl Iterator<Item = String> {
    let starts = method.match_indices(|each: char| !each.is_lowercase()).map(|(at, _)| at);
    let edges: Vec<usize> = [0].into_iter().chain(starts).chain([method.len()]).collect();
    (1..edges.len())
        .map(move |end| method[edges[end - 1]..edges[end]].trim_matches(['_', '$']).to_lowercase())
}

/// Where a thread or a task begins.
pub fn is_entry(method: &str) -> bool {
    ["main", "run", "call"].contains(&method) || method.contains('$')
}

pub fn only_sleeps(method: &str) -> bool {
    const WORDS: &str = "sleep pause nap snooze rest park delay quiet quietly safe safely silently uninterruptibly \
                         do try for a bit millis ms seconds nanos";
    words(method).all(|word| word.is_empty() || WORDS.split(' ').any(|known| known == word))
}

pub fn is_loop(method: &str) -> bool {
    const WORDS: &str = "loop forever idle idler poll poller heartbeat tick ticker pace housekeeping housekeeper \
                         background daemon watch watchdog monitor listen consume consumer shutdown alive worker \
                         serve traffic think";
    !is_entry(method) && words(method).any(|word| WORDS.split_whitespace().any(|known| known == word))
}

pub fn takes_next(class: &str, method: &str) -> bool {
    let is_queue = class.ends_with("Queue") || class.ends_with("Deque");
    (is_queue && (method.starts_with("take") || method.starts_with("poll")))
        || (class.contains("Datagram") && method == "receive")
        || ["readRequest", "parseRequestLine", "readRequestLine", "nextRequest", "readCommand"]
            .contains(&method)
}

/// Whether a socket's other end called us, so that a read waits for its next request.
fn is_a_client(context: &Context, row: &Sample, address: &str) -> bool {
    // Our agent looks whether the socket came from one of the JVM's listeners.
    if context.is_watched(row) { address.ends_with(" (client)") } else { is_an_outgoing_port(address) }
}

/// The JDK's events name only the other end. Linux gives outgoing connections the even ports of this range, and
/// listeners on port 0 the odd ones.
fn is_an_outgoing_port(address: &str) -> bool {
    let port = address.rsplit_once(':').and_then(|(_, port)| port.parse::<u16>().ok());
    port.is_some_and(|port| (32_768..61_000).contains(&port) && port % 2 == 0)
}

fn is_a_terminal_or_pipe(file: &str) -> bool {
    ["/dev/pts", "/dev/tty", "[pipe]"].iter().any(|prefix| file.starts_with(prefix))
}

/// For a row of a thread that waits for I/O, or for anything else but a lock.
pub fn may_hold_up_work(context: &Context, row: &Sample) -> bool {
    let (facts, subject) = (
        context.stacks.of(row.stack),
        &*context.profile.symbols.strings[context.profile.attributes_of(row).subject],
    );
    let is_deep = facts.steps >= DEEP_STEPS || facts.is_application && facts.has(flag::SERVES);
    if !(facts.is_application || is_deep) || facts.has(flag::JOINS | flag::COLLECTS | flag::PINNED) {
        return false;
    }
    let loops = facts.has(flag::LOOPS) && !is_deep;
    if context.profile.attributes_of(row).state == State::Io {
        let awaits_input = !is_deep && (is_a_client(context, row, subject) || is_a_terminal_or_pipe(subject));
        // With an address there is no need to go by a loop's name.
        return !(facts.has(flag::TAKES) || awaits_input || subject.is_empty() && loops);
    }
    // Deeper in, a queue or a condition is a pool of connections or the like. In a library, it is a future.
    let awaits_work =
        facts.has(flag::TAKES) || facts.has(flag::AWAITS_SIGNAL) && !facts.has(flag::IN_LIBRARY);
    let least_steps = if awaits_work && !facts.has(flag::SERVES) { 2 } else { 1 };
    facts.steps >= least_steps && !loops
}

/// For the rows that passed [`may_hold_up_work`], once they are summed.
pub fn holds_up_work(context: &Context, cost: &MethodCost) -> bool {
    let facts = context.stacks.of(cost.stack());
    let is_in_task = facts.has(flag::IN_TASK);
    match cost.state {
        // A thread that never wakes has parked for good, unless it is in the middle of a task or of a call.
        State::Io if cost.stands_still() => facts.steps >= 2 && cost.subject(context).is_some(),
        _ if cost.stands_still() => is_in_task && facts.steps >= 2,
        // A lone thread that sleeps right under its entry point is a timer.
        State::Sleeping => facts.steps >= 2 || is_in_task || cost.threads.len() >= 2,
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_by_whole_words() {
        assert_eq!(
            ["eventLoop", "poll_once", "lookup", "pollute", "ticket"].map(is_loop),
            [true, true, false, false, false]
        );
        assert_eq!(
            ["sleepQuietly", "pause", "sleepUntilStocked", "restock"].map(only_sleeps),
            [true, true, false, false]
        );
    }

    #[test]
    fn every_port_that_linux_gives_a_client_is_known() {
        let addresses = ["10.0.0.7:41234", "db:5432", "localhost:41235", "localhost:42000", "/var/log/a:b"];
        assert_eq!(addresses.map(is_an_outgoing_port), [true, false, false, true, false]);
    }
}

//! Views as text for a terminal. Whatever came from a recording passes through [`inert`] on its way.

mod deadlocks;
mod diff;
mod dump;
mod events;
mod explain;
mod fidelity;
mod flow;
mod gc;
mod jvms;
mod locks;
mod status;
mod summary;
mod table;
mod threads;
mod top;

use jetlag_analysis::format::{self, inert};
use jetlag_analysis::views::{Evidence, Scope, Unit};
use jetlag_profile::Timestamp;
use serde::Serialize;

pub use self::deadlocks::deadlocks;
pub use self::diff::diff;
pub use self::dump::dump;
pub use self::events::{event_types, events};
pub use self::explain::explain;
pub use self::fidelity::fidelity;
pub use self::flow::flow;
pub use self::gc::gc;
pub use self::jvms::jvms;
pub use self::locks::locks;
pub use self::status::{status, upload};
pub use self::summary::summary;
pub use self::threads::threads;
pub use self::top::top;

/// Writes a warning or an error to standard error.
pub fn complain(level: &str, message: &str) {
    let lines: Vec<String> = message.lines().map(|line| inert(line).into_owned()).collect();
    eprintln!("{level}: {}", lines.join("\n  "));
}

pub fn json(view: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string_pretty(view).map(format::inert_json)
}

/// Joins the parts that are not empty, with a blank line between them.
fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<String>>().join("\n\n")
}

fn notes(notes: &[String]) -> String {
    notes.iter().map(|note| format!("Note: {}", inert(note))).collect::<Vec<String>>().join("\n")
}

/// A word of a vocabulary, as JSON has it.
fn word(value: &impl Serialize) -> String {
    serde_json::to_value(value).unwrap_or_default().as_str().unwrap_or_default().to_owned()
}

/// Follows a name, in a view that may be of several Pods.
fn of_target(target: Option<&String>) -> String {
    target.map(|target| format!(" in {}", inert(target))).unwrap_or_default()
}

fn evidence(evidence: &Evidence) -> String {
    let status = word(&evidence.status);
    format!(
        "Nothing to show ({status}). {}\nNext: {}",
        inert(&evidence.explanation),
        inert(&evidence.next_check)
    )
}

fn range(from: Timestamp, to: Timestamp) -> String {
    format!("{} from {from:.3}", format::duration(to.since(from).0))
}

fn scope(scope: &Scope) -> String {
    let weight = |amount: u64| format::weight(amount, scope.unit);
    let period =
        scope.period_ns.map(|period| format!(", every {}", format::duration(period))).unwrap_or_default();
    let total = if matches!(scope.unit, Unit::Events | Unit::Samples) {
        String::new()
    } else {
        format!("{} in ", weight(scope.total))
    };
    let mut text = format!(
        "{}: {total}{} on {}, over {}\nSource: {}{period}",
        scope.kind.info().heading,
        format::counted(scope.samples, if scope.unit == Unit::Events { "event" } else { "sample" }),
        format::counted(scope.threads, "thread"),
        range(scope.from, scope.to),
        scope.source.as_deref().unwrap_or("none"),
    );
    for warning in scope.held.iter().chain(&scope.gaps) {
        text += &format!("\nWarning: {}", inert(warning));
    }
    if scope.hidden_idle > 0 {
        text += &format!("\nHidden: {} of idle time (--idle shows it)", weight(scope.hidden_idle));
    }
    if scope.hidden_jvm_threads > 0 {
        text += &format!(
            "\nHidden: {} in the JVM's own threads (--view expert shows it)",
            weight(scope.hidden_jvm_threads)
        );
    }
    text
}

fn omitted(shown: usize, count: u64, what: &str) -> String {
    if shown as u64 >= count {
        String::new()
    } else {
        format!("{shown} of {} {what}. --limit shows more.", format::count(count))
    }
}

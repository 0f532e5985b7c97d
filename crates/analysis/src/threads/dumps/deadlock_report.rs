//! The report that ends a HotSpot dump. Without `-l`, it alone says who owns a `java.util.concurrent` lock.
//!
//! It gives only names, which need not be unique, and it lists threads that merely queue behind a cycle.
//! So it is used for who holds what, and the cycles are found anew.

use hashbrown::{HashMap, HashSet};

use super::dump::{Lock, LockId, Thread};
use super::hotspot;

/// One thread's paragraph. Each waits for the next, and the last for an earlier one.
struct Entry<'a, 'report> {
    name: &'report str,
    awaits: Lock<'a>,
    owner: &'report str,
}

/// Adds to `threads` the locks that the reports in `lines` say they hold.
pub fn apply<'a>(lines: &[&'a str], threads: &mut [Thread<'a>]) {
    if !lines.contains(&HEADING) {
        return;
    }
    let text = with_names_on_one_line(lines, threads);
    let report_lines: Vec<&str> = text.lines().collect();
    let locks: HashMap<&str, Lock<'a>> =
        lines.iter().filter_map(|line| Some((*line, awaited(line)?))).collect();
    let mut waiters: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, thread) in threads.iter().enumerate() {
        waiters.entry((one_line(&thread.name), thread.awaits.map(|lock| lock.id))).or_default().push(index);
    }

    for report in report_lines.split(|line| *line == HEADING) {
        let entries: Vec<Entry> = report.windows(3).filter_map(|lines| entry(lines, &locks)).collect();
        let stacks =
            report.split(|line| line.starts_with("Java stack information")).nth(1).unwrap_or_default();
        let stacks: Vec<_> = stacks.split(|line| line.starts_with('"')).skip(1).collect();
        let find_thread = |(position, entry): (usize, &Entry<'a, '_>)| {
            // A thread that asks for a monitor through JNI has no remark in its stack.
            let key = |awaits| (entry.name.to_owned(), awaits);
            let candidates = waiters.get(&key(Some(entry.awaits.id))).or_else(|| waiters.get(&key(None)))?;
            let frames = hotspot::parse_body(stacks.get(position).copied().unwrap_or_default()).frames;
            candidates.iter().find(|index| threads[**index].frames == frames).or(candidates.first()).copied()
        };
        let found: Vec<Option<usize>> = entries.iter().enumerate().map(find_thread).collect();
        let mut settled = HashSet::new();
        for (position, entry) in entries.iter().enumerate() {
            if let Some(waiter) = found[position] {
                threads[waiter].awaits.get_or_insert(entry.awaits);
            }
            let owner = if position + 1 < entries.len() {
                Some(position + 1)
            } else {
                entries.iter().position(|earlier| earlier.name == entry.owner)
            };
            if let Some(owner) = owner.and_then(|owner| found[owner])
                && settled.insert(entry.awaits.id)
            {
                threads[owner].holds.push(entry.awaits.id);
            }
        }
    }
}

const HEADING: &str = "Found one Java-level deadlock:";

fn with_names_on_one_line(lines: &[&str], threads: &[Thread]) -> String {
    let waiting = threads.iter().filter(|thread| thread.awaits.is_some());
    let broken_names = waiting.map(|thread| &thread.name).filter(|name| name.contains('\n'));
    broken_names.fold(lines.join("\n"), |text, name| {
        text.replace(&format!("\"{name}\""), &format!("\"{}\"", one_line(name)))
    })
}

fn one_line(name: &str) -> String {
    name.replace('\n', "\\n")
}

fn entry<'a, 'report>(lines: &[&'report str], locks: &HashMap<&str, Lock<'a>>) -> Option<Entry<'a, 'report>> {
    let [name, awaits, owner] = lines else { return None };
    Some(Entry {
        name: name.strip_prefix('"')?.strip_suffix("\":")?,
        awaits: *locks.get(awaits)?,
        owner: owner.split_once("which is held by \"")?.1.strip_suffix('"')?,
    })
}

fn awaited(line: &str) -> Option<Lock<'_>> {
    let line = line.trim_end_matches([',', ')']);
    if let Some(monitor) = line.strip_prefix("  waiting to lock monitor ") {
        let (address, class) = monitor.split_once("(object ")?.1.split_once(", a ")?;
        return Some(Lock { id: LockId::Monitor(address), class });
    }
    let (address, class) = line.strip_prefix("  waiting for ownable synchronizer ")?.split_once(", (a ")?;
    Some(Lock { id: LockId::Synchronizer(address), class })
}

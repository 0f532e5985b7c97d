//! HotSpot's `Thread.print`, from JDK 8 to 25, with or without `-l`.
//!
//! Thread names are printed as they are, so they may hold quotes, line breaks and whole false threads.

use hashbrown::HashSet;
use jetlag_profile::Nanos;

use super::deadlock_report;
use super::dump::{Dump, Frame, Lock, LockId, Thread};

pub fn parse(text: &str) -> Dump<'_> {
    let lines: Vec<&str> = text.lines().collect();
    let listed = listed_threads(text);
    let is_listed = |header: &Header| listed.is_empty() || listed.contains(header.address);
    let is_java_header = |header: &Header| header.java_id.is_some() && is_listed(header);
    let mut dump = Dump::default();
    let mut next = 0;
    // The JVM's own threads come last. Before that, such a header is part of a name.
    let last_java_header =
        lines.iter().rposition(|line| Header::parse(line).is_some_and(|header| is_java_header(&header)));
    while let Some(line) = lines.get(next) {
        if line.starts_with("JNI global ref") {
            dump.is_complete = true;
            dump.covers_synchronizers = true;
            deadlock_report::apply(&lines[next..], &mut dump.threads);
            break;
        }
        if !line.starts_with('"') {
            next += 1;
            continue;
        }
        let Some((end, header)) = (next..lines.len()).find_map(|index| {
            let header = Header::parse(lines[index])?;
            let is_real = is_java_header(&header)
                || listed.contains(header.address)
                || (header.java_id.is_none() && Some(index) > last_java_header);
            is_real.then_some((index, header))
        }) else {
            break;
        };
        let name = [&lines[next..end], &[header.end_of_name]].concat().join("\n");
        let body = &lines[end + 1..];
        let body =
            &body[..body.iter().take_while(|line| line.is_empty() || line.starts_with([' ', '\t'])).count()];
        dump.threads.push(Thread {
            name: name.strip_prefix('"').unwrap_or(&name).to_owned(),
            java_id: header.java_id,
            cpu: header.cpu,
            ..parse_body(body)
        });
        next = end + 1 + body.len();
    }
    dump
}

/// From JDK 10 on, a dump opens with the addresses of its Java threads, which no name can foresee.
fn listed_threads(text: &str) -> HashSet<&str> {
    let preamble = text.split_once('"').map_or(text, |(preamble, _)| preamble);
    let list = preamble.split_once("elements={").and_then(|(_, rest)| rest.split_once('}'));
    list.into_iter().flat_map(|(list, _)| list.split(',')).map(str::trim).collect()
}

/// The line on which a name ends: `name" #12 daemon prio=5 cpu=1.50ms tid=0x7f… nid=0x4d2 runnable`.
struct Header<'a> {
    end_of_name: &'a str,
    java_id: Option<u64>,
    cpu: Option<Nanos>,
    address: &'a str,
}

impl<'a> Header<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        // JDK 8 cuts a long name short, and its closing quote with it.
        let quoted = line.rsplit_once('"').filter(|(_, fields)| fields.starts_with(' '));
        let (end_of_name, fields) = quoted.or_else(|| Some(line.split_at(line.rfind('#')?)))?;
        let field = |key: &str| fields.split(' ').find_map(|field| field.strip_prefix(key));
        // The decimal mark follows the JVM's locale.
        let millis =
            field("cpu=").and_then(|cpu| cpu.strip_suffix("ms")?.replace(',', ".").parse::<f64>().ok());
        Some(Self {
            end_of_name,
            java_id: field("#").and_then(|id| id.parse().ok()),
            cpu: millis.map(|millis| Nanos((millis * 1e6).round() as u64)),
            address: field("tid=").filter(|address| address.starts_with("0x"))?,
        })
    }
}

/// Reads the state, stack and locks under a header.
pub fn parse_body<'a>(lines: &[&'a str]) -> Thread<'a> {
    let mut thread = Thread::default();
    let mut carrier_frames = 0;
    let mut lists_synchronizers = false;
    for line in lines.iter().map(|line| line.trim()) {
        if let Some(frame) = line.strip_prefix("at ") {
            thread.frames.extend(Frame::parse(frame));
        } else if let Some(remark) = line.strip_prefix("- ") {
            if lists_synchronizers {
                thread.holds.extend(object(remark).map(|(address, _)| LockId::Synchronizer(address)));
            } else if let Some(frame) = thread.frames.last_mut() {
                frame.remarks.push(remark);
            }
        } else if let Some(state) = line.strip_prefix("java.lang.Thread.State: ") {
            thread.state = Some(state);
        } else if let Some(id) = line.strip_prefix("Carrying virtual thread #") {
            thread.state = thread.state.or(Some(line));
            thread.carries = id.parse().ok();
        } else if line.starts_with("Mounted virtual thread") {
            carrier_frames = thread.frames.len();
        } else if line == "Locked ownable synchronizers:" {
            lists_synchronizers = true;
        }
    }
    // A mounted thread is printed after the carrier's frames, which are its callers.
    thread.frames.rotate_left(carrier_frames);
    read_locks(&mut thread);
    thread
}

fn read_locks(thread: &mut Thread) {
    let remarks = || thread.frames.iter().flat_map(|frame| frame.remarks.iter().copied());
    let monitor =
        |remark| object(remark).map(|(address, class)| Lock { id: LockId::Monitor(address), class });
    let locked = || remarks().filter(|remark| remark.starts_with("locked ")).filter_map(monitor);
    // `Object.wait` gives up a monitor that the frames below still call locked.
    let mut released = None;
    let mut awaits = None;
    for remark in remarks() {
        if let Some(class) = remark.strip_prefix("waiting on the Class initialization monitor for ") {
            awaits = Some(Lock { id: LockId::Initialization(class), class });
        } else if remark.starts_with("waiting on ") || remark.starts_with("waiting to re-lock ") {
            // Compiled code may have lost the reference. It is then most likely the innermost monitor.
            released = monitor(remark).or_else(|| locked().next());
            awaits = released.filter(|_| thread.is_blocked() || remark.starts_with("waiting to"));
        } else if remark.starts_with("waiting to lock ") {
            awaits = monitor(remark);
            released = awaits;
        } else if remark.starts_with("parking to wait for ") {
            awaits = object(remark).map(|(address, class)| Lock { id: LockId::Synchronizer(address), class });
        } else {
            continue;
        }
        break;
    }
    let monitors = locked().map(|lock| lock.id).filter(|id| Some(*id) != released.map(|lock| lock.id));
    let initializers = thread.frames.iter().filter(|frame| frame.method == "<clinit>");
    thread.holds.extend(monitors.chain(initializers.map(|frame| LockId::Initialization(frame.class))));
    thread.awaits = awaits;
}

/// The address and class in `… <0x00000000f4000900> (a java.lang.Object)`.
fn object(remark: &str) -> Option<(&str, &str)> {
    let (address, class) = remark.split_once('<')?.1.split_once("> (a ")?;
    Some((address, class.strip_suffix(')')?))
}

//! What must hold for any input to our parsers: no panic, no overflow, and figures that add up.

mod attach;
mod batch;
mod events;
mod views;

use jetlag_analysis::request::Selection;
use jetlag_analysis::{Analyzer, deadlocks, thread_dumps};
use jetlag_instrument::{Class, MethodNumber};
use jetlag_profile::import::import_within;
use jetlag_profile::{Jvm, JvmId, Profile, ThreadDump, TimeRange, Timestamp};

/// Far under the fuzzer's memory cap, so that a bomb is refused and a leak is found.
const MOST_BYTES: u64 = 8 << 20;

/// True if the input was understood, which a seed must be.
pub type Check = fn(&[u8]) -> bool;

/// Each has a folder of its name in `seeds`, and in `finds` for the inputs that once failed.
pub const TARGETS: [(&str, Check); 5] =
    [("jfr", jfr), ("dump", dump), ("class", class), ("attach", attach::check), ("batch", batch::check)];

fn jfr(bytes: &[u8]) -> bool {
    let is_read = import_within("the input", bytes, MOST_BYTES).map(views::check).is_ok();
    if is_read {
        events::check(bytes);
    }
    _ = jetlag_profile::secrets::blank(&mut bytes.to_vec());
    is_read
}

fn dump(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    // Stuck threads are found across dumps, which a form feed parts here.
    let times = (1..).map(|number| Timestamp(number * 60_000_000_000));
    let dumps = text.split('\x0c').zip(times).map(|(text, time)| ThreadDump {
        jvm: JvmId::default(),
        time,
        text: text.to_owned(),
    });
    let dumps = Vec::from_iter(dumps);
    let recorded = vec![TimeRange { start: Timestamp(0), end: dumps[dumps.len() - 1].time }];
    let jvms = vec![Jvm { recorded, ..Jvm::default() }];
    let (analyzer, selection) =
        (Analyzer::new(Profile { jvms, dumps, ..Profile::default() }), Selection::default());
    thread_dumps(&analyzer, &selection, &Default::default()).expect("the request is valid");
    !deadlocks(&analyzer, &selection).expect("the request is valid").cycles.is_empty()
}

fn class(bytes: &[u8]) -> bool {
    let rewritten = Class::parse(bytes).and_then(|class| class.rewrite(|_| Some(MethodNumber(1))));
    rewritten.is_ok_and(|rewritten| {
        assert!(Class::parse(&rewritten.bytes).is_ok(), "what was rewritten is no class");
        !rewritten.traced.is_empty()
    })
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::{Path, PathBuf};

    use super::TARGETS;

    fn files(kind: &str, target: &str) -> Vec<PathBuf> {
        let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(kind).join(target).read_dir();
        entries.into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }

    #[test]
    fn each_target_has_seeds_that_it_understands_and_passes_what_once_failed() {
        for (target, check) in TARGETS {
            assert!(!files("seeds", target).is_empty() && !check(b"garbage"), "{target}");
            for seed in files("seeds", target) {
                assert!(check(&fs::read(&seed).unwrap()), "{seed:?}");
            }
            for find in files("finds", target) {
                println!("{find:?}");
                check(&fs::read(find).unwrap());
            }
        }
    }
}

//! Comparisons of made-up profiles, whose truth is known.

mod cases;
mod rates;

use jetlag_profile::{
    Frame, FrameType, Id, Jvm, JvmId, Method, Nanos, Origin, Profile, Sample, Samples, Series, Source,
    SourceType, StackId, StackInterner, Thread, TimeRange, Timestamp, Track,
};

use super::*;

const PERIOD: Nanos = Nanos(10_000_000);

/// Each row is a second, a position among the stacks, and a number of samples.
type Run = Vec<(u64, usize, u32)>;

/// A stack is `;`-joined methods of `acme.A` under `main`. One that ends in `≈` is inlined, and one with a dot is of
/// the JDK. Each run is recorded for a minute.
fn analyzer(stacks: &[&str], runs: &[Run]) -> Analyzer {
    let (mut profile, mut interner) = (Profile::default(), StackInterner::default());
    let symbols = &mut profile.symbols;
    let mut frame = |text: &str| {
        let frame_type = if text.ends_with('≈') { FrameType::Inlined } else { FrameType::Interpreted };
        let text = text.trim_end_matches('≈');
        let (class, name) = text.rsplit_once('.').unwrap_or(("acme.A", text));
        let method =
            Method { class: symbols.string(class), name: symbols.string(name), origin: Origin::Java };
        let method = symbols.methods.intern(method);
        symbols.frames.intern(Frame { method, line: 0, frame_type })
    };
    let stacks = Vec::from_iter(stacks.iter().map(|stack| {
        let path = ["main"].into_iter().chain(stack.split(';'));
        path.fold(StackId::ROOT, |parent, text| interner.child(parent, frame(text)))
    }));
    profile.stacks = interner.finish();
    let at = |second: u64| Timestamp(0).plus(Nanos::SECOND.times(second));
    let range = TimeRange { start: at(0), end: at(60) };
    for (index, rows) in runs.iter().enumerate() {
        let (jvm, name) = (JvmId::from_index(index), profile.symbols.string("main"));
        profile.jvms.push(Jvm { recorded: vec![range], ..Jvm::default() });
        let thread = profile.threads.intern(Thread { jvm, name, java_id: 1, os_id: 1, is_virtual: false });
        let rows = rows.iter().filter(|(.., count)| *count > 0).map(|&(second, stack, count)| Sample {
            time: at(second),
            thread,
            stack: stacks[stack],
            weight: PERIOD.0 * u64::from(count),
            count,
            ..Sample::default()
        });
        profile.series.push(Series {
            track: Track::Kind(Kind::Cpu),
            source: Source { jvm, saw_events: true, ..Source::silent(SourceType::AgentCpu, range) },
            samples: Samples::pack(&Vec::from_iter(rows)),
        });
    }
    Analyzer::new(profile)
}

fn compare(stacks: &[&str], sides: [&[Run]; 2], normalise: Normalisation, points: f64) -> Diff {
    let (analyzers, selection) = (sides.map(|runs| analyzer(stacks, runs)), &Selection::default());
    let [before, after] = analyzers.each_ref().map(|analyzer| Side { analyzer, selection });
    diff(before, after, &DiffOptions { normalise, fail_above: Some(points), ..DiffOptions::default() })
        .unwrap()
}

/// The methods that failed the gate, without their class.
fn blamed(view: &Diff) -> Vec<&str> {
    let regressions = view.gate.iter().flat_map(|gate| &gate.regressions);
    regressions.map(|each| each.name.trim_start_matches("acme.A.")).collect()
}

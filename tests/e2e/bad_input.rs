//! Damaged recordings, and files that are none.

use std::io::{self, Read};

use jetlag_analysis::{self as analysis, Analyzer};
use jetlag_jfr::{ChunkWriter, Clock, FieldDefinition};
use jetlag_profile::import::import;
use jetlag_profile::{Kind, Query};
use proptest::prelude::*;

use crate::support::Extra::{Class, Millis, Number, Text};
use crate::support::{Synthetic, analyzer_of, failure, jetlag, kind, property_config, stacks};

fn chunk(number: i64) -> Vec<u8> {
    let recording = Synthetic::new(number * 1_000, 1_000).jvm(7, "a.Main").setting(
        "jdk.ExecutionSample",
        "period",
        "10 ms",
    );
    recording.sample(number * 1_000, "main", &format!("a.Chunk.number{number}")).bytes()
}

fn with_word(mut chunk: Vec<u8>, offset: usize, word: i64) -> Vec<u8> {
    chunk[offset..offset + 8].copy_from_slice(&word.to_be_bytes());
    chunk
}

fn refusal(stream: impl Read) -> String {
    import(&Query::everything(), |feed| feed.read("in.jfr", stream))
        .expect_err("it was not refused")
        .to_string()
}

#[test]
fn the_chunks_around_damage_are_read_and_the_loss_is_named() {
    let whole = chunk(2);
    let metadata_offset = i64::from_be_bytes(*whole[24..].first_chunk().unwrap()) as usize;
    let mut garbled_metadata = whole.clone();
    garbled_metadata[metadata_offset + 8..].fill(0xff);
    let unfinished = with_word(with_word(with_word(whole.clone(), 8, 1 << 30), 16, 0), 24, 0);
    for (damaged, cause) in [
        (whole[..whole.len() / 2].to_vec(), "cut off"),
        (whole[..whole.len() - 1].to_vec(), "cut off"),
        (whole[..30].to_vec(), "were lost"),
        (with_word(whole.clone(), 8, 1 << 30), "cut off"),
        (with_word(whole.clone(), 8, i64::MAX), "more than the limit"),
        (with_word(whole.clone(), 8, -1), "header is damaged"),
        (with_word(whole.clone(), 56, 0), "header is damaged"),
        (with_word(whole.clone(), 16, 70), "constant pools are damaged"),
        (unfinished, "never finished"),
        (garbled_metadata, "metadata"),
        (b"not a chunk at all".to_vec(), "not part of any chunk"),
    ] {
        for parts in [
            [&damaged, &chunk(1), &chunk(3)],
            [&chunk(1), &damaged, &chunk(3)],
            [&chunk(1), &chunk(3), &damaged],
        ] {
            let analyzer = analyzer_of(&[&parts.map(Vec::as_slice).concat()]);
            assert_eq!(
                stacks(&analyzer, &kind(Kind::Cpu)),
                ["a.Chunk.number1 10ms", "a.Chunk.number3 10ms"],
                "{cause}"
            );
            let warnings = analysis::summary(&analyzer).warnings;
            assert!(
                warnings.len() == 1 && warnings[0].starts_with("test.jfr: ") && warnings[0].contains(cause),
                "{cause}: {warnings:?}"
            );
        }
    }
}

#[test]
fn an_event_of_size_zero_costs_the_rest_of_its_chunk_only() {
    let mut damaged = chunk(1);
    damaged[68] = 0;
    let analyzer = analyzer_of(&[&[damaged, chunk(2)].concat()]);
    assert_eq!(stacks(&analyzer, &kind(Kind::Cpu)), ["a.Chunk.number2 10ms"]);
    assert!(analysis::summary(&analyzer).warnings[0].contains("damaged size"));
}

#[test]
fn what_is_no_recording_is_named_for_what_it_is() {
    let folder = tempfile::tempdir().unwrap();
    for (content, cause) in [
        (&b""[..], "empty"),
        (b"JAVA PROFILE 1.0.2\0\0\0\0\x08", "heap dump"),
        ("Full thread dump: größer\n".as_bytes(), "text"),
        (b"\x7fELF\x02\x01\x01\0\0", "binary data"),
        (b"\xfd7zXZ\0\0", "xz"),
        (&[&b"FLR\0\0\0\0\x09"[..], &[0; 100]].concat(), "format 0.9"),
        (&[&b"FLR\0\0\x03\0\0"[..], &[0; 100]].concat(), "format 3.0"),
    ] {
        let file = folder.path().join("incident.jfr");
        std::fs::write(&file, content).unwrap();
        let message = failure(jetlag().arg("top").arg(&file));
        assert!(message.contains("incident.jfr") && message.contains(cause), "{cause}: {message}");
    }
    assert!(failure(jetlag().args(["top", "absent.jfr"])).contains("absent.jfr: it cannot be opened"));
}

#[test]
fn input_past_a_limit_is_refused() {
    assert!(refusal(io::repeat(0)).contains("binary data"));

    let claims_a_gigabyte = with_word(chunk(1), 8, 1 << 30);
    let bomb =
        zstd::stream::read::Encoder::new(claims_a_gigabyte.chain(io::repeat(0).take(400 << 20)), 1).unwrap();
    assert!(refusal(bomb).contains("expands to more than the limit"));

    let wrapped = (0..5).fold(chunk(1), |bytes, _| zstd::encode_all(&bytes[..], 1).unwrap());
    assert!(refusal(&wrapped[..]).contains("layers of compression"));

    let mut endless_type = ChunkWriter::new(Clock { start_nanos: 1, start_ticks: 0, ticks_per_second: 1 });
    endless_type.define_type("Nest", vec![FieldDefinition::inline("inner", "Nest")]);
    assert!(refusal(&endless_type.finish(1)[..]).contains("nests deeper than the limit"));

    let deep = Synthetic::sampled().sample(1, "main", &vec!["a.A.recurse"; 70_000].join(";")).bytes();
    assert!(refusal(&deep[..]).contains("deeper than the limit of 65536 frames"));
}

fn every_view(analyzer: &Analyzer) {
    serde_json::to_string(&analysis::summary(analyzer)).unwrap();
    for selection in Kind::ALL.map(kind) {
        let top = analysis::top(analyzer, &selection, &Default::default()).unwrap();
        let flame = analysis::flame(analyzer, &selection, &Default::default()).unwrap();
        assert_eq!(flame.blocks.self_weight.iter().sum::<u64>(), top.scope.total);
        analysis::subjects(analyzer, &selection, &Default::default()).unwrap();
        analysis::activity(analyzer, &selection, &Default::default()).unwrap();
    }
    let selection = kind(Kind::Alloc);
    analysis::allocation(analyzer, &selection, &Default::default()).unwrap();
    analysis::threads(analyzer, &selection, &Default::default()).unwrap();
    let pools = analysis::timeline_threads(analyzer, &selection, &Default::default()).unwrap().pools;
    let threads = pools.iter().flat_map(|pool| &pool.threads).map(|thread| &thread.key);
    let row = threads.chain(pools.iter().map(|pool| &pool.key)).cloned().collect();
    let viewport = analysis::request::ViewportOptions { row, columns: Some(50), ..Default::default() };
    serde_json::to_string(&analysis::timeline(analyzer, &selection, &viewport).unwrap()).unwrap();
    for estimate in [false, true] {
        use analysis::request::{FlowCallOptions, FlowOptions, FlowViewportOptions};
        let flow = analysis::flow(analyzer, &selection, &FlowOptions { estimate, ..Default::default() });
        serde_json::to_string(&flow.unwrap()).unwrap();
        let viewport = FlowViewportOptions { estimate, fold: true, ..Default::default() };
        analysis::flow_viewport(analyzer, &selection, &viewport).unwrap();
        analysis::flow_call(analyzer, &selection, &FlowCallOptions { estimate, call: 0 }).unwrap();
    }
    analysis::overview(analyzer, &selection, &Default::default()).unwrap();
    serde_json::to_string(&analysis::gc(analyzer, &selection, &Default::default()).unwrap()).unwrap();
}

proptest! {
    #![proptest_config(property_config(2_000))]

    #[test]
    fn no_damage_causes_a_panic_or_costs_another_chunk(
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>(), 1..10usize), 1..4),
    ) {
        let mut damaged = Synthetic::sampled()
            .sample(1, "main", "a.A.run;a.A.work:7;libc.so!read")
            .event("jdk.JavaMonitorEnter", 2, "main", "…a.A.work", &[Millis("duration", 30), Class("monitorClass", "a/A")])
            .event("jdk.FileRead", 3, "io-1", "a.A.work", &[Millis("duration", 30), Text("path", "/data")])
            .event("jdk.ObjectAllocationSample", 4, "main", "a.A.work", &[Class("objectClass", "[B"), Number("weight", 1 << 20)])
            .event("jdk.MethodTrace", 1, "main", "", &[Millis("duration", 30)])
            .event("jdk.MethodTrace", 2, "main", "", &[Millis("duration", 3)])
            .event("jdk.MethodTiming", 9, "main", "", &[Number("invocations", 4), Millis("average", 3)])
            .event("jdk.GarbageCollection", 5, "GC 0", "", &[Number("gcId", 1), Millis("sumOfPauses", 3)])
            .bytes();
        for (position, byte, length) in edits {
            let position = position.index(damaged.len());
            damaged[position..].iter_mut().take(length).for_each(|old| *old = byte);
        }
        let analyzer = analyzer_of(&[&[chunk(20), damaged, chunk(21)].concat()]);
        every_view(&analyzer);
        let lines = stacks(&analyzer, &kind(Kind::Cpu)).concat();
        prop_assert!(lines.contains("a.Chunk.number20") && lines.contains("a.Chunk.number21"));
    }
}

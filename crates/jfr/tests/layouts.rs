//! Chunks laid out as only some producers do it, and what we write reading back the same.

use jetlag_jfr::{Chunk, ChunkWriter, Clock, Datum, FieldDefinition, Key, RawFrame, StackTraces};
use proptest::prelude::*;

const CLOCK: Clock = Clock { start_nanos: 1_000, start_ticks: 50, ticks_per_second: 500_000_000 };

/// OpenJ9 pads sizes and links to nine bytes.
fn padded(value: u64) -> [u8; 9] {
    std::array::from_fn(|index| (value >> (7 * index)) as u8 | if index < 8 { 0x80 } else { 0 })
}

/// A checkpoint that defines key 0 of the pool `type_id` as `text`, and links `delta` bytes on.
fn checkpoint(delta: i64, type_id: u64, text: &str) -> Vec<u8> {
    let pool = [&[0, 1][..], &padded(type_id), &[1, 0, 3, text.len() as u8], text.as_bytes()].concat();
    let body = [&[1, 0, 0][..], &padded(delta as u64), &pool].concat();
    [&padded(body.len() as u64 + 9)[..], &body].concat()
}

#[test]
fn a_checkpoint_chain_may_run_either_way_and_the_earliest_key_wins() {
    let link = checkpoint(0, 0, "early").len() as i64;
    for (deltas, entry) in [([link, 0], 0), ([0, -link], link), ([link, -link], 0)] {
        let mut writer = ChunkWriter::new(CLOCK);
        writer.define_event("Note", vec![FieldDefinition::pooled("text", "java.lang.String")]);
        writer.event("Note", &[Datum::Reference(Key(0))]);
        let strings = writer.type_id("java.lang.String");
        let mut bytes = writer.finish(0);
        let first = bytes.len() as i64;
        bytes.extend(
            [checkpoint(deltas[0], strings, "early"), checkpoint(deltas[1], strings, "later")].concat(),
        );
        let size = bytes.len() as i64;
        bytes[8..24].copy_from_slice([size, first + entry].map(i64::to_be_bytes).as_flattened());

        let chunk = Chunk::parse(&bytes).unwrap();
        assert_eq!(chunk.events().next().unwrap().get("text").text().unwrap(), "early", "{deltas:?}");
    }
}

#[test]
fn empty_text_has_the_encoding_that_the_jdk_reads_right() {
    let mut writer = ChunkWriter::new(CLOCK);
    writer.define_event("Note", vec![FieldDefinition::array("texts", "java.lang.String")]);
    writer.event("Note", &[Datum::Array(["<", "", ">"].map(|text| Datum::Text(Some(text.into()))).into())]);
    assert!(writer.finish(0).windows(7).any(|bytes| bytes == [3, 1, b'<', 1, 3, 1, b'>']));
}

proptest! {
    #[test]
    fn fields_read_back(number in -i64::MAX..=i64::MAX, text: Option<String>, ticks in 0..1i64 << 50) {
        let mut writer = ChunkWriter::new(CLOCK);
        writer.define_event("Mixed", vec![
            FieldDefinition::array("skipped", "java.lang.String"),
            FieldDefinition::inline("text", "java.lang.String"),
            FieldDefinition::inline("number", "long"),
            FieldDefinition::timestamp("startTime", "TICKS"),
        ]);
        let string = Datum::Text(text.clone());
        writer.event("Mixed", &[Datum::Array(vec![string.clone(); 3]), string, Datum::Integer(number), Datum::Integer(ticks)]);
        let bytes = writer.finish(0);
        let chunk = Chunk::parse(&bytes).unwrap();
        let event = chunk.events().next().unwrap();
        prop_assert_eq!(event.get("text").text().map(String::from), text);
        prop_assert_eq!(event.get("number").integer(), Some(number));
        prop_assert_eq!(event.get("startTime").unix_nanos(), Some(900 + 2 * ticks));
    }

    #[test]
    fn frames_read_back_in_any_field_order(
        frames in prop::collection::vec((any::<u64>(), 0..64u32, -1..70_000i32, 0..4u64), 0..40),
        order in prop_oneof![Just(vec![0, 1, 2, 3]), Just(vec![0, 1, 2, 3, 4]).prop_shuffle()],
    ) {
        let frames = frames.into_iter().map(|(key, shift, line, kind)| RawFrame { method: Key(key >> shift), line, frame_type: Key(kind) });
        let frames: Vec<RawFrame> = frames.collect();
        let fields = [
            FieldDefinition::pooled("method", "Method"),
            FieldDefinition::inline("lineNumber", "int"),
            FieldDefinition::inline("bytecodeIndex", "int"),
            FieldDefinition::pooled("type", "FrameType"),
            FieldDefinition::inline("weight", "float"),
        ];
        let encoded = frames.iter().map(|frame| {
            let values = [Datum::Reference(frame.method), Datum::Integer(frame.line.into()), Datum::Integer(300), Datum::Reference(frame.frame_type), Datum::Float(-0.1)];
            Datum::Struct(order.iter().map(|position| values[*position].clone()).collect())
        });
        let mut writer = ChunkWriter::new(CLOCK);
        writer.define_type("Frame", order.iter().map(|position| fields[*position].clone()).collect());
        writer.define_type("Stack", vec![FieldDefinition::array("frames", "Frame"), FieldDefinition::inline("truncated", "boolean")]);
        writer.constant("Stack", Key(0), &[Datum::Array(encoded.collect()), Datum::Boolean(true)]);
        let stack_type = writer.type_id("Stack");
        let bytes = writer.finish(0);

        let chunk = Chunk::parse(&bytes).unwrap();
        let traces = StackTraces::new(&chunk, chunk.metadata().find(stack_type).unwrap()).unwrap();
        let trace = traces.get(Key(0)).unwrap().unwrap();
        prop_assert!(trace.is_truncated);
        let mut stepped = traces.frames(&trace);
        let fingerprints: Vec<_> = std::iter::from_fn(|| stepped.next_fingerprint::<false>()).collect();
        prop_assert_eq!(fingerprints.len(), frames.len());
        for (pair, prints) in frames.windows(2).zip(fingerprints.windows(2)) {
            prop_assert!(pair[0] == pair[1] || prints[0] != prints[1]);
        }
        prop_assert_eq!(traces.frames(&trace).collect::<Vec<RawFrame>>(), frames);
    }
}

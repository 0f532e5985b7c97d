//! Chunks that are damaged, repeated, out of order or past a limit.

use std::collections::BTreeSet;
use std::io::{self, Read};

use jetlag_analysis::summary;
use jetlag_jfr::{ChunkWriter, Clock, FieldDefinition};
use jetlag_profile::Query;
use jetlag_profile::import::import;
use proptest::prelude::*;

use crate::support::*;

fn empty_chunk(second: i64) -> Synthetic {
    Synthetic::new(second * 1_000, 1_000).jvm(7, "a.Main").setting("jdk.ExecutionSample", "period", "10 ms")
}

fn chunk(number: i64) -> Vec<u8> {
    empty_chunk(number).draw(format!("{number}000 main sample a.Chunk.number{number}")).bytes()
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
                stacks(&analyzer, "kind=cpu"),
                ["a.Chunk.number1 10ms", "a.Chunk.number3 10ms"],
                "{cause}"
            );
            let warnings = summary(&analyzer).warnings;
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
    assert_eq!(stacks(&analyzer, "kind=cpu"), ["a.Chunk.number2 10ms"]);
    assert!(summary(&analyzer).warnings[0].contains("damaged size"));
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

proptest! {
    #![proptest_config(property_config(48))]

    #[test]
    fn chunks_merge_alike_in_any_order_and_however_often_they_come(
        written in prop::collection::vec((0..4_000i64, "main|pool-[12]", "(T\\.[a-d];){0,5}T\\.[a-d]"), 1..80),
        order in Just(vec![0, 0, 1, 2, 2, 2, 3]).prop_shuffle(),
    ) {
        let files = Vec::from_iter(order.into_iter().map(|second: i64| {
            let own = written.iter().filter(|(millis, ..)| millis / 1_000 == second);
            empty_chunk(second).draw_each(own, |(millis, thread, stack)| format!("{millis} {thread} sample {stack}")).bytes()
        }));
        let count = |wanted: &str| written.iter().filter(|(.., stack)| stack == wanted).count();
        let expected = BTreeSet::from_iter(written.iter().map(|(.., stack)| format!("{stack} {}0ms", count(stack))));
        let analyzer = analyzer_of(&Vec::from_iter(files.iter().map(Vec::as_slice)));
        prop_assert_eq!(stacks(&analyzer, "kind=cpu"), Vec::from_iter(expected));
    }
}

//! Chunks as a killed JVM leaves them.

use super::*;

const FLUSH_BYTES: usize = 100_000;

fn header(size: usize, start_nanos: u64, is_live: bool) -> Vec<u8> {
    let body = HEADER_BYTES as u64;
    let numbers = [size as u64, body, body, start_nanos, 1, 1, 1_000].map(u64::to_be_bytes);
    [b"FLR\0\0\x02\0\x01", numbers.as_flattened(), &[u8::from(is_live), 0, 0, 0]].concat()
}

/// As JDK 14 and later write it, with `stated` of its flushes in its header.
fn chunk(start_nanos: u64, flushes: usize, stated: usize, is_live: bool) -> Vec<u8> {
    let mut bytes = header(stated * FLUSH_BYTES, start_nanos, is_live);
    for size in (1..=flushes).map(|flush| flush * FLUSH_BYTES) {
        bytes.resize(size - HEADER_BYTES, 7);
        bytes.extend(header(size, start_nanos, true));
    }
    bytes
}

struct Findings(Vec<String>);

impl ChunkSink for Findings {
    fn chunk(&mut self, offset: u64, header: &ChunkHeader, bytes: Vec<u8>) {
        assert_eq!([bytes.len(), ChunkHeader::parse(&bytes).unwrap().size], [header.size; 2]);
        self.0.push(format!("{offset}+{} chunk", header.size));
    }

    fn loss(&mut self, loss: Loss) {
        self.0.push(format!("{}+{} {:?}", loss.offset, loss.length, loss.cause));
    }
}

fn split(parts: &[&[u8]]) -> Vec<String> {
    let mut findings = Findings(Vec::new());
    assert!(Splitter::new(&mut parts.concat().as_slice()).run(&mut findings).unwrap());
    findings.0
}

#[test]
fn what_was_written_after_the_last_flush_costs_only_itself() {
    let (open, next) = (chunk(1, 3, 3, true), chunk(2, 1, 1, false));
    assert_eq!(split(&[&open, &[7; 500]]), ["0+300000 chunk", "300000+500 Unfinished"]);
    assert_eq!(
        split(&[&open, &[7; 200_000], &next]),
        ["0+300000 chunk", "300000+200000 Unfinished", "500000+100000 chunk"]
    );
}

#[test]
fn a_flush_counts_even_if_the_header_was_not_updated() {
    let open = chunk(1, 3, 2, true);
    assert_eq!(split(&[&open]), ["0+300000 chunk"]);
    assert_eq!(split(&[&open[..299_990]]), ["0+200000 chunk", "200000+99990 Unfinished"]);
}

#[test]
fn an_open_chunk_that_is_shorter_than_stated_keeps_its_whole_flushes() {
    let (open, next) = (chunk(1, 3, 3, true), chunk(2, 1, 1, false));
    assert_eq!(split(&[&open[..200_000]]), ["0+200000 chunk", "200000+0 CutOff { expected: 300000 }"]);
    assert_eq!(
        split(&[&open[..250_000], &next]),
        ["0+200000 chunk", "200000+50000 CutOff { expected: 300000 }", "250000+100000 chunk"]
    );
    assert_eq!(split(&[&open[..50_000]]), ["0+50000 CutOff { expected: 300000 }"]);
}

#[test]
fn the_copies_of_a_finished_chunks_header_are_no_chunks() {
    let (finished, next) = (chunk(1, 3, 3, false), chunk(2, 1, 1, false));
    assert_eq!(split(&[&finished, b"\n"]), ["0+300000 chunk", "300000+1 Foreign"]);
    assert_eq!(
        split(&[&finished[..250_000], &next]),
        ["0+250000 CutOff { expected: 300000 }", "250000+100000 chunk"]
    );
}

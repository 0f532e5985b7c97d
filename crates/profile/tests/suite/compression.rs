//! The same recording, however it is compressed or archived.

use std::io::{Cursor, Write};

use jetlag_analysis::summary;
use zip::write::SimpleFileOptions;

use crate::support::*;

fn chunks() -> [Vec<u8>; 2] {
    [0, 1_000].map(|start| {
        let recording =
            Synthetic::new(start, 1_000).jvm(7, "a.Main").setting("jdk.ExecutionSample", "period", "10 ms");
        recording.sample(start, "main", "a.A.work").bytes()
    })
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn lz4(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn every_wrapping_gives_the_same_profile() {
    let ([first, second], plain) = (chunks(), chunks().concat());
    let mut files = vec![
        zip(&[("README", b"notes"), ("empty", b""), ("a", &first), ("b.gz", &gzip(&second))]),
        gzip(&zip(&[("a", &plain)])),
    ];
    for compress in [gzip, lz4, zstd] {
        files.extend([compress(&plain), [compress(&first), compress(&second)].concat()]);
    }
    for (position, file) in files.iter().enumerate() {
        let analyzer = analyzer_of(&[file]);
        assert_eq!(stacks(&analyzer, "kind=cpu"), ["a.A.work 20ms"], "file {position}");
        assert_eq!(summary(&analyzer).warnings, [""; 0], "file {position}");
    }
}

#[test]
fn a_cut_off_compressed_file_yields_its_whole_chunks() {
    let [first, second] = chunks();
    for compress in [gzip, lz4, zstd] {
        let file = [compress(&first), compress(&second)].concat();
        let analyzer = analyzer_of(&[&file[..file.len() - 100]]);
        assert_eq!(stacks(&analyzer, "kind=cpu"), ["a.A.work 10ms"]);
        assert!(summary(&analyzer).warnings.concat().contains("cut off"));
    }
    let archive = zip(&[("a", &first), ("b", &second)]);
    let analyzer = analyzer_of(&[&archive[..archive.len() - 300]]);
    assert_eq!(stacks(&analyzer, "kind=cpu"), ["a.A.work 10ms"]);
    assert!(summary(&analyzer).warnings.concat().contains("cut off"));
}

//! What one server leaves for the others.

use bytes::Bytes;
use clickhouse::Row;
use serde::{Deserialize, Serialize};

use super::nodes::Nodes;
use crate::backend::SharedFiles;
use crate::error::Result;

const SLICE_BYTES: usize = 4 << 20;

#[derive(Row, Deserialize, Serialize)]
struct Slice {
    shard: i64,
    sequence: u32,
    count: u32,
    body: Bytes,
}

impl SharedFiles for Nodes {
    fn put(&self, name: u64, bytes: Vec<u8>) -> Result<()> {
        let (count, bytes) = (bytes.len().div_ceil(SLICE_BYTES) as u32, Bytes::from(bytes));
        let slice =
            |(body, sequence)| Slice { shard: name as i64, sequence, count, body: bytes.slice_ref(body) };
        self.insert("shared_files_all", &Vec::from_iter(bytes.chunks(SLICE_BYTES).zip(0..).map(slice)))
    }

    fn get(&self, name: u64) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT ?fields FROM shared_files_all WHERE shard = {name:Int64} ORDER BY sequence LIMIT 1 BY sequence";
        let slices = self.rows::<Slice>(|node| node.query(sql).param("name", name as i64))?;
        let is_whole = slices.first().is_some_and(|first| first.count as usize == slices.len());
        Ok(is_whole.then(|| Vec::from_iter(slices.iter().map(|slice| &*slice.body)).concat()))
    }
}

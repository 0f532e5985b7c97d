//! Which pieces there are, and which rollups may stand for them.
//!
//! A rollup's *signature* is the sum of the random ids of the batches' pages that it was made from. It is read only
//! while the pages that a reader wants of its stretch have the same sum. So a late batch, a second attempt or the
//! retention puts it out of use at once, with no write and no lock.

use std::collections::BTreeMap;

use clickhouse::query::Query;
use hashbrown::{HashMap, HashSet};
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use serde::Deserialize;

use super::ClickHouseStore;
use super::fault::Fault;
use super::nodes::{Node, floor, numbers, set};
use crate::error::{Result, StoreError};
use crate::format::part::Part;
use crate::request::TargetId;
use crate::summing::SPANS;

/// A piece, as the ledger has it.
#[derive(Clone)]
pub struct Listed {
    pub target: TargetId,
    pub part: Part,
    pub level: usize,
    pub time: Timestamp,
    /// Of its page.
    pub id: u64,
    pub signature: u64,
    pub range: TimeRange,
    pub rows: u64,
    pub dictionaries: Vec<i64>,
}

#[derive(clickhouse::Row, Deserialize)]
struct Found {
    owner: i64,
    part: u8,
    level: u8,
    time: i64,
    id: u64,
    signature: u64,
    start: i64,
    end: i64,
    rows: u64,
    dictionaries: Vec<i64>,
}

impl TryFrom<Found> for Listed {
    type Error = StoreError;

    fn try_from(found: Found) -> Result<Self> {
        let Found { owner, part, level, time, id, signature, start, end, rows, dictionaries } = found;
        let part = Part::numbered(part).ok_or_else(|| StoreError::Damaged("a part is unknown".into()))?;
        let (target, range) = (TargetId(owner), TimeRange { start: Timestamp(start), end: Timestamp(end) });
        Ok(Self {
            target,
            part,
            level: level.into(),
            time: Timestamp(time),
            id,
            signature,
            range,
            rows,
            dictionaries,
        })
    }
}

/// The pieces that touch a range.
#[derive(Clone, Copy)]
pub struct Sought<'a> {
    pub targets: &'a [TargetId],
    pub parts: &'a [Part],
    pub range: TimeRange,
    /// Only those in these stretches of this length.
    pub stretches: Option<(Nanos, &'a [(TargetId, Timestamp)])>,
}

impl Sought<'_> {
    /// `select` ends before `FROM`, and `rest` may begin with `AND`.
    pub fn query(&self, store: &ClickHouseStore, node: &Node, select: &str, rest: &str) -> Query {
        let (mut times, mut in_stretches) =
            (TimeRange { start: store.horizon(), end: Timestamp::MAX }, String::new());
        if let Some((span, stretches)) = self.stretches {
            let all = stretches.iter().map(|(_, start)| TimeRange { start: *start, end: start.plus(span) });
            times = all.reduce(TimeRange::hull).unwrap_or_default().held_to(times);
            let stretch = floor("time", span);
            in_stretches = format!("AND (owner, {stretch}) IN {}", set(&["Int64", "Int64"]));
        }
        let sql = format!(
            "{select} FROM ledger_all WHERE kind = 'piece' AND owner IN {} AND part IN {{parts:Array(UInt8)}}
               AND time >= {{first:Int64}} AND time < {{last:Int64}} AND end >= {{start:Int64}} AND start <= {{end:Int64}}
               {in_stretches} {rest}",
            set(&["Int64"])
        );
        let query = (node.query(&sql).bind(numbers(self.targets.iter().map(|target| target.0))))
            .param("parts", Vec::from_iter(self.parts.iter().map(|part| part.number())))
            .param("first", times.start.0)
            .param("last", times.end.0)
            .param("start", self.range.start.0)
            .param("end", self.range.end.0);
        match self.stretches {
            Some((_, stretches)) => {
                query.bind(numbers(stretches.iter().flat_map(|(target, start)| [target.0, start.0])))
            }
            None => query,
        }
    }

    fn list(&self, store: &ClickHouseStore, select: &str, rest: &str) -> Result<Vec<Listed>> {
        if self.targets.is_empty() {
            return Ok(Vec::new());
        }
        let found = store.nodes.rows::<Found>(|node| self.query(store, node, select, rest))?;
        found.into_iter().map(Listed::try_from).collect()
    }
}

pub fn signature<'a>(pieces: impl IntoIterator<Item = &'a Listed>) -> u64 {
    pieces.into_iter().fold(0, |sum, piece| sum.wrapping_add(piece.signature))
}

type Stretch = (TargetId, Part, Timestamp);

fn stretch(piece: &Listed, level: usize) -> Stretch {
    (piece.target, piece.part, piece.time.floor(SPANS[level]))
}

pub struct Survey<'a> {
    sought: Sought<'a>,
    /// The batches' pieces of each ten minutes as one, in order.
    pub summaries: Vec<Listed>,
    /// By level, stretch and signature.
    rollups: HashMap<(usize, Stretch, u64), Listed>,
}

impl<'a> Survey<'a> {
    pub fn of(store: &ClickHouseStore, sought: Sought<'a>) -> Result<Self> {
        let select = format!(
            "SELECT owner, part, level, {} AS stretch, if(level = 0, 0, id) AS page,
               sum(if(level = 0, id, key)), min(start), max(end), sum(count), anyIf(dictionaries, level > 0)",
            floor("time", SPANS[1])
        );
        let all = sought.list(store, &select, "GROUP BY owner, part, level, stretch, page")?;
        let (mut summaries, rollups): (Vec<Listed>, Vec<Listed>) =
            all.into_iter().partition(|each| each.level == 0);
        summaries.sort_by_key(|each| (each.target, each.part.number(), each.time));
        let rollups =
            rollups.into_iter().map(|each| ((each.level, stretch(&each, each.level), each.signature), each));
        Ok(Self { sought, summaries, rollups: rollups.collect() })
    }

    /// The highest rollups of `parts` that are wanted, and single batches for the rest. They are in the order of their
    /// targets, parts and times. None if a batch came meanwhile, which they would have only in part.
    pub fn choose(
        &self,
        store: &ClickHouseStore,
        parts: &[Part],
        is_wanted: impl Fn(&Listed) -> bool,
    ) -> Result<Option<Vec<Listed>>> {
        let (mut chosen, mut covered) = (Vec::new(), HashMap::<Stretch, u64>::new());
        let mut open = Vec::from_iter(self.summaries.iter().filter(|each| parts.contains(&each.part)));
        for level in (1..SPANS.len()).rev() {
            let mut rest = Vec::new();
            for members in open.chunk_by(|one, next| stretch(one, level) == stretch(next, level)) {
                let name = (level, stretch(members[0], level), signature(members.iter().copied()));
                match self.rollups.get(&name).filter(|rollup| is_wanted(rollup)) {
                    None => rest.extend(members),
                    Some(rollup) => {
                        chosen.push(rollup.clone());
                        covered.extend(members.iter().map(|member| (stretch(member, 1), member.signature)));
                    }
                }
            }
            open = rest;
        }

        let stretches =
            Vec::from_iter(open.iter().map(|each| (each.target, each.time)).collect::<HashSet<_>>());
        let mut batches: HashMap<Stretch, Vec<Listed>> = HashMap::new();
        for piece in self.batches(store, parts, &stretches)? {
            batches.entry(stretch(&piece, 1)).or_default().push(piece);
        }
        for (stretch, pieces) in batches {
            match covered.get(&stretch) {
                None => chosen.extend(pieces),
                Some(known) if *known == signature(&pieces) => {}
                Some(_) => return Ok(None),
            }
        }
        chosen.sort_by_key(|each| (each.target, each.part.number(), each.time, each.id));
        Ok(Some(chosen))
    }

    /// Puts in place of some batches' outlines the part of the same batch that `finer` names.
    pub fn refine(
        &self,
        store: &ClickHouseStore,
        pieces: &mut [Listed],
        finer: impl Fn(&Listed) -> Option<Part>,
    ) -> Result<()> {
        let wanted = Vec::from_iter(pieces.iter_mut().filter_map(|piece| Some((finer(piece)?, piece))));
        let parts = Vec::from_iter(wanted.iter().map(|(part, _)| *part).collect::<HashSet<Part>>());
        let stretches = wanted.iter().map(|(_, piece)| (piece.target, piece.time.floor(SPANS[1])));
        let found = self.batches(store, &parts, &Vec::from_iter(stretches))?;
        // A batch's pages have ids that follow each other, and its rows come before their outline.
        let by_id: BTreeMap<(u8, u64), &Listed> =
            found.iter().map(|each| ((each.part.number(), each.id), each)).collect();
        for (part, piece) in wanted {
            let rows = by_id.range(..(part.number(), piece.id)).next_back().map(|(_, rows)| *rows);
            let is_its =
                |rows: &&Listed| (rows.target, rows.part, rows.time) == (piece.target, part, piece.time);
            *piece = rows.filter(is_its).ok_or(Fault::Incomplete)?.clone();
        }
        Ok(())
    }

    /// Of each batch's attempts, the one with the lowest ids. It signs for the others too.
    fn batches(
        &self,
        store: &ClickHouseStore,
        parts: &[Part],
        stretches: &[(TargetId, Timestamp)],
    ) -> Result<Vec<Listed>> {
        if stretches.is_empty() {
            return Ok(Vec::new());
        }
        let sought = Sought { parts, stretches: Some((SPANS[1], stretches)), ..self.sought };
        let select = "SELECT owner, part, level, time, id, key, start, end, count, dictionaries";
        let mut attempts = sought.list(store, select, "AND level = 0")?;
        attempts.sort_by_key(|piece| piece.id);
        let mut taken: BTreeMap<(TargetId, u8, u64), Listed> = BTreeMap::new();
        for piece in attempts {
            let (id, key) = (piece.id, piece.signature);
            let first = taken
                .entry((piece.target, piece.part.number(), key))
                .or_insert(Listed { signature: 0, ..piece });
            first.signature = first.signature.wrapping_add(id);
        }
        Ok(taken.into_values().collect())
    }
}

//! Claims, and the turns that keep two servers from making rival ones.
//!
//! A server first writes its turn, and then reads the others'. Of two that do so at once, at least one sees the other.
//! A turn ends with its batch's claims, when it is given up, or after its lease.

use hashbrown::HashSet;
use jetlag_profile::{Nanos, Timestamp};

use super::ClickHouseStore;
use super::ledger::{Kind, Line, Receipt};
use crate::error::Result;
use crate::once::{Claim, ClaimKey, Turn};

/// Both are lines of the kind of receipts, with these parts.
const CLAIM: u8 = 1;
const TURN: u8 = 2;

/// Longer than ClickHouse is waited for.
const LEASE: Nanos = Nanos::MINUTE.times(2);

/// `key` is that of its batch.
pub fn line(claim: &Claim, key: u64) -> Line {
    let text = claim.data.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let text = text.filter_map(|digit| char::from_digit(digit.into(), 16)).collect();
    let line = Line {
        owner: claim.key.0,
        part: CLAIM,
        time: claim.range.end.0,
        key,
        text,
        ..Line::of(Kind::Receipt)
    };
    line.during(claim.range)
}

pub fn announce(store: &ClickHouseStore, turn: &Turn, is_over: bool) -> Result<()> {
    let (key, seen) = (Receipt::of(&turn.origin, turn.digest).key(), Timestamp::now().0);
    let lines = turn.keys.iter().map(|(claim, party)| {
        let line =
            Line { owner: claim.0, part: TURN, time: turn.range.end.0, key, ..Line::of(Kind::Receipt) };
        let line = Line { id: turn.attempt, seen, count: is_over.into(), text: party.clone(), ..line };
        line.during(turn.range).placed(key as i64, turn.range.end)
    });
    store.nodes.insert("ledger_all", &Vec::from_iter(lines))
}

/// None if it is another server's turn.
pub fn find(store: &ClickHouseStore, turn: &Turn) -> Result<Option<Vec<Vec<u8>>>> {
    announce(store, turn, false)?;
    let sql = format!(
        "SELECT part, owner, key, if(part = {CLAIM}, unhex(text), text) FROM (
           SELECT part, owner, key, max(text) AS text, max(count) AS over, max(seen) AS began FROM ledger_all
           WHERE kind = 'receipt' AND owner IN {{keys:Array(Int64)}} AND part IN ({CLAIM}, {TURN}) AND level = 0
             AND time >= {{start:Int64}} AND start <= {{end:Int64}}
           GROUP BY part, owner, time, key, id
         ) WHERE part = {CLAIM} OR (over = 0 AND began > {{lapsed:Int64}})"
    );
    let found: Vec<(u8, i64, u64, bytes::Bytes)> = store.nodes.rows(|node| {
        (node.query(&sql).param("keys", Vec::from_iter(turn.keys.iter().map(|(key, _)| key.0))))
            .param("start", turn.range.start.0)
            .param("end", turn.range.end.0)
            .param("lapsed", Timestamp::now().minus(LEASE).0)
    })?;
    let (claims, turns): (Vec<_>, Vec<_>) = found.into_iter().partition(|(part, ..)| *part == CLAIM);
    let stored: HashSet<(i64, u64)> = claims.iter().map(|(_, owner, key, _)| (*owner, *key)).collect();
    let must_wait = turns.iter().any(|(_, owner, key, party)| {
        !stored.contains(&(*owner, *key))
            && turn.must_wait_for(ClaimKey(*owner), &String::from_utf8_lossy(party))
    });
    Ok((!must_wait).then(|| claims.into_iter().map(|(.., data)| data.into()).collect()))
}

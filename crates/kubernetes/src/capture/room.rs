//! Whether a JVM can bear a recording, and how large a one. This is decided before anything is copied in.

use jetlag_attach::cgroup;
use jetlag_attach::memory::Memory;
use jetlag_attach::{Engines, Error as Refusal, Plan, disk};

use super::backup::FolderCopy;
use super::parts::{Parts, ReadFile, with_files};
use super::site::Site;
use super::survey::Process;
use crate::error::Result;

pub struct Room {
    /// The size at which the recording must stop.
    pub budget: u64,
    pub memory: Option<Memory>,
    pub has_socket: bool,
    /// Where the recording will lie, as the JVM sees it: by the names that it uses, and by where those lead.
    pub folders: Vec<String>,
}

/// A line of `stat -f -c '%a %S %T'`.
pub struct Disk {
    pub free_bytes: u64,
    is_in_memory: bool,
}

impl Disk {
    pub fn parse(line: &str) -> Option<Self> {
        let [blocks, block_bytes, kind] = line.trim().splitn(3, ' ').collect::<Vec<&str>>()[..] else {
            return None;
        };
        let free_bytes = blocks.parse::<u64>().ok()?.saturating_mul(block_bytes.parse().ok()?);
        Some(Self { free_bytes, is_in_memory: kind == "tmpfs" })
    }
}

impl Room {
    pub async fn check(site: &Site, jvm: &Process, plan: &Plan) -> Result<Self> {
        // The `test -w` of some shells overlooks a read-only mount, so the test is a real write.
        const MEASURE: &str = r#"
            [ -S "$1" ] && part socket
            shift
            index=0
            for folder; do
              # The recorder makes the folders that it lacks. Attach does not make /tmp.
              while [ $index != 0 ] && [ ! -d "$folder" ] && [ -n "$folder" ]; do folder=${folder%/*}; done
              probe=$folder/.jetlag-$$
              (true >"$probe") 2>/dev/null && rm "$probe" && part "writable $index"
              part "disk $index"; stat -f -c '%a %S %T' "$folder/"
              part "real $index"; (cd "$folder/" && readlink /proc/self/cwd) 2>/dev/null
              index=$((index + 1))
            done
            true"#;
        let folders = ["/tmp".to_owned(), jvm.facts.repository_parent()];
        let paths = [&jvm.facts.socket_path(), &folders[0], &folders[1]].map(|path| jvm.path(path));
        let parts = Parts::of(&site.container, MEASURE, &paths.each_ref().map(String::as_str)).await?;
        let has_socket = parts.has("socket");

        let memory =
            with_files(&site.container, |path| jvm.path(path), |read| tightest_memory(jvm, read)).await?;
        let mut budget = plan.max_bytes;
        let mut written = Vec::new();
        for (index, folder) in folders.into_iter().enumerate() {
            written.extend([parts.text(&format!("real {index}")).trim_end().to_owned(), folder.clone()]);
            let disk = Disk::parse(&parts.text(&format!("disk {index}")));
            let disk = disk.ok_or_else(|| Refusal::Unwritable(folder.clone()))?;
            budget = disk::budget(&folder, disk.free_bytes, budget)?;
            if !parts.has(&format!("writable {index}")) {
                return Err(Refusal::Unwritable(folder).into());
            }
            budget = memory
                .filter(|_| disk.is_in_memory)
                .map_or(budget, |memory| memory.disk_budget().min(budget));
        }
        jvm.facts.check_attach(has_socket, true)?;
        let to_spare = memory.filter(|_| !plan.force);
        Engines::of(plan).fit(
            &jvm.facts,
            to_spare,
            plan.agent.and_then(|agent| agent.check(&jvm.facts, to_spare).err()),
        )?;
        if jvm.facts.has_used_recorder() {
            // It may have been sent elsewhere.
            written.push(FolderCopy::of_recorder(site, jvm).await?.folder);
        }
        written.retain(|folder| folder.starts_with('/'));
        Ok(Self { budget, memory, has_socket, folders: written })
    }
}

fn tightest_memory(jvm: &Process, read: ReadFile) -> Option<Memory> {
    let of = |folder: String| Memory::of(|name| String::from_utf8(read(&format!("{folder}/{name}"))?).ok());
    cgroup::memory_folders(&jvm.cgroup, &jvm.mountinfo)
        .into_iter()
        .filter_map(of)
        .min_by_key(|memory| memory.headroom())
}

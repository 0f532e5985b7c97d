//! Two real shards of ClickHouse, from `scripts/test-clickhouse`. The store's suite uses this file too.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};
use std::time::Duration;

use tempfile::TempDir;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/test-clickhouse");

pub struct Shards {
    processes: [Option<Child>; 2],
    base_port: u16,
    folder: TempDir,
}

impl Shards {
    pub fn start() -> Self {
        // Below the ports that the kernel hands out. No range is given twice, since its shards may be down for a while.
        static FIRST: LazyLock<usize> = LazyLock::new(|| fastrand::usize(..400));
        static TAKEN: AtomicUsize = AtomicUsize::new(0);
        let next = || 20_000 + 30 * ((*FIRST + TAKEN.fetch_add(1, Ordering::Relaxed)) % 400) as u16;
        let is_free =
            |base: &u16| (*base..base + 30).all(|port| TcpListener::bind(("127.0.0.1", port)).is_ok());
        let base_port = std::iter::repeat_with(next).find(is_free).unwrap();
        let mut this = Self { processes: [None, None], base_port, folder: tempfile::tempdir().unwrap() };
        this.revive();
        this
    }

    /// For tests that stop no shard. They last as long as any test uses them.
    pub fn shared() -> Arc<Self> {
        static SHARED: Mutex<Weak<Shards>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let shards = shared.upgrade().unwrap_or_else(|| Arc::new(Self::start()));
        *shared = Arc::downgrade(&shards);
        shards
    }

    pub fn new_database() -> String {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        format!("test-{}", COUNT.fetch_add(1, Ordering::Relaxed))
    }

    /// Shards are 0 and 1.
    pub fn port(&self, shard: usize) -> u16 {
        self.base_port + 1 + shard as u16
    }

    pub fn url(&self, shard: usize) -> String {
        format!("http://127.0.0.1:{}", self.port(shard))
    }

    pub fn folder(&self, shard: usize) -> PathBuf {
        self.folder.path().join(shard.to_string())
    }

    /// With SIGKILL.
    pub fn kill(&mut self, shard: usize) {
        if let Some(mut process) = self.processes[shard].take() {
            _ = process.kill();
            _ = process.wait();
        }
    }

    /// Starts those that are not running.
    pub fn revive(&mut self) {
        for shard in 0..2 {
            let mut command = Command::new(SCRIPT);
            command.arg((shard + 1).to_string()).arg(self.folder(shard)).arg(self.base_port.to_string());
            self.processes[shard]
                .get_or_insert_with(|| command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        }
        for shard in 0..2 {
            while TcpStream::connect(("127.0.0.1", self.port(shard))).is_err() {
                let end = self.processes[shard].as_mut().unwrap().try_wait().unwrap();
                assert!(end.is_none(), "ClickHouse did not start. Run {SCRIPT} to see why");
                std::thread::sleep(Duration::from_millis(20));
            }
        }
    }

    pub fn sql(&self, shard: usize, sql: &str) -> String {
        self.sql_with_data(shard, sql, &[])
    }

    pub fn sql_with_data(&self, shard: usize, sql: &str, data: &[u8]) -> String {
        let mut connection = TcpStream::connect(("127.0.0.1", self.port(shard))).unwrap();
        write!(connection, "POST / HTTP/1.0\r\nContent-Length: {}\r\n\r\n{sql}", sql.len() + data.len())
            .unwrap();
        connection.write_all(data).unwrap();
        let mut response = String::new();
        connection.read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        assert_eq!(head.split(' ').nth(1), Some("200"), "{sql}: {body}");
        body.trim_end().to_owned()
    }

    /// On each shard.
    pub fn count(&self, sql: &str) -> [u64; 2] {
        [0, 1].map(|shard| self.sql(shard, sql).parse().unwrap())
    }
}

impl Drop for Shards {
    fn drop(&mut self) {
        (0..2).for_each(|shard| self.kill(shard));
    }
}

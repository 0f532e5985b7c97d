//! What does not change while a JVM runs.

use std::fs;

use jetlag_walker::{Address, Exports, Memory};

use super::counters::Counters;
use crate::jvm::exports::VmStructs;
use crate::system::guarded::Guarded;

const MOST_TEXT_BYTES: u64 = 4096;

pub struct Facts {
    pub version: String,
    /// Without system properties.
    pub options: String,
    /// Without the program's arguments.
    pub main: String,
    pub started_millis: Option<u64>,
    pub os: Option<String>,
    pub hardware_threads: u64,
    /// Those that the JVM may use.
    pub processors: Option<u64>,
    pub gc_threads: Option<u64>,
    pub max_heap_bytes: Option<u64>,
}

impl Facts {
    pub(super) fn read(
        exports: &VmStructs,
        memory: Guarded,
        counters: &Counters,
        processors: Option<i32>,
    ) -> Self {
        let text_at = |place: Address| Some(memory.c_string(memory.pointer(place)?, MOST_TEXT_BYTES));
        let text = |variable: &str| text_at(Address(exports.field(variable)?));
        let options = || {
            let count = memory.read::<4>(Address(exports.field("Arguments::_num_jvm_args")?))?;
            let first = memory.pointer(Address(exports.field("Arguments::_jvm_args_array")?))?;
            let all = (0..count).filter_map(|index| text_at(first + 8 * index));
            Some(Vec::from_iter(all.filter(|option| !option.starts_with("-D"))).join(" "))
        };
        let command = text("Arguments::_java_command").unwrap_or_default();
        let mut words = command.split_whitespace();
        // `java App.java` runs the JDK's launcher, whose first argument is the program.
        let main = words.next().into_iter().flat_map(|first| {
            [Some(first), words.next().filter(|_| first.contains("com.sun.tools.javac.launcher."))]
                .into_iter()
                .flatten()
        });
        let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
        Self {
            version: text("Abstract_VM_Version::_s_internal_vm_info_string").unwrap_or_default(),
            options: options().unwrap_or_default(),
            main: Vec::from_iter(main).join(" "),
            started_millis: counters.number("sun.rt.vmInitDoneTime"),
            os: release.lines().find(|line| line.starts_with("PRETTY_NAME=")).map(str::to_owned),
            hardware_threads: super::machine::hardware_threads(),
            processors: processors.and_then(|count| count.try_into().ok()),
            gc_threads: exports.number::<4>("ParallelGCThreads", &memory),
            max_heap_bytes: exports.number::<8>("MaxHeapSize", &memory),
        }
    }
}

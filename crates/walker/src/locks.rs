//! What a thread waits for, and who holds that. All of it is to be read within [`Vm::while_unmoved`].

use crate::exports::Exports;
use crate::heap::{Class, Object};
use crate::memory::{Address, Memory};
use crate::thread::JavaThread;
use crate::walk::Vm;

/// A monitor's owner when that has the object on its lock stack, or a record of it on its own stack.
const ANONYMOUS: u64 = 1;
/// From JDK 24, the owner of a monitor that is being freed.
const DEFLATING: u64 = 2;
const LOCK_STACK_DEPTH: u64 = 8;

// The words of an `ObjectWaiter`, which HotSpot does not export.
const WAITER_THREAD: i64 = 3;
const WAITER_MONITOR: i64 = 4;

/// The offsets of Java fields, which HotSpot does not export.
#[derive(Clone, Copy, Debug)]
pub struct LockFields {
    /// `Thread.parkBlocker`
    pub blocker: u64,
    /// `Thread.tid`
    pub thread_id: u64,
    /// `AbstractOwnableSynchronizer`, and its `exclusiveOwnerThread`.
    pub ownable: Class,
    pub owner: u64,
}

/// A field that holds an object's address, or that of a slot which does.
#[derive(Clone, Copy, Debug)]
struct Root {
    offset: u64,
    is_handle: bool,
}

#[derive(Clone, Debug)]
pub struct LockLayout {
    fields: LockFields,
    /// `Thread.currentThread()`
    current_thread: Root,
    notifying_monitor: u64,
    stack_base: u64,
    stack_size: u64,
    /// The number of entries, as an offset from the thread, and the first of them.
    lock_stack: Option<(u64, u64)>,
    /// From JDK 24, a monitor names its owner by this id.
    owner_id: Option<u64>,
    monitor_object: Root,
    monitor_owner: u64,
    monitor_stack_record: Option<u64>,
    instance_size: u64,
}

impl LockLayout {
    pub fn new(exports: &impl Exports, fields: LockFields) -> Option<Self> {
        let field = |names: &str| exports.any_field(names);
        let thread = exports.field_type("JavaThread::_threadObj")?;
        let lock_stack = || {
            let stack = field("JavaThread::_lock_stack")?;
            Some((stack + field("LockStack::_top")?, stack + field("LockStack::_base[0]")?))
        };
        // Both became handles in JDK 16, and the monitor's is exported without its type.
        let root = |names: &str| Some(Root { offset: field(names)?, is_handle: thread == "OopHandle" });
        Some(Self {
            fields,
            current_thread: root("JavaThread::_vthread JavaThread::_threadObj")?,
            notifying_monitor: field(
                "JavaThread::_current_waiting_monitor Thread::_current_waiting_monitor",
            )?,
            stack_base: field("JavaThread::_stack_base")?,
            stack_size: field("JavaThread::_stack_size")?,
            lock_stack: lock_stack(),
            owner_id: field("JavaThread::_monitor_owner_id"),
            monitor_object: root("ObjectMonitor::_object")?,
            monitor_owner: field("ObjectMonitor::_owner")?,
            monitor_stack_record: field("ObjectMonitor::_stack_locker"),
            instance_size: field("Klass::_layout_helper")?,
        })
    }
}

/// Something that one thread at a time may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lock {
    Monitor(Address),
    Synchronizer(Object),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Awaited {
    /// Of the lock, the condition or the future.
    pub class: Option<Class>,
    pub lock: Option<Lock>,
}

/// How a lock names the thread that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Thread(Object),
    Id(u64),
    /// That of the JVM's record of the thread, or one on its stack.
    Address(Address),
    /// Whoever has this object on its lock stack.
    Locker(Address),
}

impl<M: Memory> Vm<'_, M> {
    fn slot(&self, structure: Address, root: Root) -> Option<Address> {
        if root.is_handle {
            self.memory.pointer(structure + root.offset)
        } else {
            Some(structure + root.offset)
        }
    }

    pub fn thread_id(&self, thread: Object) -> Option<u64> {
        self.memory.read::<8>(thread.0 + self.layout.locks.as_ref()?.fields.thread_id)
    }

    /// The virtual thread that it carries, or else its own `Thread`.
    pub fn current_thread(&self, thread: JavaThread) -> Option<Object> {
        self.object_in_slot(self.slot(thread.0, self.layout.locks.as_ref()?.current_thread)?)
    }

    /// The monitor that a thread is trying to enter. It is no object, so this holds whatever the collector does.
    pub fn pending_monitor(&self, thread: JavaThread) -> Option<Address> {
        self.memory
            .pointer(thread.0 + self.layout.thread.pending_monitor?)
            .filter(|monitor| !monitor.is_null())
    }

    fn monitor_class(&self, monitor: Address) -> Option<Class> {
        self.class_of(self.object_in_slot(self.slot(monitor, self.layout.locks.as_ref()?.monitor_object)?)?)
    }

    /// For a platform thread, or for the virtual thread that it carries.
    pub fn awaited(&self, thread: JavaThread) -> Option<Awaited> {
        if let Some(monitor) = self.pending_monitor(thread) {
            return Some(Awaited { class: self.monitor_class(monitor), lock: Some(Lock::Monitor(monitor)) });
        }
        match self.memory.pointer(thread.0 + self.layout.locks.as_ref()?.notifying_monitor)? {
            Address::NULL => self.parked_on(self.current_thread(thread)?),
            monitor => Some(Awaited { class: self.monitor_class(monitor), lock: None }),
        }
    }

    pub fn parked_on(&self, thread: Object) -> Option<Awaited> {
        let fields = self.layout.locks.as_ref()?.fields;
        let blocker = self.field(thread, fields.blocker)?;
        let class = self.class_of(blocker)?;
        let lock = self.extends(class, fields.ownable).then_some(Lock::Synchronizer(blocker));
        Some(Awaited { class: Some(class), lock })
    }

    /// The monitor for which a virtual thread has left its carrier, as it can from JDK 24.
    ///
    /// A hidden field leads to the JVM's record of the wait. That is known by its reference back to the thread.
    pub fn unmounted_on(&self, thread: Object) -> Option<Awaited> {
        let size =
            self.memory.read::<4>(self.class_of(thread)?.0 + self.layout.locks.as_ref()?.instance_size)?;
        let leads_back = |waiter: &Address| {
            let slot = self.memory.pointer(waiter.words(WAITER_THREAD));
            slot.and_then(|slot| self.object_in_slot(slot)) == Some(thread)
        };
        // Most other words are references and numbers, and a read that faults is slow.
        let is_allocated =
            |word: &Address| word.0 >> 40 != 0 && word.0 >> 47 == 0 && word.0.is_multiple_of(16);
        let words = (2..size.min(1024) as i64 / 8)
            .rev()
            .filter_map(|index| self.memory.pointer(thread.0.words(index)));
        let monitor =
            self.memory.pointer(words.filter(is_allocated).find(leads_back)?.words(WAITER_MONITOR))?;
        Some(Awaited { class: self.monitor_class(monitor), lock: Some(Lock::Monitor(monitor)) })
    }

    /// None while nobody holds it, and for a lock that many may share.
    pub fn owner(&self, lock: Lock) -> Option<Owner> {
        let layout = self.layout.locks.as_ref()?;
        let monitor = match lock {
            Lock::Synchronizer(object) => return self.field(object, layout.fields.owner).map(Owner::Thread),
            Lock::Monitor(monitor) => monitor,
        };
        let stack_record = layout.monitor_stack_record.and_then(|field| self.memory.pointer(monitor + field));
        match (self.memory.read::<8>(monitor + layout.monitor_owner)?, stack_record) {
            (0 | DEFLATING | u64::MAX, _) => None,
            (ANONYMOUS, Some(record)) if !record.is_null() => Some(Owner::Address(record)),
            (ANONYMOUS, _) => {
                let reference = self.memory.read::<8>(self.slot(monitor, layout.monitor_object)?)?;
                Some(Owner::Locker(self.layout.heap.as_ref()?.last_address(reference)))
            }
            (id, _) if layout.owner_id.is_some() => Some(Owner::Id(id)),
            (address, _) => Some(Owner::Address(Address(address))),
        }
    }

    /// Whether the owner is this platform thread, or the virtual thread that it carries.
    pub fn is_owner(&self, thread: JavaThread, owner: Owner) -> bool {
        let word = |offset: u64| self.memory.read::<8>(thread.0 + offset);
        let matches = || {
            let layout = self.layout.locks.as_ref()?;
            Some(match owner {
                Owner::Thread(object) => self.current_thread(thread)? == object,
                Owner::Id(id) => word(layout.owner_id?)? == id,
                Owner::Address(address) => {
                    address == thread.0
                        || Address(word(layout.stack_base)?).after(address) <= word(layout.stack_size)?
                }
                Owner::Locker(object) => {
                    let (top, base) = layout.lock_stack?;
                    let entries = (base..self.memory.read::<4>(thread.0 + top)?).step_by(8);
                    entries.take(LOCK_STACK_DEPTH as usize).any(|entry| word(entry) == Some(object.0))
                }
            })
        };
        matches() == Some(true)
    }

    /// The same for a virtual thread that has no carrier.
    ///
    /// Its lock stack is then the first words of its newest chunk, whose number is unknown. Those of an earlier wait
    /// may be there too, so a caller must make sure that no other thread matches an [`Owner::Locker`].
    pub fn is_unmounted_owner(&self, thread: Object, owner: Owner) -> bool {
        let matches = || match owner {
            Owner::Thread(object) => Some(thread == object),
            Owner::Id(id) => Some(self.thread_id(thread)? == id),
            Owner::Address(_) => None,
            Owner::Locker(object) => {
                let (heap, room) = (self.layout.heap.as_ref()?, self.unused_chunk_words(thread)?);
                // A collection compresses them in place.
                let is_it = |entry: Address| {
                    self.memory.pointer(entry) == Some(object)
                        || heap.last_address_in(self.memory, entry) == Some(object)
                };
                let entries = (room.start.0..room.end.0).step_by(8).map(Address);
                Some(entries.take(LOCK_STACK_DEPTH as usize).any(is_it))
            }
        };
        matches() == Some(true)
    }

    /// Whether a thread holds `lock` at this moment.
    pub fn holds(&self, thread: JavaThread, lock: Lock) -> bool {
        self.owner(lock).is_some_and(|owner| self.is_owner(thread, owner))
    }

    /// Whether a thread that has called the JVM has done so for an object's memory.
    pub fn is_allocating(&self, thread: JavaThread) -> bool {
        let is_allocating = || {
            let waits = self.memory.pointer(thread.0 + self.layout.locks.as_ref()?.notifying_monitor)?;
            // Before an object can be made, its class may have to wait for another thread to initialise it.
            Some(waits.is_null() && self.calls_allocator(self.anchor(thread)?)?)
        };
        is_allocating() == Some(true)
    }
}

//! Numbers for traced methods. They outlive a session, as a frame of rewritten code may.

use std::sync::{Arc, LazyLock, Mutex};

use hashbrown::HashMap;
use jetlag_instrument::MethodNumber;

use crate::lock;

/// The class and the method, as the class file has them. Overloads are one method.
type Name = Arc<[Box<[u8]>; 2]>;

#[derive(Default)]
struct Methods {
    numbers: HashMap<Name, MethodNumber>,
    names: Vec<Name>,
}

static METHODS: LazyLock<Mutex<Methods>> = LazyLock::new(Mutex::default);

pub fn number_of(class: &[u8], method: &[u8]) -> MethodNumber {
    let Methods { numbers, names } = &mut *lock(&METHODS);
    *numbers.entry(Arc::new([class.into(), method.into()])).or_insert_with_key(|name| {
        names.push(name.clone());
        MethodNumber((names.len() as u32 - 1) << 1 | u32::from(method == b"<init>"))
    })
}

pub fn name_of(number: MethodNumber) -> Option<Name> {
    lock(&METHODS).names.get(number.0 as usize >> 1).cloned()
}

pub fn is_constructor(number: MethodNumber) -> bool {
    number.0 & 1 == 1
}

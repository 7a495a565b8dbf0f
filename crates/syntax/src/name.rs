//! Interned identifiers.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use bumpalo::Bump;
use hashbrown::HashTable;
use rustc_hash::FxHasher;

const SHARDS: usize = 8;

/// An interned text. Names from one [`Interner`] are equal exactly when their texts are.
#[derive(Clone, Copy)]
pub struct Name(&'static &'static str);

impl Name {
    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0
    }
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Name) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Name {}

impl Hash for Name {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.0)
    }
}

/// Makes [`Name`]s, from any thread. Their texts last for the whole run.
#[derive(Default)]
pub struct Interner {
    shards: [Mutex<Shard>; SHARDS],
}

struct Shard {
    names: HashTable<Name>,
    arena: &'static mut Bump,
}

impl Default for Shard {
    fn default() -> Shard {
        Shard { names: HashTable::new(), arena: Box::leak(Box::default()) }
    }
}

impl Interner {
    pub fn new() -> Interner {
        Interner::default()
    }

    pub fn intern(&self, text: &str) -> Name {
        self.intern_hashed(text, hash_text(text))
    }

    pub(crate) fn intern_hashed(&self, text: &str, hash: u64) -> Name {
        // The table uses the lowest and the highest bits.
        let shard = &self.shards[(hash >> 32) as usize % SHARDS];
        let mut shard = shard.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&name) = shard.names.find(hash, |name| name.as_str() == text) {
            return name;
        }
        // SAFETY: the arena is leaked and never reset, so what it hands out stays valid. The reference to the arena
        // itself is used only here, under the lock.
        let arena: &'static Bump = unsafe { &*std::ptr::from_ref(shard.arena) };
        let name = Name(arena.alloc(&*arena.alloc_str(text)));
        shard.names.insert_unique(hash, name, |name| hash_text(name.as_str()));
        name
    }
}

#[inline]
pub(crate) fn hash_text(text: &str) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(text.as_bytes());
    hasher.finish()
}

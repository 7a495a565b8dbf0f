//! A conservative collector, so that an evaluation's memory follows what it keeps rather than what it has done.

use crate::machine::Machine;
use crate::memory::{Kind, Memory, Pointer, TAG_BYTE, pointer_to};

/// How much is allocated before the first collection, and between any two.
pub(crate) const LEAST_PRESSURE: usize = 4 << 20;

impl Machine<'_> {
    /// Called between instructions, when every pointer that matters is in the machine's memory or on its stack.
    #[inline]
    pub(crate) fn collect_if_needed(&mut self) {
        // A built-in that has called back may hold pointers of its own, and narrow pointers cannot be recognised.
        if self.state.memory.pressure > self.pressure_limit && self.entries == 1 && self.word == 8 {
            self.collect();
        }
    }

    #[cold]
    fn collect(&mut self) {
        let memory = &self.state.memory;
        let mut marker = Marker { memory, is_live: vec![false; memory.count()], pending: Vec::new() };
        marker.scan(self.state.stack.used_since(self.stack_mark));
        marker.mark(self.result);
        while let Some(pointer) = marker.pending.pop() {
            let holds_pointers = match memory.kind(pointer) {
                Some(Kind::Array(element)) => !element.is_arithmetic(),
                Some(Kind::Value(_) | Kind::Instance | Kind::Frame(_) | Kind::Assoc(_)) => true,
                _ => false,
            };
            if holds_pointers {
                marker.scan(memory.bytes(pointer, memory.size(pointer)).unwrap_or_default());
            }
        }
        let is_live = marker.is_live;
        self.pressure_limit = LEAST_PRESSURE.max(self.state.memory.sweep(self.heap_mark, |number| is_live[number]));
    }
}

struct Marker<'a> {
    memory: &'a Memory,
    is_live: Vec<bool>,
    pending: Vec<Pointer>,
}

impl Marker<'_> {
    fn scan(&mut self, bytes: &[u8]) {
        for last in memchr::memchr_iter(TAG_BYTE, bytes) {
            if let Some(word) = bytes[..=last].last_chunk() {
                self.mark(u64::from_le_bytes(*word));
            }
        }
    }

    fn mark(&mut self, pointer: Pointer) {
        if let Some(number) = self.memory.number(pointer)
            && !std::mem::replace(&mut self.is_live[number], true)
        {
            self.pending.push(pointer_to(number as u32));
        }
    }
}

//! Allocations, and the pointers that name them.

use martite_model::{Aggregate, Func, Type, Var};

use crate::assoc::AssocIndex;
use crate::bytecode::Capture;

/// A tagged allocation number above a 32-bit offset. Null and other plain integers name no allocation.
pub(crate) type Pointer = u64;

/// The top byte of a pointer, by which pointers are found among other data.
pub(crate) const TAG_BYTE: u8 = 0xD7;
const TAG: u32 = (TAG_BYTE as u32) << 24 | 1;
const MOST_ALLOCATIONS: usize = (1 << 24) - 2;
pub(crate) const LARGEST_ALLOCATION: u64 = (1 << 31) - 1;

/// What each allocation costs beyond its bytes.
const OVERHEAD: usize = size_of::<Window>() + size_of::<Allocation>();

#[derive(Default)]
pub(crate) enum Kind {
    #[default]
    Free,
    /// A slot of a call. The number is used for nothing else, so a pointer that outlives the call stays harmless.
    Stack,
    /// One value, of this type if it has one.
    Value(Option<Type>),
    /// Elements of this type, which may grow in place.
    Array(Type),
    Text(&'static [u8]),
    Instance,
    /// The captured variables of a call.
    Frame(&'static [(Var, Capture)]),
    Assoc(Box<AssocIndex>),
    /// It has no bytes until it is first read.
    Global(Var),
    Function(Func),
    /// What stands in an object for its vtable.
    Class(Aggregate),
    TypeInfo(Type),
}

/// The part of an allocation that each access reads.
#[derive(Clone, Copy)]
struct Window {
    data: *mut u8,
    readable: u32,
    writable: u32,
}

const CLOSED: Window = Window { data: std::ptr::dangling_mut(), readable: 0, writable: 0 };

#[derive(Default)]
pub(crate) struct Allocation {
    pub kind: Kind,
    /// Empty if the bytes belong to the stack or to a literal.
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Memory {
    windows: Vec<Window>,
    allocations: Vec<Allocation>,
    free: Vec<u32>,
    /// What the evaluations under way have allocated, outermost first.
    pub owned: Vec<u32>,
    stack_numbers: Vec<u32>,
    pub stack_slots: usize,
    /// Bytes allocated since the last collection.
    pub pressure: usize,
    /// The bytes of all allocations, and the most that they may come to.
    held: usize,
    pub limit: usize,
}

pub(crate) fn pointer_to(number: u32) -> Pointer {
    u64::from(number + TAG) << 32
}

#[inline(always)]
fn number_of(pointer: Pointer) -> usize {
    ((pointer >> 32) as u32).wrapping_sub(TAG) as usize
}

#[inline(always)]
pub(crate) fn offset_of(pointer: Pointer) -> u64 {
    pointer & 0xFFFF_FFFF
}

pub(crate) fn start_of(pointer: Pointer) -> Pointer {
    pointer - offset_of(pointer)
}

impl Memory {
    /// The host address of `size` bytes, which stays valid until the allocation grows or is freed.
    #[inline(always)]
    pub fn readable(&self, pointer: Pointer, size: u64) -> Option<*mut u8> {
        let window = self.windows.get(number_of(pointer))?;
        let fits = offset_of(pointer).saturating_add(size) <= window.readable.into();
        fits.then(|| window.data.wrapping_add(offset_of(pointer) as usize))
    }

    #[inline(always)]
    pub fn writable(&self, pointer: Pointer, size: u64) -> Option<*mut u8> {
        let window = self.windows.get(number_of(pointer))?;
        let fits = offset_of(pointer).saturating_add(size) <= window.writable.into();
        fits.then(|| window.data.wrapping_add(offset_of(pointer) as usize))
    }

    pub fn bytes(&self, pointer: Pointer, size: u64) -> Option<&[u8]> {
        if size == 0 {
            return Some(&[]);
        }
        // SAFETY: an open window is over live, initialised bytes, which only `&mut self` and running code change.
        self.readable(pointer, size).map(|data| unsafe { std::slice::from_raw_parts(data, size as usize) })
    }

    /// The allocation that a pointer is in or near.
    pub fn number(&self, pointer: Pointer) -> Option<usize> {
        Some(number_of(pointer.wrapping_add(1 << 31))).filter(|&number| number < self.windows.len())
    }

    pub fn count(&self) -> usize {
        self.windows.len()
    }

    pub fn kind(&self, pointer: Pointer) -> Option<&Kind> {
        self.number(pointer).map(|number| &self.allocations[number].kind)
    }

    pub fn kind_mut(&mut self, pointer: Pointer) -> Option<&mut Kind> {
        self.number(pointer).map(|number| &mut self.allocations[number].kind)
    }

    /// How many bytes of the whole allocation can be read.
    pub fn size(&self, pointer: Pointer) -> u64 {
        self.number(pointer).map_or(0, |number| self.windows[number].readable.into())
    }

    fn new_number(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.windows.push(CLOSED);
            self.allocations.push(Allocation::default());
            self.windows.len() as u32 - 1
        })
    }

    /// Zeroed bytes that the current evaluation owns. `None` if a limit is reached.
    pub fn allocate(&mut self, kind: Kind, size: u64) -> Option<Pointer> {
        if self.free.is_empty() && self.windows.len() >= MOST_ALLOCATIONS {
            return None;
        }
        let number = self.new_number();
        self.owned.push(number);
        self.pressure += OVERHEAD;
        self.allocations[number as usize].kind = kind;
        self.resize(pointer_to(number), size).then(|| pointer_to(number))
    }

    /// Something that lasts for the whole run, and cannot be changed.
    pub fn constant(&mut self, kind: Kind, bytes: &'static [u8]) -> Pointer {
        let number = self.new_number();
        self.allocations[number as usize].kind = kind;
        self.windows[number as usize] =
            Window { data: bytes.as_ptr().cast_mut(), readable: bytes.len() as u32, writable: 0 };
        pointer_to(number)
    }

    /// Gives the allocation bytes of its own, or more of them, and makes it writable. New bytes are zero.
    pub fn resize(&mut self, pointer: Pointer, size: u64) -> bool {
        let number = number_of(pointer);
        let bytes = &mut self.allocations[number].bytes;
        let growth = (size as usize).saturating_sub(bytes.len());
        if size > LARGEST_ALLOCATION || self.held + growth > self.limit || bytes.try_reserve(growth).is_err() {
            return false;
        }
        self.held = self.held - bytes.len() + size as usize;
        bytes.resize(size as usize, 0);
        self.pressure += growth;
        self.windows[number] = Window { data: bytes.as_mut_ptr(), readable: size as u32, writable: size as u32 };
        true
    }

    pub fn freeze(&mut self, pointer: Pointer) {
        self.windows[number_of(pointer)].writable = 0;
    }

    pub fn close(&mut self, pointer: Pointer) {
        self.windows[number_of(pointer)] = CLOSED;
    }

    /// Makes constants of what has been allocated since `owned` was `mark` long.
    pub fn keep_since(&mut self, mark: usize) {
        for number in self.owned.drain(mark..) {
            self.windows[number as usize].writable = 0;
        }
    }

    /// Frees what has been allocated since `mark`, but for what `is_live` accepts. Gives the bytes that remain.
    pub fn sweep(&mut self, mark: usize, is_live: impl Fn(usize) -> bool) -> usize {
        let (mut kept, mut live_bytes) = (mark, 0);
        for index in mark..self.owned.len() {
            let number = self.owned[index];
            if is_live(number as usize) {
                self.owned[kept] = number;
                kept += 1;
                live_bytes += OVERHEAD + self.allocations[number as usize].bytes.len();
            } else {
                self.held -= self.allocations[number as usize].bytes.len();
                (self.windows[number as usize], self.allocations[number as usize]) = (CLOSED, Allocation::default());
                self.free.push(number);
            }
        }
        self.owned.truncate(kept);
        self.pressure = 0;
        live_bytes
    }

    /// Names `size` bytes of the stack, until [`Self::close_slots`].
    #[inline]
    pub fn open_slot(&mut self, data: *mut u8, size: u32) -> Pointer {
        if self.stack_slots == self.stack_numbers.len() {
            let number = self.new_number();
            self.allocations[number as usize].kind = Kind::Stack;
            self.stack_numbers.push(number);
        }
        let number = self.stack_numbers[self.stack_slots];
        self.stack_slots += 1;
        self.windows[number as usize] = Window { data, readable: size, writable: size };
        pointer_to(number)
    }

    #[inline]
    pub fn close_slots(&mut self, remaining: usize) {
        for &number in &self.stack_numbers[remaining..self.stack_slots] {
            self.windows[number as usize] = CLOSED;
        }
        self.stack_slots = remaining;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accesses_stay_inside_their_allocation() {
        let mut memory = Memory { limit: 64, ..Memory::default() };
        let [first, second] = [8, 8].map(|size| memory.allocate(Kind::Value(None), size).unwrap());
        assert!(memory.writable(first + 4, 4).is_some());
        assert!(memory.readable(first + 5, 4).is_none());
        assert!(memory.readable(second - 1, 1).is_none());
        assert!(memory.readable(first + 1, u64::MAX).is_none());
        assert!(memory.readable(0, 1).is_none());
    }

    #[test]
    fn constants_outlive_their_evaluation_and_cannot_change() {
        let mut memory = Memory { limit: 64, ..Memory::default() };
        let freed = memory.allocate(Kind::Value(None), 4).unwrap();
        let kept = memory.allocate(Kind::Value(None), 4).unwrap();
        memory.keep_since(1);
        memory.sweep(0, |_| false);
        assert!(memory.readable(freed, 1).is_none());
        assert!(memory.readable(kept, 4).is_some() && memory.writable(kept, 1).is_none());
    }
}

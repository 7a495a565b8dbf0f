//! Associative arrays.
//!
//! One is laid out as `core.internal.newaa.Impl` is, so the runtime's own code can iterate over it, but its buckets are in
//! order of insertion. Keys are found through an index that only the machine sees.

use martite_model::{Type, TypeKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::access::Slice;
use crate::fault::{Outcome, fault};
use crate::machine::Machine;
use crate::memory::{Kind, Pointer};

/// Enough for an `Impl` on any target.
const HEADER_BYTES: u64 = 80;
const DELETED_BUCKET: u128 = 1;

pub(crate) struct AssocIndex {
    shape: Shape,
    /// From a key's hash to the numbers of buckets.
    buckets: FxHashMap<u64, SmallVec<[u32; 4]>>,
}

/// Of an entry, which holds a key and then a value.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub key: Type,
    pub value: Type,
    pub value_offset: u64,
    size: u64,
}

impl Machine<'_> {
    pub(crate) fn new_assoc(&mut self, ty: Type) -> Outcome<Pointer> {
        let TypeKind::Assoc { key, value } = ty.base_kind() else { unreachable!("the type is an associative array") };
        let value_offset =
            self.size_of(key)?.next_multiple_of(self.ask(|checker| checker.align_of(value))?.max(1).into());
        self.new_assoc_of(Shape { key, value, value_offset, size: 0 })
    }

    fn new_assoc_of(&mut self, shape: Shape) -> Outcome<Pointer> {
        let shape = Shape { size: shape.value_offset + self.size_of(shape.value)?, ..shape };
        self.allocate(Kind::Assoc(Box::new(AssocIndex { shape, buckets: FxHashMap::default() })), HEADER_BYTES)
    }

    /// The array in a variable, which gets one if it is null.
    pub(crate) fn assoc_at(&mut self, ty: Type, target: Pointer) -> Outcome<Pointer> {
        let mut array = self.load_pointer(target)?;
        if array == 0 {
            array = self.new_assoc(ty)?;
            self.store_pointer(target, array)?;
        }
        Ok(array)
    }

    fn index(&mut self, array: Pointer) -> Outcome<&mut AssocIndex> {
        match self.state.memory.kind_mut(array) {
            Some(Kind::Assoc(index)) => Ok(index),
            _ => fault("ctfe-bad-access", "use of a pointer as an associative array"),
        }
    }

    pub(crate) fn shape(&mut self, array: Pointer) -> Outcome<Shape> {
        self.index(array).map(|index| index.shape)
    }

    /// How many buckets are used, and how many of those are deleted.
    fn counts(&mut self, array: Pointer) -> Outcome<[u32; 2]> {
        self.read(array + 2 * self.word)
    }

    fn set_counts(&mut self, array: Pointer, counts: [u32; 2]) -> Outcome<()> {
        self.write(array + 2 * self.word, counts)
    }

    /// A bucket is a word whose top bit says that it is filled, then a pointer to the entry.
    fn bucket(&mut self, array: Pointer, number: u32) -> Outcome<Pointer> {
        Ok(self.load_slice(array)?.start + 2 * self.word * u64::from(number))
    }

    fn entry(&mut self, array: Pointer, number: u32) -> Outcome<Pointer> {
        self.bucket(array, number).and_then(|bucket| self.load_pointer(bucket + self.word))
    }

    pub(crate) fn assoc_length(&mut self, array: Pointer) -> Outcome<u64> {
        if array == 0 { Ok(0) } else { self.counts(array).map(|[used, deleted]| (used - deleted).into()) }
    }

    /// In order of insertion.
    pub(crate) fn entries(&mut self, array: Pointer) -> Outcome<Vec<Pointer>> {
        let used = if array == 0 { 0 } else { self.counts(array)?[0] };
        (0..used).map(|number| self.entry(array, number)).filter(|entry| !matches!(entry, Ok(0))).collect()
    }

    /// Gives the key's hash, and its bucket's number if it is there.
    fn search(&mut self, array: Pointer, key: Pointer) -> Outcome<(u64, Option<u32>)> {
        let ty = self.shape(array)?.key;
        let hash = self.hash_key(ty, key)?;
        for number in self.index(array)?.buckets.get(&hash).cloned().unwrap_or_default() {
            let entry = self.entry(array, number)?;
            if self.equal_values(ty, key, entry)? {
                return Ok((hash, Some(number)));
            }
        }
        Ok((hash, None))
    }

    pub(crate) fn assoc_find(&mut self, array: Pointer, key: Pointer) -> Outcome<Pointer> {
        if array == 0 {
            return Ok(0);
        }
        match self.search(array, key)?.1 {
            Some(number) => Ok(self.entry(array, number)? + self.shape(array)?.value_offset),
            None => Ok(0),
        }
    }

    /// Gives the value's address, and whether the key was there.
    pub(crate) fn assoc_slot(&mut self, array: Pointer, key: Pointer) -> Outcome<(Pointer, bool)> {
        let (shape, (hash, number)) = (self.shape(array)?, self.search(array, key)?);
        if let Some(number) = number {
            return Ok((self.entry(array, number)? + shape.value_offset, true));
        }
        let entry = self.allocate(Kind::Value(None), shape.size)?;
        self.copy_value(shape.key, entry, key)?;
        self.insert(array, hash, entry)?;
        Ok((entry + shape.value_offset, false))
    }

    fn insert(&mut self, array: Pointer, hash: u64, entry: Pointer) -> Outcome<()> {
        if matches!(self.counts(array)?, [used, deleted] if deleted > used / 2) {
            self.drop_deleted(array)?;
        }
        let [used, deleted] = self.counts(array)?;
        let bucket = self.extend(self.model.slice_of(self.model.string()), array, 1)?;
        self.store_slice(bucket, Slice { length: u64::MAX, start: entry })?;
        self.set_counts(array, [used + 1, deleted])?;
        self.index(array)?.buckets.entry(hash).or_default().push(used);
        Ok(())
    }

    fn drop_deleted(&mut self, array: Pointer) -> Outcome<()> {
        let hashes = std::mem::take(&mut self.index(array)?.buckets);
        let mut kept = Vec::new();
        for (hash, numbers) in hashes {
            for number in numbers {
                kept.push((number, hash, self.entry(array, number)?));
            }
        }
        kept.sort_unstable();
        self.assoc_clear(array)?;
        kept.into_iter().try_for_each(|(_, hash, entry)| self.insert(array, hash, entry))
    }

    pub(crate) fn assoc_remove(&mut self, array: Pointer, key: Pointer) -> Outcome<bool> {
        let (hash, Some(number)) = (if array == 0 { (0, None) } else { self.search(array, key)? }) else {
            return Ok(false);
        };
        let (bucket, [used, deleted]) = (self.bucket(array, number)?, self.counts(array)?);
        self.store_slice(bucket, DELETED_BUCKET.into())?;
        self.set_counts(array, [used, deleted + 1])?;
        self.index(array)?.buckets.entry(hash).or_default().retain(|other| *other != number);
        Ok(true)
    }

    pub(crate) fn assoc_clear(&mut self, array: Pointer) -> Outcome<()> {
        if array != 0 {
            self.bytes_mut(array, HEADER_BYTES)?.fill(0);
            self.index(array)?.buckets.clear();
        }
        Ok(())
    }

    fn assoc_put(&mut self, array: Pointer, key: Pointer, value: Pointer) -> Outcome<()> {
        let (ty, (slot, _)) = (self.shape(array)?.value, self.assoc_slot(array, key)?);
        self.copy_value(ty, slot, value)
    }

    pub(crate) fn assoc_literal(&mut self, ty: Type, keys: Slice, values: Slice) -> Outcome<Pointer> {
        let array = self.new_assoc(ty)?;
        let shape = self.shape(array)?;
        let (key_size, value_size) = (self.size_of(shape.key)?, self.size_of(shape.value)?);
        for index in 0..keys.length {
            self.assoc_put(array, keys.start + index * key_size, values.start + index * value_size)?;
        }
        Ok(array)
    }

    pub(crate) fn assoc_duplicate(&mut self, array: Pointer) -> Outcome<Pointer> {
        if self.assoc_length(array)? == 0 {
            return Ok(0);
        }
        let shape = self.shape(array)?;
        let copy = self.new_assoc_of(shape)?;
        for entry in self.entries(array)? {
            self.assoc_put(copy, entry, entry + shape.value_offset)?;
        }
        Ok(copy)
    }

    /// A new slice of one part of every entry.
    pub(crate) fn assoc_column(&mut self, array: Pointer, part: fn(Shape) -> (Type, u64)) -> Outcome<Slice> {
        let entries = self.entries(array)?;
        if entries.is_empty() {
            return Ok(Slice::default());
        }
        let (ty, offset) = part(self.shape(array)?);
        let (size, column) = (self.size_of(ty)?, self.new_array(self.model.slice_of(ty), entries.len() as u64, false)?);
        for (entry, index) in entries.into_iter().zip(0..) {
            self.copy_value(ty, column.start + index * size, entry + offset)?;
        }
        Ok(column)
    }

    pub(crate) fn assoc_equal(&mut self, left: Pointer, right: Pointer) -> Outcome<bool> {
        if left == right {
            return Ok(true);
        }
        if self.assoc_length(left)? != self.assoc_length(right)? {
            return Ok(false);
        }
        for entry in self.entries(left)? {
            let (shape, other) = (self.shape(left)?, self.assoc_find(right, entry)?);
            if other == 0 || !self.equal_values(shape.value, entry + shape.value_offset, other)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

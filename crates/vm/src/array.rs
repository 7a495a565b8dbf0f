//! Arrays on the heap. One grows in place whenever a slice that reaches its end is lengthened.

use martite_model::Type;

use crate::access::Slice;
use crate::fault::{Outcome, fault};
use crate::machine::{Machine, out_of_memory};
use crate::memory::{Kind, Pointer, offset_of, start_of};

pub(crate) fn element_of(array: Type) -> Type {
    array.element().expect("only arrays have elements")
}

impl Machine<'_> {
    pub(crate) fn new_array(&mut self, ty: Type, length: u64, is_initialized: bool) -> Outcome<Slice> {
        if length == 0 {
            return Ok(Slice::default());
        }
        let element = element_of(ty);
        let size = self.size_of(element)?.saturating_mul(length);
        let slice = Slice { length, start: self.allocate(Kind::Array(element), size)? };
        if is_initialized {
            self.initialize_new(slice, element)?;
        }
        Ok(slice)
    }

    /// Gives elements that are all zero their default value.
    fn initialize_new(&mut self, slice: Slice, element: Type) -> Outcome<()> {
        if element.is_void() || self.ask(|checker| checker.is_zero_initialized(element))? {
            return Ok(());
        }
        self.initialize(slice.start, element)?;
        let size = self.size_of(element)?;
        self.repeat_first(slice, size)
    }

    /// Copies the first element into all the others.
    pub(crate) fn repeat_first(&mut self, slice: Slice, size: u64) -> Outcome<()> {
        let (mut done, total) = (size, size * slice.length);
        while done < total {
            self.copy(slice.start + done, slice.start, done.min(total - done))?;
            done *= 2;
        }
        Ok(())
    }

    /// Adds zeroed elements to the slice at `target`, and gives the first.
    pub(crate) fn extend(&mut self, ty: Type, target: Pointer, count: u64) -> Outcome<Pointer> {
        let element = element_of(ty);
        let (old, size) = (self.load_slice(target)?, self.size_of(element)?);
        let (used, length) = (old.length.saturating_mul(size), old.length.saturating_add(count));
        if count == 0 {
            return Ok(old.start.wrapping_add(used));
        }
        let memory = &mut self.state.memory;
        let start = if matches!(memory.kind(old.start), Some(Kind::Array(_)))
            && used > 0
            && memory.writable(old.start, used).is_some()
            && offset_of(old.start) + used == memory.size(old.start)
        {
            if !memory.resize(start_of(old.start), length.saturating_mul(size).saturating_add(offset_of(old.start))) {
                return out_of_memory();
            }
            old.start
        } else {
            let start = self.allocate(Kind::Array(element), length.saturating_mul(size))?;
            self.copy(start, old.start, used)?;
            start
        };
        self.store_slice(target, Slice { length, start })?;
        Ok(start + used)
    }

    pub(crate) fn set_length(&mut self, ty: Type, target: Pointer, length: u64) -> Outcome<()> {
        let old = self.load_slice(target)?;
        if length <= old.length {
            return self.store_slice(target, Slice { length, ..old });
        }
        let start = self.extend(ty, target, length - old.length)?;
        self.initialize_new(Slice { length: length - old.length, start }, element_of(ty))
    }

    pub(crate) fn append_code_point(&mut self, ty: Type, target: Pointer, code_point: u32) -> Outcome<()> {
        let width = self.size_of(element_of(ty))?;
        let units = encode(code_point, width)?;
        let start = self.extend(ty, target, units.len() as u64)?;
        units
            .into_iter()
            .zip(0..)
            .try_for_each(|(unit, index)| self.store_integer(start + index * width, width, unit.into()))
    }
}

/// The code units of a character in the encoding whose units are `width` bytes.
pub(crate) fn encode(code_point: u32, width: u64) -> Outcome<smallvec::SmallVec<[u32; 4]>> {
    let Some(character) = char::from_u32(code_point) else {
        return fault("ctfe-utf", format!("U+{code_point:04X} is not a valid character"));
    };
    Ok(match width {
        1 => character.encode_utf8(&mut [0; 4]).bytes().map(u32::from).collect(),
        2 => character.encode_utf16(&mut [0; 2]).iter().copied().map(u32::from).collect(),
        _ => smallvec::smallvec![code_point],
    })
}

//! Checked reads and writes of the machine's memory.

use martite_ir::Form;
use martite_model::{Basic, Evaluator, Var};

use crate::bytecode::{Width, lane_size, pair, unpair};
use crate::fault::{Outcome, fault};
use crate::machine::{Machine, State, out_of_memory};
use crate::memory::{Kind, Pointer, offset_of, start_of};
use crate::number;

/// Smaller integers that are used as pointers come from null.
const NULL_REACH: u64 = 1 << 32;
const X87_BYTES: u64 = 10;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Slice {
    pub length: u64,
    pub start: Pointer,
}

impl From<u128> for Slice {
    fn from(value: u128) -> Slice {
        let (length, start) = unpair(value);
        Slice { length, start }
    }
}

impl From<Slice> for u128 {
    fn from(slice: Slice) -> u128 {
        pair(slice.length, slice.start)
    }
}

// SAFETY (each access below): `source` and `target` give the host address of that many live bytes, which nothing borrows.
impl Machine<'_> {
    #[inline(always)]
    pub(crate) fn source(&mut self, pointer: Pointer, size: u64) -> Outcome<*const u8> {
        match self.state.memory.readable(pointer, size) {
            Some(data) => Ok(data),
            None => self.unreadable(pointer, size),
        }
    }

    #[inline(always)]
    pub(crate) fn target(&mut self, pointer: Pointer, size: u64) -> Outcome<*mut u8> {
        match self.state.memory.writable(pointer, size) {
            Some(data) => Ok(data),
            None => self.unwritable(pointer, size),
        }
    }

    #[cold]
    fn unreadable(&mut self, pointer: Pointer, size: u64) -> Outcome<*const u8> {
        if size == 0 {
            return Ok(std::ptr::dangling());
        }
        if let Some(&Kind::Global(var)) = self.state.memory.kind(pointer)
            && self.state.memory.size(pointer) == 0
        {
            self.load_global(var)?;
        }
        self.state.memory.readable(pointer, size).map_or_else(|| self.bad_access(pointer), |data| Ok(data.cast_const()))
    }

    #[cold]
    fn unwritable(&mut self, pointer: Pointer, size: u64) -> Outcome<*mut u8> {
        match self.state.memory.kind(pointer) {
            _ if size == 0 => Ok(std::ptr::dangling_mut()),
            Some(Kind::Global(var)) => {
                fault("ctfe-global", format!("variable `{}` cannot be modified at compile time", var.name))
            }
            _ if self.state.memory.readable(pointer, size).is_some() => {
                fault("ctfe-read-only", "a literal or a constant cannot be modified at compile time")
            }
            _ => self.bad_access(pointer),
        }
    }

    pub(crate) fn bad_access<T>(&self, pointer: Pointer) -> Outcome<T> {
        let size = self.state.memory.size(pointer);
        let message = match self.state.memory.kind(pointer) {
            None if pointer < NULL_REACH => return fault("ctfe-null", "dereference of null"),
            None => "dereference of an integer that was cast to a pointer".to_owned(),
            Some(Kind::Stack | Kind::Free) if size == 0 => {
                "access to a local variable whose function has returned".to_owned()
            }
            Some(Kind::TypeInfo(_) | Kind::Class(_) | Kind::Function(_)) => {
                "run-time type information and code cannot be read at compile time".to_owned()
            }
            Some(_) => format!("access at byte {} is outside a block of {size} bytes", offset_of(pointer) as i32),
        };
        fault("ctfe-bad-access", message)
    }

    pub(crate) fn global_pointer(&mut self, var: Var) -> Pointer {
        let State { memory, cache, .. } = &mut self.state;
        *cache.get_or_insert_default().globals.entry(var).or_insert_with(|| memory.constant(Kind::Global(var), &[]))
    }

    fn load_global(&mut self, var: Var) -> Outcome<()> {
        let vm = self.vm;
        let value = self.ask(|checker| {
            let value = if checker.is_readable_at_compile_time(var) { checker.initial_value(var)? } else { None };
            // The initialiser of a local has not been evaluated.
            value.map(|value| if var.is_automatic() { vm.evaluate(checker, value) } else { Ok(value) }).transpose()
        })?;
        let Some(value) = value.filter(|_| !var.is_reference()) else {
            let (name, what) =
                if var.is_automatic() { ("ctfe-local", "variable") } else { ("ctfe-global", "static variable") };
            return fault(name, format!("{what} `{}` cannot be read at compile time", var.name));
        };
        let (pointer, size, mark) = (self.global_pointer(var), self.size_of(value.ty)?, self.state.memory.owned.len());
        if self.state.memory.size(pointer) > 0 {
            return Ok(());
        }
        if !self.state.memory.resize(start_of(pointer), size) {
            return out_of_memory();
        }
        self.import(pointer, value).inspect_err(|_| self.state.memory.close(pointer))?;
        self.state.memory.freeze(pointer);
        self.state.memory.keep_since(mark);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn read<T: Copy>(&mut self, pointer: Pointer) -> Outcome<T> {
        self.source(pointer, size_of::<T>() as u64).map(|data| unsafe { data.cast::<T>().read_unaligned() })
    }

    #[inline(always)]
    pub(crate) fn write<T: Copy>(&mut self, pointer: Pointer, value: T) -> Outcome<()> {
        self.target(pointer, size_of::<T>() as u64).map(|data| unsafe { data.cast::<T>().write_unaligned(value) })
    }

    pub(crate) fn bytes(&mut self, pointer: Pointer, size: u64) -> Outcome<&[u8]> {
        self.source(pointer, size).map(|data| unsafe { std::slice::from_raw_parts(data, size as usize) })
    }

    pub(crate) fn bytes_mut(&mut self, pointer: Pointer, size: u64) -> Outcome<&mut [u8]> {
        self.target(pointer, size).map(|data| unsafe { std::slice::from_raw_parts_mut(data, size as usize) })
    }

    pub(crate) fn write_bytes(&mut self, pointer: Pointer, bytes: &[u8]) -> Outcome<()> {
        self.bytes_mut(pointer, bytes.len() as u64).map(|target| target.copy_from_slice(bytes))
    }

    #[inline]
    pub(crate) fn copy(&mut self, to: Pointer, from: Pointer, size: u64) -> Outcome<()> {
        let source = self.source(from, size)?;
        self.target(to, size).map(|target| unsafe { target.copy_from(source, size as usize) })
    }

    pub(crate) fn equal_bytes(&mut self, left: Pointer, right: Pointer, size: u64) -> Outcome<bool> {
        self.source(left, size)?;
        self.source(right, size)?;
        Ok(self.state.memory.bytes(left, size) == self.state.memory.bytes(right, size))
    }

    pub(crate) fn text(&mut self, slice: Slice) -> Outcome<String> {
        Ok(String::from_utf8_lossy(self.bytes(slice.start, slice.length)?).into_owned())
    }

    pub(crate) fn load_integer(&mut self, pointer: Pointer, size: u64) -> Outcome<u128> {
        let mut value = [0; 16];
        value[..size as usize].copy_from_slice(self.bytes(pointer, size)?);
        Ok(u128::from_le_bytes(value))
    }

    pub(crate) fn store_integer(&mut self, pointer: Pointer, size: u64, value: u128) -> Outcome<()> {
        self.write_bytes(pointer, &value.to_le_bytes()[..size as usize])
    }

    pub(crate) fn load_pointer(&mut self, pointer: Pointer) -> Outcome<Pointer> {
        if self.word == 8 {
            return self.read(pointer);
        }
        let index = self.load_integer(pointer, self.word)? as usize;
        Ok(index.checked_sub(1).and_then(|index| self.cache().narrow_pointers.get(index).copied()).unwrap_or(0))
    }

    pub(crate) fn store_pointer(&mut self, pointer: Pointer, value: Pointer) -> Outcome<()> {
        if self.word == 8 {
            return self.write(pointer, value);
        }
        let cache = self.cache();
        let index = *cache.narrow_indices.entry(value).or_insert_with(|| {
            cache.narrow_pointers.push(value);
            if value == 0 { 0 } else { cache.narrow_pointers.len() as u64 }
        });
        self.store_integer(pointer, self.word, index.into())
    }

    pub(crate) fn load_slice(&mut self, pointer: Pointer) -> Outcome<Slice> {
        if self.word == 8 {
            return self.read::<u128>(pointer).map(Slice::from);
        }
        Ok(Slice {
            length: self.load_integer(pointer, self.word)? as u64,
            start: self.load_pointer(pointer + self.word)?,
        })
    }

    pub(crate) fn store_slice(&mut self, pointer: Pointer, slice: Slice) -> Outcome<()> {
        if self.word == 8 {
            return self.write::<u128>(pointer, slice.into());
        }
        self.store_integer(pointer, self.word, slice.length.into())?;
        self.store_pointer(pointer + self.word, slice.start)
    }

    /// A value of any form but a vector, as a register holds it.
    pub(crate) fn load(&mut self, pointer: Pointer, form: Form) -> Outcome<u128> {
        Ok(match form {
            Form::Number(Basic::Real) if self.sizes().real < X87_BYTES => {
                number::convert(self.load_integer(pointer, 8)?, Basic::Double, Basic::Real)
            }
            Form::Number(Basic::Real) => self.load_integer(pointer, X87_BYTES)?,
            Form::Number(basic) | Form::Vector(basic, _) => {
                Width::of(basic).wrap(self.load_integer(pointer, lane_size(basic).into())? as u64).into()
            }
            Form::Pointer | Form::Exception => self.load_pointer(pointer)?.into(),
            Form::Slice => self.load_slice(pointer)?.into(),
            Form::Delegate => pair(self.load_pointer(pointer)?, self.load_pointer(pointer + self.word)?),
        })
    }

    pub(crate) fn store(&mut self, pointer: Pointer, form: Form, value: u128) -> Outcome<()> {
        match form {
            Form::Number(Basic::Real) if self.sizes().real < X87_BYTES => {
                self.store_integer(pointer, 8, number::convert(value, Basic::Real, Basic::Double))
            }
            Form::Number(Basic::Real) => self.store_integer(pointer, self.sizes().real, value),
            Form::Number(basic) | Form::Vector(basic, _) => self.store_integer(pointer, lane_size(basic).into(), value),
            Form::Pointer | Form::Exception => self.store_pointer(pointer, value as u64),
            Form::Slice => self.store_slice(pointer, value.into()),
            Form::Delegate => {
                self.store_pointer(pointer, unpair(value).0)?;
                self.store_pointer(pointer + self.word, unpair(value).1)
            }
        }
    }
}

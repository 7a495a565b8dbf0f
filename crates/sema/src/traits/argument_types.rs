//! `is(T Types == __argTypes)`: the registers in which the System V x86-64 convention passes a value.

use crate::prelude::*;

/// What one of a value's two eightbytes holds. Where fields overlap, the later kind wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Nothing,
    Floating,
    Integer,
    Memory,
}

impl Sema {
    /// A type for each register; none if the value is passed in memory.
    pub(super) fn argument_types(&mut self, ty: Type) -> Checked<Vec<Type>> {
        if ty.is(Basic::Real) || ty.lanes().is_some() {
            return Ok(vec![self.m.unqualified(ty.base())]);
        }
        let (size, mut classes) = (self.size_of(ty)?, [Class::Nothing; 2]);
        if size > 16 {
            return Ok(Vec::new());
        }
        self.classify(ty, 0, &mut classes)?;
        if classes.contains(&Class::Memory) || classes[0] == Class::Nothing {
            return Ok(Vec::new());
        }
        let register = |(index, class): (u64, Class)| match (class, size - index * 8) {
            (Class::Integer, 1) => Basic::Byte,
            (Class::Integer, 2) => Basic::Short,
            (Class::Integer, 3 | 4) => Basic::Int,
            (Class::Integer, _) => Basic::Long,
            (_, ..=4) => Basic::Float,
            _ => Basic::Double,
        };
        Ok((0..size.div_ceil(8)).zip(classes).map(|eightbyte| self.m.basic(register(eightbyte))).collect())
    }

    fn classify(&mut self, ty: Type, offset: u64, classes: &mut [Class; 2]) -> Checked<()> {
        let size = self.size_of(ty)?;
        let class = match ty.base_kind() {
            TypeKind::Struct(aggregate) if self.is_plain_data(aggregate)? => {
                return self
                    .layout(aggregate)?
                    .fields
                    .iter()
                    .try_for_each(|field| self.classify(field.ty(), offset + field.offset.get(), classes));
            }
            TypeKind::Array(element, length) if size > 0 => {
                return (0..length)
                    .try_for_each(|index| self.classify(element, offset + index * (size / length), classes));
            }
            TypeKind::Struct(_) => Class::Memory,
            TypeKind::Basic(basic) if basic.component() == Basic::Real => Class::Memory,
            _ if !offset.is_multiple_of(self.align_of(ty)?.into()) => Class::Memory,
            _ if ty.is_floating() || ty.lanes().is_some() => Class::Floating,
            _ => Class::Integer,
        };
        for slot in &mut classes[(offset / 8) as usize..(offset + size).div_ceil(8) as usize] {
            *slot = class.max(*slot);
        }
        Ok(())
    }
}

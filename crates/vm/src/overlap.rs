//! Which members of a union to give in a result.
//!
//! Memory does not record which was written last. Any choice that reproduces the bytes, and that has pointers exactly where
//! the bytes do, stands for the same value, so the first such choice is taken.

use std::ops::Range;

use martite_model::{Basic, Type, TypeKind, Var, VarFlags};

use crate::access::Slice;
use crate::fault::Outcome;
use crate::machine::Machine;
use crate::memory::{Kind, Pointer};

impl Machine<'_> {
    /// For each field, whether it is part of the value.
    pub(crate) fn active_fields(&mut self, address: Pointer, fields: &[Var]) -> Outcome<Vec<bool>> {
        let mut extents = Vec::with_capacity(fields.len());
        let mut fits = Vec::with_capacity(fields.len());
        for field in fields {
            extents.push(field.offset.get()..field.offset.get() + self.size_of(field.ty())?);
            fits.push(!field.is(VarFlags::OVERLAPPED) || self.can_hold(address + field.offset.get(), field.ty())?);
        }
        let mut active: Vec<bool> = fields.iter().map(|field| !field.is(VarFlags::OVERLAPPED)).collect();
        for cluster in clusters(fields, &extents) {
            let mut best: Option<(usize, Vec<usize>)> = None;
            for first in 0..cluster.len() {
                let mut chosen: Vec<usize> = Vec::new();
                for &index in cluster[first..].iter().chain(&cluster[..first]).filter(|&&index| fits[index]) {
                    let is_beside = |&other: &usize| {
                        !overlaps(&extents[index], &extents[other])
                            || fields[index].bit_field.get().is_some() && fields[other].bit_field.get().is_some()
                    };
                    if chosen.iter().all(is_beside) {
                        chosen.push(index);
                    }
                }
                let kept = chosen
                    .iter()
                    .map(|&it| self.bytes_kept(address + extents[it].start, fields[it].ty()))
                    .sum::<Outcome<_>>()?;
                if best.as_ref().is_none_or(|(most, _)| kept > *most) {
                    best = Some((kept, chosen));
                }
            }
            best.into_iter().flat_map(|best| best.1).for_each(|index| active[index] = true);
        }
        Ok(active)
    }

    /// How many bytes that are not zero a value of this type accounts for.
    fn bytes_kept(&mut self, address: Pointer, ty: Type) -> Outcome<usize> {
        if let Some(aggregate) = ty.as_struct() {
            let fields = self.ask(|checker| checker.layout(aggregate))?.fields;
            if fields.iter().all(|field| !field.is(VarFlags::OVERLAPPED) && field.bit_field.get().is_none()) {
                return fields.iter().map(|field| self.bytes_kept(address + field.offset.get(), field.ty())).sum();
            }
        }
        let size = if ty.is(Basic::Real) { self.size_of(ty)?.min(10) } else { self.size_of(ty)? };
        Ok(self.bytes(address, size)?.iter().filter(|&&byte| byte != 0).count())
    }

    /// Whether the bytes are a valid value of this type.
    fn can_hold(&mut self, address: Pointer, ty: Type) -> Outcome<bool> {
        Ok(match ty.base_kind() {
            TypeKind::Pointer(pointee) => {
                let pointer = self.load_pointer(address)?;
                match self.state.memory.kind(pointer) {
                    None => pointer == 0,
                    Some(Kind::Function(_)) => pointee.is_function() || pointee.is_void(),
                    Some(Kind::Assoc(_)) => false,
                    Some(_) => !pointee.is_function(),
                }
            }
            TypeKind::Class(class) => match self.load_pointer(address)? {
                0 => true,
                object => self.is_instance(object, class).unwrap_or(false),
            },
            TypeKind::Assoc { .. } => self.load_pointer(address).map(|it| it == 0 || self.shape(it).is_ok())?,
            TypeKind::Delegate(_) => {
                let function = self.load_pointer(address + self.word)?;
                matches!(self.state.memory.kind(function), Some(Kind::Function(_)))
                    || self.load_slice(address)? == Slice::default()
            }
            TypeKind::Slice(element) => {
                let slice = self.load_slice(address)?;
                let is_of_element = match self.state.memory.kind(slice.start) {
                    Some(&Kind::Array(actual)) => {
                        self.model.deeply_unqualified(actual) == self.model.deeply_unqualified(element)
                    }
                    Some(Kind::Text(_)) => element.is_integral(),
                    kind => kind.is_some() || slice.start == 0,
                };
                let size = self.size_of(element)?.saturating_mul(slice.length);
                is_of_element && self.source(slice.start, size).is_ok()
            }
            TypeKind::Array(element, length) if !element.is_arithmetic() && !element.is_void() => {
                let size = self.size_of(element)?;
                self.can_hold_all((0..length).map(|index| (address + index * size, element)))?
            }
            TypeKind::Struct(aggregate) => {
                let fields = self.ask(|checker| checker.layout(aggregate))?.fields.iter();
                let plain = fields.filter(|field| !field.is(VarFlags::OVERLAPPED) && field.bit_field.get().is_none());
                self.can_hold_all(plain.map(|field| (address + field.offset.get(), field.ty())))?
            }
            TypeKind::Basic(Basic::Bool) => self.read::<u8>(address)? <= 1,
            _ => {
                let size = self.size_of(ty)?;
                self.source(address, size)?;
                let (memory, first) = (&self.state.memory, address & !7);
                let word_at =
                    |at| memory.bytes(at, 8).and_then(<[u8]>::first_chunk).map(|word| u64::from_le_bytes(*word));
                (first..address + size).step_by(8).filter_map(word_at).all(|word| memory.kind(word).is_none())
            }
        })
    }

    fn can_hold_all(&mut self, mut parts: impl Iterator<Item = (Pointer, Type)>) -> Outcome<bool> {
        parts.try_fold(true, |all, (address, ty)| Ok(all && self.can_hold(address, ty)?))
    }
}

fn overlaps(left: &Range<u64>, right: &Range<u64>) -> bool {
    left.start < right.end && right.start < left.end
}

/// The overlapped fields, in groups that share no bytes with one another, each in source order.
fn clusters(fields: &[Var], extents: &[Range<u64>]) -> Vec<Vec<usize>> {
    let mut overlapped: Vec<usize> =
        (0..fields.len()).filter(|&index| fields[index].is(VarFlags::OVERLAPPED)).collect();
    overlapped.sort_by_key(|&index| extents[index].start);
    let (mut clusters, mut end) = (Vec::<Vec<usize>>::new(), 0);
    for index in overlapped {
        match clusters.last_mut() {
            Some(cluster) if extents[index].start < end => cluster.push(index),
            _ => clusters.push(vec![index]),
        }
        end = end.max(extents[index].end);
    }
    clusters.iter_mut().for_each(|cluster| cluster.sort_unstable());
    clusters
}

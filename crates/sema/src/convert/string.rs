//! String literals, which take on the character type, and the kind of array, that their context asks for.

use super::types::stands_for_c_type;
use crate::prelude::*;

/// The size of an element of a `String` of type `ty`.
pub(crate) fn unit_size(ty: Type) -> usize {
    ty.next().and_then(Type::basic).map_or(1, |basic| basic.bits() as usize / 8)
}

/// Element `index` of a `String` of type `ty`.
pub(crate) fn code_unit(text: &Text, ty: Type, index: usize) -> Option<u64> {
    let size = unit_size(ty);
    let bytes = text.bytes.get(index.checked_mul(size)?..)?.get(..size)?;
    Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}

impl Sema {
    pub(super) fn string_match(&mut self, expr: Expr, text: &Text, to: Type) -> Match {
        let (TypeKind::Pointer(element) | TypeKind::Slice(element) | TypeKind::Array(element, _)) = to.kind else {
            return Match::None;
        };
        let (Some(own), Some(wanted)) = (expr.ty.element(), element.basic()) else { return Match::None };
        if element.as_enum().is_some_and(|declaration| !stands_for_c_type(declaration)) || !own.is_character() {
            return Match::None;
        }
        let is_read_only = element.qualifiers.intersects(Qualifiers::CONST | Qualifiers::IMMUTABLE);
        if text.is_hex && wanted.is_integral() && !wanted.is_character() {
            let size = wanted.bits() as usize / 8;
            let fits = to.array_length().map_or(is_read_only, |length| length as usize * size == text.bytes.len());
            return Match::Convert.when(fits && text.bytes.len().is_multiple_of(size));
        }
        let is_same = own.basic() == Some(wanted);
        if !wanted.is_character() && element.as_enum().is_none() || text.is_committed && !is_same {
            return Match::None;
        }
        if let Some(length) = to.array_length() {
            let units = (self.recode(text, expr.ty, to).len() / unit_size(to)) as u64;
            return if units == length {
                Match::Exact
            } else {
                Match::Convert.when(units < length && expr.ty.is_slice())
            };
        }
        if expr.ty.as_enum().is_some() || text.is_committed && !(expr.ty.is_slice() && to.is_slice()) {
            return Match::None;
        }
        let adds_const = to.is_slice() && to.qualifiers == Qualifiers::CONST && expr.ty.qualifiers.is_empty();
        let level = if element.qualifiers == own.qualifiers && !adds_const {
            Match::Exact
        } else {
            Match::Const.when(is_read_only)
        };
        if is_same { level } else { level.min(Match::Convert) }
    }

    /// The literal under the type `to`, an array or a pointer.
    pub(super) fn coerce_string(&mut self, expr: Expr, text: &'static Text, to: Type) -> Expr {
        let bytes = self.recode(text, expr.ty, to);
        let text = if std::ptr::eq(bytes, text.bytes) {
            text
        } else {
            self.m.alloc(Text { bytes, is_committed: text.is_committed, is_hex: false })
        };
        self.m.expr(expr.span, to, ExprKind::String(text))
    }

    /// The bytes that the text has as a `to`. Characters are transcoded unless the literal's type is settled.
    pub(super) fn recode(&self, text: &Text, from: Type, to: Type) -> &'static [u8] {
        let size = unit_size(to);
        if size == unit_size(from) {
            return text.bytes;
        }
        let is_text =
            to.next().is_some_and(|element| element.is_character() || element.as_enum().is_some_and(stands_for_c_type));
        if text.is_hex && unit_size(from) == 1 && !is_text {
            // The digits of a hex string are big-endian.
            let swapped: Vec<u8> = text.bytes.chunks(size).flat_map(|unit| unit.iter().rev().copied()).collect();
            return self.m.slice(&swapped);
        }
        if text.is_committed || !is_text {
            return text.bytes;
        }
        let utf8 = utf8_text(text.bytes, from);
        let decoded = String::from_utf8_lossy(&utf8);
        self.m.slice(&match size {
            1 => decoded.into_owned().into_bytes(),
            2 => decoded.encode_utf16().flat_map(u16::to_ne_bytes).collect(),
            _ => decoded.chars().flat_map(|c| u32::from(c).to_ne_bytes()).collect::<Vec<u8>>(),
        })
    }
}

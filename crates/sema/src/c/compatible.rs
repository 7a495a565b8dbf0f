//! When C takes two types, or the declarations of two files, to be the same.

use crate::prelude::*;

/// Pointers are followed this far into records, which may be recursive. Beyond it, names decide.
const RECORD_LEVELS: u32 = 2;

impl Sema {
    pub(crate) fn are_compatible_in_c(&mut self, left: Type, right: Type) -> bool {
        self.are_alike(left, right, RECORD_LEVELS)
    }

    /// Whether two C files declare the same struct, union or enum, as they do when both include one header.
    pub(crate) fn is_same_c_tag(&mut self, left: Type, right: Type) -> bool {
        !self.c.files.is_empty() && self.are_same_tag(left, right, RECORD_LEVELS)
    }

    fn are_alike(&mut self, left: Type, right: Type, levels: u32) -> bool {
        if left == right || left.qualifiers != right.qualifiers {
            return left == right;
        }
        match (left.kind, right.kind) {
            (TypeKind::Pointer(left), TypeKind::Pointer(right)) => self.are_alike(left, right, levels),
            (TypeKind::Array(left, length), TypeKind::Array(right, other)) => {
                (length == other || length.min(other) == 0) && self.are_alike(left, right, levels)
            }
            (TypeKind::Function(left), TypeKind::Function(right)) => {
                let is_unspecified = left.params.is_empty() || right.params.is_empty();
                self.are_alike(left.result, right.result, levels)
                    && (is_unspecified
                        || (left.params.len(), left.variadic) == (right.params.len(), right.variadic)
                            && left
                                .params
                                .iter()
                                .zip(right.params)
                                .all(|(left, right)| self.are_alike(left.ty, right.ty, levels)))
            }
            (TypeKind::Enum(_), TypeKind::Basic(_)) | (TypeKind::Basic(_), TypeKind::Enum(_)) => {
                let bits = |ty: Type| ty.basic().filter(|basic| basic.is_integral()).map(Basic::bits);
                bits(left) == bits(right)
            }
            _ => self.are_same_tag(left, right, levels),
        }
    }

    fn are_same_tag(&mut self, left: Type, right: Type, levels: u32) -> bool {
        let (one, other): (Symbol, Symbol) = match (left.kind, right.kind) {
            (TypeKind::Struct(one), TypeKind::Struct(other)) if one.kind == other.kind => (one.into(), other.into()),
            (TypeKind::Enum(one), TypeKind::Enum(other)) => (one.into(), other.into()),
            _ => return false,
        };
        let is_unnamed = |symbol: Symbol| symbol.name.as_str().starts_with(super::record::UNNAMED);
        if !(self.c.sources.contains_key(&one) && self.c.sources.contains_key(&other))
            || one.module() == other.module()
            || one.name != other.name && !(is_unnamed(one) && is_unnamed(other))
        {
            return false;
        }
        let (Symbol::Aggregate(one), Symbol::Aggregate(other)) = (one, other) else {
            return left.basic() == right.basic();
        };
        if one.is_opaque || other.is_opaque || levels == 0 {
            return true;
        }
        let Some((one, other)) = self.attempt(|sema| Ok((sema.layout_of(one)?, sema.layout_of(other)?))) else {
            return false;
        };
        let place = |field: &Var| (field.name, field.offset.get(), field.bit_field.get());
        one.size == other.size
            && one.fields.iter().map(place).eq(other.fields.iter().map(place))
            && one.fields.iter().zip(other.fields).all(|(one, other)| self.are_alike(one.ty(), other.ty(), levels - 1))
    }

    /// Whether what one name means in two C files is one thing. Each is given as declared, and with aliases followed.
    pub(crate) fn is_same_c_declaration(&mut self, left: (Entity, Entity), right: (Entity, Entity)) -> bool {
        let (Entity::Symbol(one), Entity::Symbol(other)) = (left.0, right.0) else { return false };
        if !(one.module().is_c.get() && other.module().is_c.get()) {
            return false;
        }
        let line = |symbol: Symbol| {
            let place = self.m.sources.location(symbol.span);
            (place.file, place.line)
        };
        let is_linked = |symbol: Symbol| {
            (symbol.as_func().is_some() || symbol.as_var().is_some_and(|var| var.kind == VarKind::Global))
                && symbol.extras().linking.kind != LinkingKind::Private
        };
        match (left.1, right.1) {
            (Entity::Type(left), Entity::Type(right)) => self.are_compatible_in_c(left, right),
            (Entity::Symbol(Symbol::Var(one)), Entity::Symbol(Symbol::Var(other))) if one.kind == VarKind::Constant => {
                let values = self.known_value(one).zip(self.known_value(other));
                values.is_some_and(|(one, other)| one.is_same_constant(other))
            }
            _ => is_linked(one) && is_linked(other) || line(one) == line(other),
        }
    }
}

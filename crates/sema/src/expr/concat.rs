//! `~` and `~=` on arrays.

use crate::prelude::*;

fn is_literal(value: Expr) -> bool {
    matches!(value.kind, ExprKind::ArrayLiteral(_) | ExprKind::String(_) | ExprKind::Null)
}

/// Whether it is `[[]]`, or brackets nested deeper around nothing.
fn is_hollow(value: Expr) -> bool {
    let is_empty = |inner: &Expr| matches!(inner.kind, ExprKind::ArrayLiteral([])) || is_hollow(*inner);
    matches!(value.kind, ExprKind::ArrayLiteral(elements @ [_, ..]) if elements.iter().all(is_empty))
}

impl Sema {
    /// `None` if the operands cannot be joined.
    pub(super) fn concatenation(&mut self, scope: Scope, span: Span, left: Expr, right: Expr) -> Checked<Option<Expr>> {
        let Some((element, kinds)) = self.concatenation_type(scope, left, right) else { return Ok(None) };
        let ty = self.m.slice_of(element);
        let mut pieces = Vec::new();
        for (value, kind) in [left, right].into_iter().zip(kinds) {
            match (value.kind, kind) {
                (ExprKind::Concat(inner), Piece::Slice) if self.is_same_element(value.ty, element) => {
                    pieces.extend(inner)
                }
                (_, Piece::Slice) => pieces.push((self.slice_operand(scope, value, element)?, kind)),
                _ => pieces.push((self.convert(scope, value, element)?, kind)),
            }
        }
        let is_listed =
            |piece: &(Expr, Piece)| piece.1 == Piece::Element || matches!(piece.0.kind, ExprKind::ArrayLiteral(_));
        if pieces.iter().all(is_listed) {
            let mut elements = Vec::new();
            for (piece, kind) in pieces {
                match (piece.kind, kind) {
                    (ExprKind::ArrayLiteral(inner), Piece::Slice) => elements.extend_from_slice(inner),
                    _ => elements.push(self.pass_value(scope, piece, element)?),
                }
            }
            return Ok(Some(self.m.expr(span, ty, ExprKind::ArrayLiteral(self.m.slice(&elements)))));
        }
        self.use_copier(scope, span, element, element)?;
        Ok(Some(self.fold(self.m.expr(span, ty, ExprKind::Concat(self.m.slice(&pieces))))))
    }

    fn is_same_element(&self, array: Type, element: Type) -> bool {
        array.element().is_some_and(|own| self.m.deeply_unqualified(own) == self.m.deeply_unqualified(element))
    }

    /// An array whose elements are copied to become `element`s.
    pub(super) fn slice_operand(&mut self, scope: Scope, value: Expr, element: Type) -> Checked<Expr> {
        let ty = self.m.slice_of(element);
        if self.is_same_element(value.ty, element)
            || !is_literal(value) && value.ty.element().is_some_and(|own| self.copies_into(own, element))
        {
            let slice = self.as_slice(value);
            return Ok(self.coerce(slice, ty));
        }
        let view = if self.expr_converts(scope, value, ty) == Match::None {
            self.m.slice_of(self.m.const_of(element))
        } else {
            ty
        };
        let converted = self.convert(scope, value, view)?;
        Ok(self.coerce(converted, ty))
    }

    /// Whether the bits of a `from` make a valid `to`.
    pub(super) fn copies_into(&mut self, from: Type, to: Type) -> bool {
        let is_upcast =
            from.as_class().zip(to.as_class()).is_some_and(|(class, base)| self.is_base_at_same_address(class, base));
        let level = self.direct_type_match(from, to);
        level >= Match::Const
            || level == Match::Convert
                && (is_upcast || self.m.deeply_unqualified(from.base()) == self.m.deeply_unqualified(to.base()))
    }

    fn concatenation_type(&mut self, scope: Scope, left: Expr, right: Expr) -> Option<(Type, [Piece; 2])> {
        let (own, other) = (left.ty.element(), right.ty.element());
        let takes = |sema: &mut Self, element: Type, value: Expr| {
            sema.expr_converts(scope, value, sema.m.slice_of(element)) != Match::None
        };
        let peers = [Piece::Slice; 2];
        let is_null_element = |sema: &mut Self, value: Expr, element| {
            matches!(value.ty.kind, TypeKind::Null) && sema.direct_type_match(value.ty, element).is_some()
        };
        match (own, other) {
            (Some(own), None) if is_null_element(self, right, own) => {
                return Some((own, [Piece::Slice, Piece::Element]));
            }
            (None, Some(other)) if is_null_element(self, left, other) => {
                return Some((other, [Piece::Element, Piece::Slice]));
            }
            (Some(own), Some(other)) if own == other => return Some((own, peers)),
            (Some(own), Some(other)) if self.m.unqualified(own) == self.m.unqualified(other) => {
                // The result is new, so it can be mutable if the elements can be copied out.
                let plain = self.m.unqualified(own);
                let are_copyable = self.copies_into(own, plain) && self.copies_into(other, plain);
                return Some((
                    if are_copyable { plain } else { self.m.requalify(own, own.qualifiers.common(other.qualifiers)) },
                    peers,
                ));
            }
            (Some(own), Some(_))
                if own.is_void() && !matches!(left.kind, ExprKind::ArrayLiteral(_)) && is_literal(right) =>
            {
                return Some((own, peers));
            }
            (Some(_), Some(other))
                if other.is_void() && !is_literal(right) && matches!(left.kind, ExprKind::String(_)) =>
            {
                return Some((other, peers));
            }
            (Some(_), Some(_)) if is_hollow(right) && takes(self, left.ty, right) && !takes(self, own?, right) => {
                return Some((left.ty, [Piece::Element, Piece::Slice]));
            }
            (Some(_), Some(_)) if is_hollow(left) && takes(self, right.ty, left) && !takes(self, other?, left) => {
                return Some((right.ty, [Piece::Slice, Piece::Element]));
            }
            (Some(own), _) if is_literal(right) && takes(self, own, right) && !own.is_void() => {
                return Some((own, peers));
            }
            (_, Some(other)) if is_literal(left) && takes(self, other, left) && !other.is_void() => {
                return Some((other, peers));
            }
            _ => {}
        }
        let is_empty = |value: Expr| {
            matches!(value.kind, ExprKind::ArrayLiteral([])) && value.ty.element().is_some_and(Type::is_void)
        };
        if let Some(own) = own.filter(|own| !own.is_void() && self.expr_converts(scope, right, *own) != Match::None) {
            return Some((own, [Piece::Slice, Piece::Element]));
        }
        if let Some(other) =
            other.filter(|other| !other.is_void() && self.expr_converts(scope, left, *other) != Match::None)
        {
            return Some((other, [Piece::Element, Piece::Slice]));
        }
        match (own, other) {
            (Some(_), None)
                if (is_empty(left) || matches!(left.kind, ExprKind::ArrayLiteral(_)))
                    && takes(self, right.ty, left) =>
            {
                Some((right.ty, [Piece::Slice, Piece::Element]))
            }
            (None, Some(_))
                if (is_empty(right) || matches!(right.kind, ExprKind::ArrayLiteral(_)))
                    && takes(self, left.ty, right) =>
            {
                Some((left.ty, [Piece::Element, Piece::Slice]))
            }
            (Some(own), Some(other)) => {
                let (left, right) = (self.as_slice(left), self.as_slice(right));
                let common = self.common_type(scope, left, right).and_then(|both| both.0.ty.element());
                common
                    .or_else(|| {
                        [own, other]
                            .into_iter()
                            .find(|&element| self.copies_into(own, element) && self.copies_into(other, element))
                    })
                    .map(|element| (element, peers))
            }
            (Some(own), None) if right.ty.kind == TypeKind::Null => Some((own, peers)),
            (None, Some(other)) if left.ty.kind == TypeKind::Null => Some((other, peers)),
            _ => None,
        }
    }

    /// `target ~= value`; `None` if the value cannot be appended.
    pub(super) fn append(&mut self, scope: Scope, span: Span, target: Expr, value: Expr) -> Checked<Option<Expr>> {
        let TypeKind::Slice(element) = target.ty.base_kind() else { return Ok(None) };
        let is_array = match value.ty.element() {
            Some(own)
                if own.is_integral()
                    && element.is_integral()
                    && own.basic() != element.basic()
                    && own.basic().map(Basic::bits) == element.basic().map(Basic::bits)
                    && self.direct_type_match(own, element).is_some()
                    && !matches!(value.kind, ExprKind::ArrayLiteral(_)) =>
            {
                let slice = self.as_slice(value);
                let (units, target) =
                    (self.m.expr(span, target.ty.base(), ExprKind::Cast(slice)), self.check_modifiable(scope, target)?);
                return Ok(Some(self.m.expr(span, target.ty, ExprKind::Append(target, units, Piece::Slice))));
            }
            Some(own) => {
                self.copies_into(own, element) || self.expr_converts(scope, value, target.ty.base()) != Match::None
            }
            None => matches!(value.ty.kind, TypeKind::Null) && !self.direct_type_match(value.ty, element).is_some(),
        };
        let is_wider_character = value.ty.is_character()
            && element.is_character()
            && !element.is(Basic::Dchar)
            && !value.ty.is(Basic::Char)
            && value.ty.basic() != element.basic();
        let (value, piece) = if is_array {
            self.check_void_copy(span, element, value)?;
            self.use_copier(
                scope,
                span,
                value.ty.element().filter(|own| own.as_struct() == element.as_struct()).unwrap_or(element),
                element,
            )?;
            (self.slice_operand(scope, value, element)?, Piece::Slice)
        } else if !element.is_void()
            && (self.expr_converts(scope, value, element) != Match::None
                || value.ty.as_struct().is_some() && value.ty.as_struct() == element.as_struct())
            && !(is_wider_character && value.as_int().is_none_or(|code| code > 0x7F))
        {
            // Growing may move the elements that are there.
            if !scope.module.is_runtime.get()
                && self.special_of(element)?.is_some_and(|special| special.postblit.is_some())
            {
                self.use_copier(scope, span, element, element)?;
            }
            (self.pass_value(scope, value, element)?, Piece::Element)
        } else if element.is_character() && self.expr_converts(scope, value, self.m.basic(Basic::Dchar)) != Match::None
        {
            (self.convert(scope, value, self.m.basic(Basic::Dchar))?, Piece::CodePoint)
        } else {
            return Ok(None);
        };
        let target = self.check_modifiable(scope, target)?;
        Ok(Some(self.m.expr(span, target.ty, ExprKind::Append(target, value, piece))))
    }
}

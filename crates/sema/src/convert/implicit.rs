//! Implicit conversions of expressions, which may go beyond what their types allow.

use super::MAX_ALIAS_THIS_STEPS;
use super::types::stands_for_c_type;
use super::value_range::{Range, integer_value};
use crate::prelude::*;

impl Sema {
    pub(crate) fn expr_converts(&mut self, scope: Scope, expr: Expr, to: Type) -> Match {
        if expr.ty == to && !matches!(expr.kind, ExprKind::Unresolved(_)) {
            return Match::Exact;
        }
        self.direct_match(scope, expr, to).or_else(|| match expr.ty.aggregate() {
            Some(_) => self.type_converts(expr.ty, to).or_else(|| self.alias_this_match(scope, expr, to)),
            None => Match::None,
        })
    }

    /// What `alias this` gives may be a constant or a unique value, which converts further than its type.
    fn alias_this_match(&mut self, scope: Scope, expr: Expr, to: Type) -> Match {
        let inner = self.alias_this_type(expr.ty).filter(|inner| inner.is_integral() && to.is_integral());
        match inner.and_then(|_| self.alias_this(scope.with(ScopeFlags::UNEVALUATED), expr)) {
            Some(inner) => self.direct_match(scope, inner, to),
            None => Match::None,
        }
    }

    /// Without `alias this` on the expression itself.
    pub(super) fn direct_match(&mut self, scope: Scope, expr: Expr, to: Type) -> Match {
        if let ExprKind::Unresolved(_) = expr.kind {
            return self.function_converts(scope, expr, to);
        }
        let by_type = self.direct_type_match(expr.ty, to);
        if by_type == Match::Exact {
            return by_type;
        }
        match expr.kind {
            ExprKind::Int(bits) if by_type == Match::Convert => by_type.when(constant_fits(bits, expr.ty, to)),
            // A literal has just the attributes that its context asks for.
            ExprKind::FunctionAddress(func) | ExprKind::Delegate { func, .. }
                if by_type.is_some() && func.kind == FuncKind::Literal && to.signature().is_some() =>
            {
                Match::Const
            }
            ExprKind::String(text) => self.string_match(expr, text, to).or_else(|| by_type),
            ExprKind::ArrayLiteral(elements) => self.elements_match(scope, expr, elements, to).or_else(|| by_type),
            ExprKind::AssocLiteral(pairs) if let TypeKind::Assoc { key, value } = to.kind => {
                let parts = pairs.iter().flat_map(|pair| [(pair.0, key), (pair.1, value)]);
                self.all_match(scope, parts).or_else(|| by_type)
            }
            _ if by_type.is_some() => by_type,
            _ => self.match_beyond_type(scope, expr, to),
        }
    }

    fn match_beyond_type(&mut self, scope: Scope, expr: Expr, to: Type) -> Match {
        if expr.ty.is_integral() && to.is_integral() {
            return self.narrowing_match(expr, to).or_else(|| match expr.kind {
                ExprKind::Conditional([_, then, otherwise]) => {
                    self.all_match(scope, [(*then, to), (*otherwise, to)]).min(Match::Convert)
                }
                ExprKind::Cast(narrow) if narrow.ty.is_integral() && to.as_enum().is_none() => {
                    self.direct_type_match(narrow.ty, to).min(Match::Convert)
                }
                _ => Match::None,
            });
        }
        match expr.kind {
            ExprKind::Int(bits) if let Some((lane, _)) = to.lanes() => Match::Convert
                .when(self.expr_converts(scope, expr, lane).is_some() && constant_fits(bits, expr.ty, lane)),
            // An integer that was cast to something else can still be taken as itself.
            ExprKind::Cast(integer)
                if integer.ty.is_integral()
                    && to.is_integral()
                    && to.as_enum().is_none()
                    && expr.ty.lanes().is_none() =>
            {
                self.direct_type_match(integer.ty, to).min(Match::Convert)
            }
            ExprKind::Null if expr.ty.kind == TypeKind::Null && to.as_enum().is_some() => {
                self.direct_type_match(expr.ty, to.base()).min(Match::Convert)
            }
            ExprKind::Null | ExprKind::FramePointer(_) => {
                Match::Const.when(self.m.deeply_unqualified(expr.ty) == self.m.deeply_unqualified(to))
            }
            ExprKind::Int(_) if expr.ty.pointee().is_some() => {
                Match::Const.when(self.m.deeply_unqualified(expr.ty) == self.m.deeply_unqualified(to))
            }
            ExprKind::Init if expr.ty.as_struct().is_some() && expr.ty.as_struct() == to.as_struct() => {
                let default = self.attempt(|sema| sema.default_value(expr.ty));
                default.map_or(Match::None, |default| self.direct_match(scope, default, to))
            }
            ExprKind::StructLiteral(fields) if expr.ty.kind == to.kind => {
                let (m, declared) = (self.m, self.declared_field_types(expr.ty));
                let parts = fields.iter().enumerate().filter_map(|(index, &field)| {
                    Some((field?, requalified_field(m, declared.get(index), field?.ty, to)))
                });
                self.all_match(scope, parts).min(Match::Const)
            }
            ExprKind::ArrayFill(element) if expr.ty.array_length() == to.array_length() => to
                .element()
                .map_or(Match::None, |wanted| self.expr_converts(scope, element, wanted).min(Match::Convert)),
            ExprKind::Conditional([_, then, otherwise]) => self.all_match(scope, [(*then, to), (*otherwise, to)]),
            ExprKind::Comma(_, value) => self.direct_match(scope, value, to),
            // An integer vector that was cast still converts as it did before.
            ExprKind::Cast(vector)
                if expr.ty.lanes().is_some() && to.lanes().is_some_and(|lanes| lanes.0.is_integral()) =>
            {
                self.direct_type_match(vector.ty, to).min(Match::Convert).when(vector.ty.lanes().is_some())
            }
            ExprKind::Paint(value) | ExprKind::Cast(value) if self.only_adds_qualifiers(value.ty, expr.ty) => {
                self.direct_match(scope, value, to).min(Match::Const)
            }
            ExprKind::Tuple(values) if let TypeKind::Tuple(params) = to.kind => {
                let parts = values.iter().copied().zip(params.iter().map(|param| param.ty));
                self.all_match(scope, parts).when(values.len() == params.len())
            }
            ExprKind::FunctionAddress(func) | ExprKind::Delegate { func, this: None, .. }
                if func.kind == FuncKind::Literal =>
            {
                self.function_converts(scope, expr, to)
            }
            ExprKind::Slice(base, _) => self.slice_match(scope, expr, base, to),
            ExprKind::Binary(_, pointer, _) if pointer.ty == expr.ty && to.pointee().is_some() => {
                self.direct_match(scope, pointer, to).min(Match::Const)
            }
            ExprKind::Cast(array)
                if array.ty.is_slice()
                    && expr.ty.pointee() == array.ty.element()
                    && let Some(pointee) = to.pointee() =>
            {
                let is_same_shape = self.m.deeply_unqualified(expr.ty) == self.m.deeply_unqualified(to);
                self.direct_match(scope, array, self.m.slice_of(pointee)).min(Match::Const).when(is_same_shape)
            }
            ExprKind::Concat(pieces) if to.is_slice() && to.as_enum().is_none() => {
                let element = to.element().unwrap_or(to);
                let parts =
                    pieces.iter().map(|&(piece, kind)| (piece, if kind == Piece::Slice { to } else { element }));
                let is_same_shape = self.m.deeply_unqualified(expr.ty) == self.m.deeply_unqualified(to);
                let is_literal = |piece: &(Expr, Piece)| matches!(piece.0.kind, ExprKind::ArrayLiteral(_));
                if is_same_shape || pieces.iter().all(is_literal) {
                    self.all_match(scope, parts).min(Match::Const)
                } else {
                    Match::None
                }
            }
            _ => self.unique_match(scope, expr, to),
        }
    }

    fn only_adds_qualifiers(&mut self, from: Type, to: Type) -> bool {
        !from.is_arithmetic() && from.kind != TypeKind::Null && self.direct_type_match(from, to) == Match::Const
    }

    fn all_match(&mut self, scope: Scope, parts: impl IntoIterator<Item = (Expr, Type)>) -> Match {
        let mut level = Match::Exact;
        for (part, ty) in parts {
            level = level.min(self.expr_converts(scope, part, ty));
            if !level.is_some() {
                break;
            }
        }
        level
    }

    fn narrowing_match(&mut self, expr: Expr, to: Type) -> Match {
        if to.as_enum().is_some_and(|declaration| !stands_for_c_type(declaration)) {
            return Match::None;
        }
        // Bits that fit the type one by one also fit when they are combined.
        if let ExprKind::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, left, right) = expr.kind
            && to.is_integral()
            && [left, right].into_iter().all(|operand| match operand.kind {
                ExprKind::Cast(narrow) => narrow.ty.is_integral() && self.direct_type_match(narrow.ty, to).is_some(),
                ExprKind::Int(_) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, ..) => {
                    self.narrowing_match(operand, to).is_some()
                }
                _ => false,
            })
        {
            return Match::Convert;
        }
        let (Some(range), Some(basic)) = (self.value_range(expr), to.basic()) else { return Match::None };
        // A character that needs several code units of the narrower type has no value in it.
        let is_split = match (expr.kind, basic) {
            (ExprKind::Int(code), Basic::Char) => code > 0x7F,
            (ExprKind::Int(code), Basic::Wchar) => (0xD800..0xE000).contains(&code),
            _ => false,
        };
        Match::Convert.when(Range::of_type(basic).contains(range) && !(is_split && expr.ty.is_character()))
    }

    fn elements_match(&mut self, scope: Scope, literal: Expr, elements: &[Expr], to: Type) -> Match {
        let (element, length, best) = match to.kind {
            _ if literal.ty.element().is_none() || literal.ty.as_enum().is_some() => return Match::None,
            TypeKind::Slice(element) => (element, None, Match::Exact),
            TypeKind::Array(element, length) => (element, Some(length), Match::Exact),
            TypeKind::Vector(_) if let Some((lane, count)) = to.lanes() => (lane, Some(count), Match::Convert),
            _ => return Match::None,
        };
        let count = elements.len() as u64;
        if length.is_some_and(|length| if best == Match::Exact { count != length } else { count > length }) {
            return Match::None;
        }
        match literal.ty.element() {
            Some(own) if elements.is_empty() && !own.is_void() => self.type_converts(own, element).min(best),
            _ => self.all_match(scope, elements.iter().map(|&part| (part, element))).min(best),
        }
    }

    fn slice_match(&mut self, scope: Scope, slice: Expr, base: Expr, to: Type) -> Match {
        let Some(element) = slice.ty.element() else { return Match::None };
        match to.kind {
            TypeKind::Array(_, length) if self.known_length(slice) == Some(length) => {
                self.direct_type_match(self.m.array_of(element, length), to).min(Match::Convert)
            }
            TypeKind::Slice(wanted) if !base.is_lvalue() => {
                let is_same_shape = self.m.deeply_unqualified(slice.ty) == self.m.deeply_unqualified(to);
                let is_whole = base.ty.is_slice() && matches!(slice.kind, ExprKind::Slice(_, None));
                let whole = match base.ty.base_kind() {
                    TypeKind::Pointer(_) => self.m.pointer_to(wanted),
                    TypeKind::Array(_, length) => self.m.array_of(wanted, length),
                    _ => to,
                };
                let is_shared =
                    base.ty.array_length().is_some() && matches!(base.kind, ExprKind::Field(..) | ExprKind::Index(..));
                if (is_same_shape || is_whole) && !is_shared {
                    self.direct_match(scope, base, whole).min(Match::Const)
                } else {
                    Match::None
                }
            }
            _ => Match::None,
        }
    }

    /// The length of a slice, if the compiler can see it.
    pub(crate) fn known_length(&mut self, slice: Expr) -> Option<u64> {
        match slice.kind {
            ExprKind::Slice(base, None) => base.ty.array_length().or_else(|| self.known_length(base)),
            ExprKind::Slice(_, Some([lower, upper])) => {
                let ((first, start), (second, end)) = (self.split_offset(*lower), self.split_offset(*upper));
                (first == second).then(|| end.checked_sub(start)).flatten()
            }
            ExprKind::Paint(inner) | ExprKind::Comma(_, inner) => self.known_length(inner),
            ExprKind::ArrayLiteral(elements) => Some(elements.len() as u64),
            ExprKind::String(text) => Some((text.bytes.len() / super::unit_size(slice.ty)) as u64),
            _ => None,
        }
    }

    /// A bound as a variable plus a constant. Any other bound is equal only to itself.
    fn split_offset(&mut self, bound: Expr) -> (Result<Option<Var>, *const ExprData>, u64) {
        match bound.kind {
            ExprKind::Int(value) => (Ok(None), value),
            ExprKind::Paint(inner) => self.split_offset(inner),
            // A narrower sum may wrap.
            ExprKind::Cast(inner) if !matches!(inner.kind, ExprKind::Binary(..)) => self.split_offset(inner),
            ExprKind::Length(Expr(&ExprData { kind: ExprKind::Var(var), .. }))
                if let Some(length) = self.known_value(var).and_then(|value| self.known_length(value)) =>
            {
                (Ok(None), length)
            }
            ExprKind::Var(var) => {
                self.known_value(var).and_then(Expr::as_int).map_or((Ok(Some(var)), 0), |value| (Ok(None), value))
            }
            ExprKind::Binary(BinaryOp::Add, left, right) => match (self.split_offset(left), self.split_offset(right)) {
                ((rest, first), (Ok(None), second)) | ((Ok(None), first), (rest, second)) => {
                    (rest, first.wrapping_add(second))
                }
                _ => (Err(bound.0), 0),
            },
            _ => (Err(bound.0), 0),
        }
    }

    fn declared_field_types(&mut self, ty: Type) -> SmallVec<[Type; 8]> {
        let fields = ty.as_struct().and_then(|aggregate| self.attempt(|sema| sema.fields(aggregate)));
        fields.unwrap_or_default().iter().map(|field| field.ty()).collect()
    }

    /// Converts implicitly, or fails.
    pub(crate) fn convert(&mut self, scope: Scope, expr: Expr, to: Type) -> Checked<Expr> {
        if let ExprKind::Unresolved(_) = expr.kind {
            return self.convert_function(scope, expr, to);
        }
        if expr.ty == to {
            return Ok(expr);
        }
        let mut source = expr;
        for _ in 0..MAX_ALIAS_THIS_STEPS {
            if self.direct_match(scope, source, to).is_some() {
                return self.convert_matched(scope, source, to);
            }
            match source.ty.aggregate().and_then(|_| self.alias_this(scope, source)) {
                Some(next) if next.ty != expr.ty => {
                    source
                        .ty
                        .aggregate()
                        .into_iter()
                        .for_each(|aggregate| self.note_alias_this(scope, expr.span, aggregate));
                    source = next
                }
                _ => break,
            }
        }
        // What compile-time evaluation gives is referred to by nothing else.
        if scope.is(ScopeFlags::COMPILE_TIME)
            && !scope.is(ScopeFlags::UNEVALUATED)
            && self.m.qualify(expr.ty, Qualifiers::IMMUTABLE) == self.m.qualify(to, Qualifiers::IMMUTABLE)
            && !to.innermost().next().unwrap_or(to).is_mutable()
            && let Some(constant) = self
                .attempt(|sema| sema.evaluate(expr))
                .filter(|constant| !matches!(constant.kind, ExprKind::AddressOf(_) | ExprKind::Slice(..)))
        {
            return Ok(self.coerce(constant, to));
        }
        if let Some(literal) = self.attempt(|sema| sema.endless_literal_as(scope, expr, to)).flatten() {
            return Ok(literal);
        }
        let from = expr.ty;
        let is_range = |own: Aggregate| {
            self.aggregate_state(own)
                .scope
                .get()
                .is_some_and(|it| it.table.borrow().names().any(|name| name.as_str() == "popFront"))
        };
        let hint = match from.as_struct() {
            Some(own) if to.is_slice() && !self.is_speculating() && is_range(own) => {
                "; `array` from `std.array` collects a range"
            }
            None if from.is_arithmetic() && to.is_integral() && to.as_enum().is_none() => {
                " without a cast, because it may not fit"
            }
            _ => "",
        };
        let short = |text: std::fmt::Arguments<'_>| crate::report::shortened(text, crate::report::LONGEST_MESSAGE);
        Err(self.error(expr.span, "cannot-convert", move || {
            match short(format_args!("{from}")) == short(format_args!("{to}")) {
                true => short(format_args!(
                    "`{expr}` of type `{}` does not convert to `{}`",
                    from.qualified(),
                    to.qualified()
                )),
                false => short(format_args!("`{expr}` of type `{from}` does not convert to `{to}`{hint}")),
            }
        }))
    }

    /// Carries out a conversion that `direct_match` allows.
    pub(super) fn convert_matched(&mut self, scope: Scope, expr: Expr, to: Type) -> Checked<Expr> {
        let converts_whole = self.direct_type_match(expr.ty, to).is_some();
        let kind = match expr.kind {
            ExprKind::ArrayLiteral(elements) if self.elements_match(scope, expr, elements, to).is_some() => {
                return self.map_elements(expr, elements, to, |sema, part, ty| sema.convert(scope, part, ty));
            }
            ExprKind::AssocLiteral(pairs) if let TypeKind::Assoc { key, value } = to.kind => {
                let pairs = pairs
                    .iter()
                    .map(|pair| Ok((self.convert(scope, pair.0, key)?, self.convert(scope, pair.1, value)?)));
                let pairs = pairs.collect::<Checked<Vec<_>>>()?;
                ExprKind::AssocLiteral(self.m.slice(&pairs))
            }
            ExprKind::Unresolved(_) => return self.convert_function(scope, expr, to),
            _ if converts_whole || expr.ty.is_arithmetic() => return Ok(self.coerce(expr, to)),
            ExprKind::FunctionAddress(_) | ExprKind::Delegate { .. } => return self.convert_function(scope, expr, to),
            ExprKind::Conditional([test, then, otherwise]) => {
                let branches = [*test, self.convert(scope, *then, to)?, self.convert(scope, *otherwise, to)?];
                ExprKind::Conditional(self.m.alloc(branches))
            }
            ExprKind::Comma(first, value) => ExprKind::Comma(first, self.convert(scope, value, to)?),
            ExprKind::ArrayFill(value) if let Some(element) = to.element() => {
                ExprKind::ArrayFill(self.convert(scope, value, element)?)
            }
            ExprKind::Tuple(values) if let TypeKind::Tuple(params) = to.kind => {
                let values = values.iter().zip(params).map(|(&value, param)| self.convert(scope, value, param.ty));
                let values = values.collect::<Checked<Vec<_>>>()?;
                ExprKind::Tuple(self.m.slice(&values))
            }
            ExprKind::Slice(base, None) if to.is_slice() && base.ty.is_slice() => return self.convert(scope, base, to),
            ExprKind::Concat(pieces) if let Some(element) = to.element() => {
                let pieces = pieces.iter().map(|&(piece, kind)| {
                    Ok((self.convert(scope, piece, if kind == Piece::Slice { to } else { element })?, kind))
                });
                let pieces = pieces.collect::<Checked<Vec<_>>>()?;
                ExprKind::Concat(self.m.slice(&pieces))
            }
            _ => return Ok(self.coerce(expr, to)),
        };
        Ok(self.m.expr(expr.span, to, kind))
    }

    /// An array literal as a `to`, with each element changed. A vector is filled up with default values.
    pub(super) fn map_elements(
        &mut self,
        literal: Expr,
        elements: &[Expr],
        to: Type,
        mut change: impl FnMut(&mut Self, Expr, Type) -> Checked<Expr>,
    ) -> Checked<Expr> {
        let lanes = to.lanes();
        let Some(element) = to.next().or(lanes.map(|lanes| lanes.0)) else { return Ok(literal) };
        let mut changed = elements.iter().map(|&part| change(self, part, element)).collect::<Checked<Vec<_>>>()?;
        if let Some((_, count)) = lanes {
            changed.resize(count as usize, self.default_value(element)?);
        }
        Ok(self.m.expr(literal.span, to, ExprKind::ArrayLiteral(self.m.slice(&changed))))
    }
}

/// The type of a field of a `to`. The hidden context is not declared, and has its `own`.
fn requalified_field(m: &Model, declared: Option<&Type>, own: Type, to: Type) -> Type {
    m.qualify(declared.copied().unwrap_or_else(|| m.deeply_unqualified(own)), to.qualifiers)
}

/// A constant converts to a floating type only exactly, and to `dchar` only if it is a code point.
fn constant_fits(bits: u64, from: Type, to: Type) -> bool {
    let magnitude = integer_value(bits, from).unsigned_abs();
    let digits = (128 - magnitude.leading_zeros()).saturating_sub(magnitude.trailing_zeros());
    match to.basic() {
        Some(Basic::Float) => digits <= f32::MANTISSA_DIGITS,
        Some(Basic::Double) => digits <= f64::MANTISSA_DIGITS,
        Some(Basic::Dchar) => bits <= u64::from(char::MAX),
        _ => true,
    }
}

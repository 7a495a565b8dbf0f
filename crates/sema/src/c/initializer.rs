//! Initialisers: braces, which may be left out, and designators.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use martite_diagnostics::Severity;

use super::record::{Member, Members};
use super::{C, c};
use crate::prelude::*;

/// What is being initialised.
#[derive(Clone, Copy)]
enum Object {
    Scalar(Type),
    /// An array or a vector, with its element and its length if it has one.
    Array(Type, Type, Option<u64>),
    /// An anonymous one has no type.
    Record(Option<Type>, Members),
}

/// What an object has been given so far. All else is zero.
#[derive(Clone, Default)]
struct Given {
    whole: Option<Expr>,
    parts: BTreeMap<u64, Given>,
}

/// The items in one pair of braces.
struct Items {
    rest: &'static [c::InitializerItem],
    /// The first, if it is an expression that has been checked.
    checked: Option<Expr>,
}

impl Items {
    fn advance(&mut self) {
        (self.rest, self.checked) = (&self.rest[1..], None);
    }
}

impl C<'_> {
    /// A value of `ty`; or with `is_unsized`, of an array of its element that is as long as need be.
    pub(super) fn initializer(&mut self, ty: Type, is_unsized: bool, value: c::Initializer) -> Checked<Expr> {
        let span = value.span();
        let object = match self.object(span, ty)? {
            Object::Array(ty, element, _) if is_unsized => Object::Array(ty, element, None),
            object => object,
        };
        let mut given = Given::default();
        match value {
            c::Initializer::List(_, items) => self.fill_braces(object, &mut given, items)?,
            c::Initializer::Expr(expr) => {
                let value = self.expr(expr)?;
                given.whole = self.whole_value(object, value)?;
                if given.whole.is_none() {
                    fail!(self, span, "type-mismatch", "a `{ty}` cannot be initialised from a `{}`", value.ty);
                }
            }
        }
        self.build(span, object, given)
    }

    fn object(&mut self, span: Span, ty: Type) -> Checked<Object> {
        self.size_of(span, ty)?;
        let elements = ty.lanes().or(ty.element().zip(ty.array_length()));
        Ok(match (elements, ty.as_struct()) {
            (Some((element, length)), _) => Object::Array(ty, element, Some(length)),
            (_, Some(aggregate)) => match self.record(aggregate) {
                Some(record) => Object::Record(Some(ty), record.members),
                None => Object::Record(Some(ty), self.members_of_d_struct(aggregate)?),
            },
            _ => Object::Scalar(ty),
        })
    }

    /// `value`, if it initialises all of the object rather than its first part.
    fn whole_value(&mut self, object: Object, value: Expr) -> Checked<Option<Expr>> {
        let span = value.span;
        match (object, value.kind, value.ty.element().zip(value.ty.array_length())) {
            (Object::Array(ty, element, length), ExprKind::String(_), Some((unit, count)))
                if element.is_integral() && self.size_of(span, element)? == self.size_of(span, unit)? =>
            {
                if length.is_some_and(|length| length + 1 < count) {
                    fail!(self, span, "too-many-initializers", "this string does not fit in a `{ty}`");
                }
                Ok(Some(self.m.expr(span, self.m.array_of(element, length.unwrap_or(count)), value.kind)))
            }
            (Object::Array(ty, ..), ..) if ty.lanes().is_none() || value.ty.lanes().is_none() => Ok(None),
            (Object::Record(Some(ty), _), ..)
                if !self.sema.are_compatible_in_c(self.m.unqualified(value.ty), self.m.unqualified(ty)) =>
            {
                Ok(None)
            }
            (Object::Record(None, _), ..) => Ok(None),
            (Object::Scalar(ty) | Object::Array(ty, ..) | Object::Record(Some(ty), _), ..) => {
                self.refuse_register(value, value.ty.array_length().is_some())?;
                let value = self.decay(value);
                self.convert(value, ty).map(Some)
            }
        }
    }

    fn fill_braces(&mut self, object: Object, given: &mut Given, rest: &'static [c::InitializerItem]) -> Checked<()> {
        let mut items = Items { rest, checked: None };
        *given = Given::default();
        match (object, rest) {
            (Object::Scalar(_), [c::InitializerItem { designators: [], .. }, ..]) => {
                self.fill_part(object, given, &mut items, &[])?
            }
            (
                Object::Array(_, element, _),
                [c::InitializerItem { designators: [], value: c::Initializer::Expr(expr) }],
            ) if element.is_integral() && matches!(expr.kind, c::ExprKind::String(..)) => {
                self.fill_part(object, given, &mut items, &[])?;
            }
            _ => self.fill(object, given, &mut items, None)?,
        }
        let Some(span) = items.rest.first().map(|excess| excess.value.span()) else { return Ok(()) };
        if !matches!(object, Object::Record(_, members) if !members.is_union) {
            fail!(self, span, "too-many-initializers", "there is nothing left for this to initialise");
        }
        let message = "the struct has no field left for this, so it is ignored".into();
        self.sema.warn(self.site.scope, Severity::Warning, span, "too-many-initializers", message);
        Ok(())
    }

    /// Takes items for the parts of `object`. One that has no braces of its own gets the designators that are left of
    /// the first item's, and stops at the next item that has any.
    fn fill(
        &mut self,
        object: Object,
        given: &mut Given,
        items: &mut Items,
        mut inherited: Option<&'static [c::Designator]>,
    ) -> Checked<()> {
        let (is_braced, mut next) = (inherited.is_none(), 0);
        let (count, is_union) = match object {
            Object::Scalar(_) => (0, false),
            Object::Array(_, _, length) => (length.unwrap_or(u64::MAX), false),
            Object::Record(_, members) => (members.list.len() as u64, members.is_union),
        };
        while let Some(item) = items.rest.first() {
            let (range, designators) = match inherited.take() {
                None if !is_braced && !item.designators.is_empty() => break,
                designators => match designators.unwrap_or(item.designators) {
                    [] if next >= count => break,
                    [] => (next..=next, &[][..]),
                    designators => self.designate(object, next..count, designators)?,
                },
            };
            let (first, before) = (*range.start(), items.rest.len());
            given.whole = None;
            if is_union {
                given.parts.retain(|&index, _| index == first);
            }
            let part = self.part(item.value.span(), object, first)?;
            self.fill_part(part, given.parts.entry(first).or_default(), items, designators)?;
            if count == u64::MAX && items.rest.len() == before {
                break;
            }
            next = if is_union { count } else { range.end() + 1 };
            for index in range.skip(1) {
                given.parts.insert(index, given.parts[&first].clone());
            }
        }
        Ok(())
    }

    /// The parts that the first designator names, and the designators that apply inside them. It most likely names one
    /// of the `rest`, which follow the last that was given a value.
    fn designate(
        &mut self,
        object: Object,
        rest: Range<u64>,
        designators: &'static [c::Designator],
    ) -> Checked<(RangeInclusive<u64>, &'static [c::Designator])> {
        match (designators[0], object) {
            (c::Designator::Field(_, name), Object::Record(_, members))
                if let Some(index) =
                    rest.clone().chain(0..rest.start).find(|&index| members.list[index as usize].has(name)) =>
            {
                let is_found = matches!(members.list[index as usize], Member::Field(_));
                Ok((index..=index, &designators[usize::from(is_found)..]))
            }
            (c::Designator::Field(span, name), _) => {
                fail!(self, span, "no-member", "there is no field `{name}` to initialise here")
            }
            (c::Designator::Index(first, last), Object::Array(..)) => {
                let (lower, upper) = (self.integer(first)?, self.integer(last.unwrap_or(first))?);
                if lower < 0 || lower > upper || upper >= rest.end.min(i32::MAX as u64).into() {
                    fail!(self, first.span, "index-out-of-bounds", "the array has no such element");
                }
                Ok((lower as u64..=upper as u64, &designators[1..]))
            }
            (c::Designator::Index(index, _), _) => {
                fail!(self, index.span, "type-mismatch", "what is initialised here is not an array")
            }
        }
    }

    fn part(&mut self, span: Span, object: Object, index: u64) -> Checked<Object> {
        match object {
            Object::Scalar(ty) | Object::Array(_, ty, _) => self.object(span, ty),
            Object::Record(_, members) => match members.list[index as usize] {
                Member::Field(field) => self.object(span, field.ty()),
                Member::Anonymous(&inner) => Ok(Object::Record(None, inner)),
            },
        }
    }

    fn fill_part(
        &mut self,
        object: Object,
        given: &mut Given,
        items: &mut Items,
        designators: &'static [c::Designator],
    ) -> Checked<()> {
        match items.rest[0].value {
            _ if !designators.is_empty() => return self.fill(object, given, items, Some(designators)),
            c::Initializer::List(_, inner) => self.fill_braces(object, given, inner)?,
            c::Initializer::Expr(expr) => {
                let value = items.checked.map_or_else(|| self.expr(expr), Ok)?;
                items.checked = Some(value);
                match self.whole_value(object, value)? {
                    None => return self.fill(object, given, items, Some(&[])),
                    whole => *given = Given { whole, parts: BTreeMap::new() },
                }
            }
        }
        items.advance();
        Ok(())
    }

    fn build(&mut self, span: Span, object: Object, given: Given) -> Checked<Expr> {
        match (given.whole, object) {
            (Some(value), _) => Ok(value),
            (_, Object::Scalar(ty)) => self.zero(span, ty),
            (_, Object::Array(ty, element, length)) => {
                let count = length.unwrap_or(given.parts.keys().next_back().map_or(0, |last| last + 1));
                let ty = if length.is_some() { ty } else { self.m.array_of(element, count) };
                self.size_of(span, ty)?;
                let (part, zero) = (self.object(span, element)?, self.zero(span, element)?);
                let values = given.parts.into_iter().map(|(index, given)| Ok((index, self.build(span, part, given)?)));
                let values = values.collect::<Checked<Vec<_>>>()?;
                if values.iter().all(|&(_, value)| is_zero(value)) {
                    return self.zero(span, ty);
                }
                let mut elements = vec![zero; count as usize];
                values.into_iter().for_each(|(index, value)| elements[index as usize] = value);
                Ok(self.m.expr(span, ty, ExprKind::ArrayLiteral(self.m.slice(&elements))))
            }
            (_, Object::Record(ty, members)) => {
                let ty = ty.expect("an anonymous record is built with the one around it");
                let mut values = vec![None; self.sema.fields(ty.as_struct().expect("it is a record"))?.len()];
                self.build_fields(span, members, given, &mut values)?;
                Ok(self.m.expr(span, ty, ExprKind::StructLiteral(self.m.slice(&values))))
            }
        }
    }

    fn build_fields(&mut self, span: Span, members: Members, given: Given, values: &mut [Option<Expr>]) -> Checked<()> {
        for (index, part) in given.parts {
            match members.list[index as usize] {
                Member::Anonymous(&inner) => self.build_fields(span, inner, part, values)?,
                Member::Field(field) => {
                    let object = self.object(span, field.ty())?;
                    values[field.index.get() as usize] = Some(self.build(span, object, part)?);
                }
            }
        }
        Ok(())
    }
}

fn is_zero(value: Expr) -> bool {
    match value.kind {
        ExprKind::Int(0) | ExprKind::Null => true,
        ExprKind::Float(value) => value.is_zero() && !value.is_sign_negative(),
        ExprKind::ArrayFill(element) => is_zero(element),
        ExprKind::StructLiteral(fields) => fields.iter().flatten().copied().all(is_zero),
        _ => false,
    }
}

//! `a[i]`, `a[i .. j]` and `$`.

use super::overload::Method;
use ast::TemplateParameterKind as Kind;

use crate::prelude::*;

/// What `$` stands for between a pair of brackets.
pub(crate) struct Brackets {
    subject: Subject,
    dimension: Cell<u64>,
    is_used: Cell<bool>,
}

#[derive(Clone, Copy)]
enum Subject {
    Length(u64),
    /// It is free to evaluate again.
    Value(Expr),
}

/// What is done with the element, which decides the method that an aggregate is asked for.
#[derive(Clone, Copy)]
pub(super) enum IndexUse {
    Read,
    Unary(ast::UnaryOp),
    Assign(Option<ast::BinaryOp>, &'static ast::Expr),
}

#[derive(Clone, Copy)]
enum Subscript {
    Single(Expr),
    Range(Expr, Expr),
}

/// The base of an index expression, with what must run first, and the subscripts.
struct Indexed {
    prefix: Option<Expr>,
    base: Expr,
    subscripts: SmallVec<[Subscript; 2]>,
}

fn may_use_dollar(expr: &ast::Expr) -> bool {
    match expr.kind {
        ast::ExprKind::Integer(..) | ast::ExprKind::String(_) | ast::ExprKind::Ident(ast::Ident { args: None, .. }) => {
            false
        }
        ast::ExprKind::Paren(inner)
        | ast::ExprKind::Unary(_, inner)
        | ast::ExprKind::Member(inner, ast::Ident { args: None, .. }) => may_use_dollar(inner),
        ast::ExprKind::Binary(_, left, right) => may_use_dollar(left) || may_use_dollar(right),
        _ => true,
    }
}

impl Sema {
    pub(super) fn check_dollar(&mut self, scope: Scope, span: Span) -> Checked<Expr> {
        let Some(brackets) = scope
            .chain()
            .find_map(|level| if let ScopeKind::Brackets(brackets) = level.kind { Some(brackets) } else { None })
        else {
            fail!(
                self,
                span,
                "misplaced-dollar",
                "`$` has a meaning only between the brackets of something that has a length"
            );
        };
        let value = match brackets.subject {
            Subject::Length(length) => return Ok(self.size_expr(span, length)),
            Subject::Value(value) => value,
        };
        brackets.is_used.set(true);
        if value.ty.is_slice() {
            return Ok(self.fold(self.m.expr(span, self.m.size_t(), ExprKind::Length(value))));
        }
        let name = self.name("opDollar");
        let Some(mut dollar) = self.try_member(scope, span, Operand::Value(value), name)? else {
            fail!(self, span, "misplaced-dollar", "`{}` has no `opDollar`", value.ty);
        };
        let overloads = dollar.callable().map(|callable| self.overloads(callable.symbol)).transpose()?;
        let takes_dimension = |symbol| {
            matches!(symbol, Symbol::Template(template) if matches!(
self.template_state(template).syntax.params.first().map(|param| param.kind), Some(Kind::Value(_) | Kind::Alias(_) | Kind::Sequence) ))
        };
        if overloads.into_iter().flatten().any(takes_dimension) {
            dollar = self.with_template_arguments(
                scope,
                span,
                dollar,
                &[Entity::value(self.size_expr(span, brackets.dimension.get()))],
            )?;
        }
        self.to_value(scope, span, dollar)
    }

    fn check_subscripts(
        &mut self,
        scope: Scope,
        base: Expr,
        length: Option<u64>,
        written: &[ast::IndexArgument],
    ) -> Checked<Indexed> {
        let needs_dollar = written.iter().any(|argument| match *argument {
            ast::IndexArgument::Single(index) => may_use_dollar(index),
            ast::IndexArgument::Range(lower, upper) => may_use_dollar(lower) || may_use_dollar(upper),
        });
        let has_length = length.is_some() || base.ty.is_slice() || base.ty.aggregate().is_some();
        let is_stable = length.is_some() || is_constant(base) || !(needs_dollar && has_length);
        let (prefix, held) = if is_stable { (None, base) } else { self.evaluate_once(scope, base) };
        let brackets = (needs_dollar && has_length).then(|| {
            self.m.alloc(Brackets {
                subject: length.map_or(Subject::Value(held), Subject::Length),
                dimension: Cell::new(0),
                is_used: Cell::new(false),
            })
        });
        let inner = brackets.map_or(scope, |brackets| scope.child(self.m, ScopeKind::Brackets(brackets)));
        let mut subscripts = SmallVec::new();
        for &argument in written {
            brackets.inspect(|brackets| brackets.dimension.set(subscripts.len() as u64));
            match argument {
                ast::IndexArgument::Single(index) => subscripts.extend(
                    self.check_arguments_of(inner, std::slice::from_ref(index))?.into_iter().map(Subscript::Single),
                ),
                ast::IndexArgument::Range(lower, upper) => {
                    subscripts.push(Subscript::Range(self.check_expr(inner, lower)?, self.check_expr(inner, upper)?))
                }
            }
        }
        let is_used = brackets.is_some_and(|brackets| brackets.is_used.get());
        Ok(if is_used {
            Indexed { prefix, base: held, subscripts }
        } else {
            Indexed { prefix: None, base, subscripts }
        })
    }

    pub(crate) fn index_operand(
        &mut self,
        scope: Scope,
        span: Span,
        base: Operand,
        written: &[ast::IndexArgument],
    ) -> Checked<Operand> {
        Ok(self.index_with(scope, span, base, written, IndexUse::Read)?.map_or_else(|element| element, Operand::Value))
    }

    pub(super) fn index_for(
        &mut self,
        scope: Scope,
        span: Span,
        base: &'static ast::Expr,
        written: &[ast::IndexArgument],
        usage: IndexUse,
    ) -> Checked<Result<Expr, Operand>> {
        let base = self.check_operand(scope, base)?;
        self.index_with(scope, span, base, written, usage)
    }

    /// `Ok` is the whole operation, done by a method. `Err` is the element, which is still to be used.
    fn index_with(
        &mut self,
        scope: Scope,
        span: Span,
        base: Operand,
        written: &[ast::IndexArgument],
        usage: IndexUse,
    ) -> Checked<Result<Expr, Operand>> {
        let value = match base {
            Operand::Sequence(elements) => {
                return Ok(Err(match self.sequence_subscript(scope, span, elements.len(), written)? {
                    Ok(index) => self.entity_operand(elements[index]),
                    Err(range) => Operand::Sequence(&elements[range]),
                }));
            }
            Operand::Type(ty) if let Some(elements) = self.static_sequence(ty).filter(|_| !written.is_empty()) => {
                return self.index_with(scope, span, Operand::Sequence(elements), written, usage);
            }
            Operand::Type(ty) => match self.indexable_type(scope, span, ty, written)? {
                Some(value) => value,
                None => return self.index_type(scope, span, ty, written).map(Err),
            },
            _ => self.to_value(scope, span, base)?,
        };
        if let Some((prefix, values)) = self.split_tuple(value) {
            let chosen = self
                .sequence_subscript(scope, span, values.len(), written)?
                .map_or_else(|range| self.tuple_expr(span, &values[range]), |index| values[index]);
            return Ok(Err(Operand::Value(self.after(prefix, chosen))));
        }
        if value.ty.aggregate().is_some() {
            return self.index_aggregate(scope, span, value, written, usage);
        }
        let length = value.ty.array_length().or(value.ty.lanes().map(|lanes| lanes.1));
        let Indexed { prefix, base, subscripts } = self.check_subscripts(scope, value, length, written)?;
        let element = match subscripts[..] {
            [] if written.is_empty() => self.slice(scope, span, base, None)?,
            [Subscript::Range(lower, upper)] => self.slice(scope, span, base, Some([lower, upper]))?,
            [Subscript::Single(index)] => self.element(scope, span, base, index)?,
            _ => fail!(self, span, "bad-index", "a `{}` takes one subscript", base.ty),
        };
        // The base is evaluated inside the node, so that a slice stays recognisable as one.
        let kind = match (prefix, element.kind) {
            (Some(_), ExprKind::Slice(base, bounds)) => ExprKind::Slice(self.after(prefix, base), bounds),
            _ => return Ok(Err(Operand::Value(self.after(prefix, element)))),
        };
        Ok(Err(Operand::Value(self.m.expr(span, element.ty, kind))))
    }

    /// A stand-in for an aggregate type whose operators are static, or that forwards to a sequence.
    fn indexable_type(
        &mut self,
        scope: Scope,
        span: Span,
        ty: Type,
        written: &[ast::IndexArgument],
    ) -> Checked<Option<Expr>> {
        if ty.aggregate().is_none() || written.is_empty() {
            return Ok(None);
        }
        if scope.is(ScopeFlags::UNEVALUATED)
            && self.alias_this_type(ty).is_some_and(|inner| matches!(inner.kind, TypeKind::Tuple(_)))
        {
            return Ok(Some(self.placeholder(span, ty, true)));
        }
        self.static_receiver(span, ty, &["opIndex", "opIndexAssign", "opSlice"])
    }

    fn index_type(&mut self, scope: Scope, span: Span, ty: Type, written: &[ast::IndexArgument]) -> Checked<Operand> {
        match (ty.kind, written) {
            (TypeKind::Tuple(params), _) => {
                Ok(Operand::Type(match self.sequence_subscript(scope, span, params.len(), written)? {
                    Ok(index) => params[index].ty,
                    Err(range) => self.m.plain(TypeKind::Tuple(&params[range])),
                }))
            }
            (_, []) => Ok(Operand::Type(self.m.slice_of(ty))),
            (_, &[ast::IndexArgument::Single(index)]) => {
                self.resolve_index(scope, span, Operand::Type(ty), ast::TypeOrExpr::Expr(index))
            }
            _ => fail!(self, span, "bad-index", "`{ty}` is a type, and cannot be sliced"),
        }
    }

    /// The element, or else the range, that constant subscripts choose from a sequence.
    fn sequence_subscript(
        &mut self,
        scope: Scope,
        span: Span,
        length: usize,
        written: &[ast::IndexArgument],
    ) -> Checked<Result<usize, std::ops::Range<usize>>> {
        let scope = scope.with(ScopeFlags::COMPILE_TIME).without(ScopeFlags::UNEVALUATED);
        let subscripts =
            self.check_subscripts(scope, self.size_expr(span, 0), Some(length as u64), written)?.subscripts;
        let (lower, upper) = match subscripts[..] {
            [] => (0, length as u64),
            [Subscript::Range(lower, upper)] => (self.evaluate_size(scope, lower)?, self.evaluate_size(scope, upper)?),
            [Subscript::Single(index)] => match self.evaluate_size(scope, index)? {
                index if index < length as u64 => return Ok(Ok(index as usize)),
                index => fail!(self, span, "out-of-bounds", "a sequence of {length} has no element {index}"),
            },
            _ => fail!(self, span, "bad-index", "a sequence takes one subscript"),
        };
        if lower > upper || upper > length as u64 {
            fail!(self, span, "out-of-bounds", "a sequence of {length} has no slice `[{lower} .. {upper}]`");
        }
        Ok(Err(lower as usize..upper as usize))
    }

    fn element(&mut self, scope: Scope, span: Span, base: Expr, index: Expr) -> Checked<Expr> {
        let element = match base.ty.base_kind() {
            TypeKind::Assoc { value, .. } => {
                return Ok(self.m.expr(
                    span,
                    value,
                    ExprKind::AssocIndex(base, self.assoc_key(scope, base.ty, index)?),
                ));
            }
            TypeKind::Pointer(element) | TypeKind::Slice(element) | TypeKind::Array(element, _)
                if !element.is_function() =>
            {
                element
            }
            TypeKind::Vector(array) => {
                self.m.qualify(array.element().expect("a vector holds an array"), base.ty.qualifiers)
            }
            _ => fail!(self, span, "bad-index", "a `{}` cannot be indexed", base.ty),
        };
        let index = self.convert(scope, index, self.m.size_t())?;
        if base.ty.pointee().is_some() && index.as_int() != Some(0) {
            self.unsafe_operation(scope, span, "indexing a pointer")?;
        }
        if let Some((index, length)) = index
            .as_int()
            .zip(base.ty.array_length())
            .filter(|(index, length)| index >= length && (!scope.is(ScopeFlags::UNEVALUATED) || *length > 0))
        {
            fail!(self, span, "out-of-bounds", "an array of {length} has no element {index}");
        }
        let node = self.m.expr(span, element, ExprKind::Index(base, index));
        // A character of a string literal has an address.
        let keeps_place = matches!(base.kind, ExprKind::String(_)) && !scope.is(ScopeFlags::COMPILE_TIME);
        Ok(if keeps_place { node } else { self.fold(node) })
    }

    /// A key that differs only in constancy can be looked up.
    pub(super) fn assoc_key(&mut self, scope: Scope, array: Type, key: Expr) -> Checked<Expr> {
        let TypeKind::Assoc { key: wanted, .. } = array.base_kind() else { unreachable!("it is an associative array") };
        if self.expr_converts(scope, key, wanted) == Match::None {
            let view = if wanted.is_slice() {
                self.m.const_of(self.m.deeply_unqualified(wanted))
            } else {
                self.m.requalify(wanted, Qualifiers::CONST)
            };
            if let Some(key) = self.attempt(|sema| sema.convert(scope, key, view)) {
                return Ok(self.paint(key, wanted));
            }
        }
        self.convert(scope, key, wanted)
    }

    fn slice(&mut self, scope: Scope, span: Span, base: Expr, bounds: Option<[Expr; 2]>) -> Checked<Expr> {
        let (base, element) = match base.ty.base_kind() {
            TypeKind::Slice(element) | TypeKind::Array(element, _) => (base, element),
            TypeKind::Pointer(element) if bounds.is_some() && !element.is_function() => {
                self.unsafe_operation(scope, span, "slicing a pointer")?;
                (base, element)
            }
            TypeKind::Vector(array) if base.is_lvalue() || scope.is(ScopeFlags::COMPILE_TIME) || is_constant(base) => {
                return self.slice(
                    scope,
                    span,
                    self.m.expr(span, self.m.qualify(array, base.ty.qualifiers), ExprKind::Cast(base)),
                    bounds,
                );
            }
            _ => fail!(self, span, "bad-index", "a `{}` cannot be sliced", base.ty),
        };
        let size = self.m.size_t();
        let bounds = bounds
            .map(|[lower, upper]| Ok([self.convert(scope, lower, size)?, self.convert(scope, upper, size)?]))
            .transpose()?;

        let ty = if base.ty.is_slice() { self.m.unqualified(base.ty) } else { self.m.slice_of(element) };
        Ok(self.fold(self.m.expr(span, ty, ExprKind::Slice(base, bounds.map(|bounds| self.m.alloc(bounds))))))
    }

    fn index_aggregate(
        &mut self,
        scope: Scope,
        span: Span,
        value: Expr,
        written: &[ast::IndexArgument],
        usage: IndexUse,
    ) -> Checked<Result<Expr, Operand>> {
        const READ: [&str; 2] = ["opIndex", "opSlice"];
        let (names, op) = match usage {
            IndexUse::Read => (READ, None),
            IndexUse::Unary(op) => (["opIndexUnary", "opSliceUnary"], Some(op.spelling())),
            IndexUse::Assign(None, _) => (["opIndexAssign", "opSliceAssign"], None),
            IndexUse::Assign(Some(op), _) => (["opIndexOpAssign", "opSliceOpAssign"], Some(op.spelling())),
        };
        let is_slice = matches!(written, [] | [ast::IndexArgument::Range(..)]);
        let has_any = |sema: &mut Self, names: [&str; 2]| {
            Ok(sema.has_operator(value.ty, names[0])? || is_slice && sema.has_operator(value.ty, names[1])?)
        };
        let (has_own, has_read) = (has_any(self, names)?, has_any(self, READ)?);
        let forward = |sema: &mut Self| {
            sema.through_alias_this(scope, span, Operand::Value(value), value.ty, sema.names.op_index, |sema, inner| {
                sema.index_with(scope, span, inner, written, usage)
            })
        };
        if !has_own && !has_read {
            return forward(self)?.ok_or_else(|| {
                error!(self, span, "bad-index", "`{}` has no `{}`", value.ty, names[usize::from(is_slice)])
            });
        }
        let indexed = self.check_subscripts(scope, value, None, written)?;
        let can_forward = self.alias_this_name(value.ty.aggregate().expect("it is an aggregate"))?.is_some();
        if has_own && !matches!(usage, IndexUse::Read) {
            let assigned =
                if let IndexUse::Assign(_, assigned) = usage { Some(self.check_expr(scope, assigned)?) } else { None };
            if let Some(call) =
                self.call_subscript(scope, span, &indexed, names, op, assigned, !has_read && !can_forward)?
            {
                return Ok(Ok(call));
            }
        }
        if let Some(call) = self.call_subscript(scope, span, &indexed, READ, None, None, !can_forward)? {
            return Ok(Err(Operand::Value(call)));
        }
        forward(self)?.ok_or_else(|| error!(self, span, "bad-index", "`{}` does not take these subscripts", value.ty))
    }

    /// The call of `opIndex…`, or else of `opSlice…`. With `must_fit`, it is an error if neither takes the subscripts.
    #[expect(clippy::too_many_arguments, reason = "they are the parts of one method call")]
    fn call_subscript(
        &mut self,
        scope: Scope,
        span: Span,
        indexed: &Indexed,
        names: [&str; 2],
        op: Option<&str>,
        assigned: Option<Expr>,
        must_fit: bool,
    ) -> Checked<Option<Expr>> {
        let Indexed { mut prefix, base: mut this, ref subscripts } = *indexed;
        let bounds: Option<SmallVec<[Expr; 2]>> = match subscripts[..] {
            [] => Some(SmallVec::new()),
            [Subscript::Range(lower, upper)] => Some(SmallVec::from_slice(&[lower, upper])),
            _ => None,
        };
        let bounds = bounds.filter(|_| self.has_operator(this.ty, names[1]) == Ok(true));
        if self.has_operator(this.ty, names[0])? {
            let (original, original_prefix) = (this, prefix);
            if prefix.is_none() && subscripts.iter().any(|subscript| matches!(subscript, Subscript::Range(..))) {
                (prefix, this) = self.evaluate_once(scope, this);
            }
            if let Some(indices) = self.index_arguments(scope, span, this, subscripts, bounds.is_none() && must_fit)? {
                let arguments: SmallVec<[Expr; 4]> = assigned.into_iter().chain(indices).collect();
                let method = Method { this, name: names[0], op, arguments: &arguments };
                let call = if bounds.is_none() && must_fit {
                    Some(self.call_operator(scope, span, method)?)
                } else if bounds.is_some() && assigned.is_some() {
                    // The older form also takes over from one whose body does not compile.
                    self.speculate(|sema| sema.try_operator(scope, span, method))
                        .flatten()
                        .map(|_| self.call_operator(scope, span, method))
                        .transpose()?
                } else if bounds.is_some() {
                    self.attempt_fully(|sema| sema.try_operator(scope, span, method)).flatten()
                } else {
                    self.try_operator(scope, span, method)?
                };
                if let Some(call) = call {
                    return Ok(Some(self.after(prefix, call)));
                }
            }
            (this, prefix) = (original, original_prefix);
        }
        let Some(bounds) = bounds else { return Ok(None) };
        let arguments: SmallVec<[Expr; 4]> = assigned.into_iter().chain(bounds).collect();
        let method = Method { this, name: names[1], op, arguments: &arguments };
        let call = if must_fit {
            Some(self.call_operator(scope, span, method)?)
        } else {
            self.try_operator(scope, span, method)?
        };
        Ok(call.map(|call| self.after(prefix, call)))
    }

    /// The subscripts, with each range made into a value by `opSlice!dimension`.
    fn index_arguments(
        &mut self,
        scope: Scope,
        span: Span,
        this: Expr,
        subscripts: &[Subscript],
        must_fit: bool,
    ) -> Checked<Option<SmallVec<[Expr; 2]>>> {
        let mut arguments = SmallVec::new();
        for (dimension, &subscript) in (0..).zip(subscripts) {
            let (lower, upper) = match subscript {
                Subscript::Single(index) => {
                    arguments.push(index);
                    continue;
                }
                Subscript::Range(lower, upper) => (lower, upper),
            };
            let dimension = [Entity::value(self.size_expr(span, dimension))];
            let range =
                |sema: &mut Self| sema.call_method(scope, span, this, "opSlice", Some(&dimension), &[lower, upper]);
            match if must_fit { Some(range(self)?) } else { self.attempt(range) } {
                Some(range) => arguments.push(range),
                None => return Ok(None),
            }
        }
        Ok(Some(arguments))
    }
}

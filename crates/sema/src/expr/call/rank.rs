//! How well a call's arguments fit one signature.

use super::Arguments;
use crate::prelude::*;

/// Which argument goes to which parameter.
pub(super) struct Assignment {
    /// One for each parameter but a typesafe variadic one that takes its elements one by one.
    pub fixed: SmallVec<[Option<Expr>; 8]>,
    pub rest: SmallVec<[Expr; 4]>,
}

const CONSTANCY: Qualifiers = Qualifiers::CONST.union(Qualifiers::IMMUTABLE).union(Qualifiers::INOUT);

pub(super) fn assign(signature: &Signature, arguments: Arguments<'_>) -> Option<Assignment> {
    let params = signature.params;
    let mut assignment = Assignment { fixed: SmallVec::from_elem(None, params.len()), rest: SmallVec::new() };
    let mut next = 0;
    for (index, &value) in arguments.values.iter().enumerate() {
        if let Some(name) = arguments.name(index) {
            next = params.iter().position(|param| param.name == Some(name))?;
        }
        match assignment.fixed.get_mut(next) {
            Some(Some(_)) => return None,
            Some(slot) => *slot = Some(value),
            None if signature.variadic == Variadic::None => return None,
            None => assignment.rest.push(value),
        }
        next += 1;
    }
    Some(assignment)
}

impl Sema {
    pub(crate) fn match_this(&self, signature: &Signature, this: Qualifiers) -> Match {
        let is_inout = signature.this.contains(Qualifiers::INOUT)
            && (this & Qualifiers::SHARED == signature.this & Qualifiers::SHARED || this == Qualifiers::IMMUTABLE);
        match this == signature.this {
            true => Match::Exact,
            false => Match::Const.when(is_inout || this.converts_to(signature.this)),
        }
    }

    /// A constructor makes a value with its own qualifiers, which must convert to the `target` ones.
    pub(super) fn match_constructor(
        &mut self,
        scope: Scope,
        func: Func,
        target: Qualifiers,
        arguments: Arguments<'_>,
    ) -> Match {
        let signature = func.signature();
        let level = self.match_signature(scope, signature, None, arguments);
        // Among constructors, a string literal is as good a `const(string)` as a `string`.
        let is_own_text = |(value, param): (&Expr, &Param)| {
            matches!(value.kind, ExprKind::String(_)) && self.m.const_of(value.ty) == param.ty || value.ty == param.ty
        };
        if level == Match::Const
            && signature.this == target
            && arguments.values.iter().zip(signature.params).all(is_own_text)
        {
            return Match::Exact;
        }
        if level == Match::None || signature.this == target {
            return level;
        }
        let made = match signature.this.contains(Qualifiers::INOUT) {
            true => assign(signature, arguments)
                .and_then(|assignment| self.inout_of_call(signature, None, &assignment))
                .map_or(signature.this, |inout| (signature.this - Qualifiers::INOUT).with(inout)),
            false => signature.this,
        };
        let ty = func.this_aggregate().expect("a constructor has `this`").ty();
        if made.converts_to(target) {
            return level;
        }
        if signature.this.contains(Qualifiers::INOUT)
            && ty.as_class().is_none()
            && self.direct_type_match(self.m.qualify(ty, made), self.m.qualify(ty, target)) != Match::None
        {
            return level.min(Match::Convert);
        }

        // What a pure constructor builds is unique, unless a parameter could become part of it.
        let is_open = made.contains(Qualifiers::INOUT) && !signature.params.iter().any(|param| param.ty.has_inout());
        let made = self.m.qualify(ty, if is_open { made } else { signature.this - Qualifiers::INOUT });
        let is_inferred_too_late = self.instance_of(Entity::Symbol(func.into())).is_some()
            && !self.is_written_with(func, ast::StorageClasses::PURE);
        let is_unique = !is_inferred_too_late
            && self.attempt(|sema| sema.complete_function_type(func)).is_some()
            && func.signature().attributes.contains(Storage::PURE)
            && signature.params.iter().all(|param| {
                if is_open {
                    return !self.may_lead_to(param, made);
                }
                let is_frozen = param.ty.next().unwrap_or(param.ty).qualifiers == Qualifiers::IMMUTABLE;
                let may_be_kept = self.may_be_stored(param, made)
                    || signature.this.contains(Qualifiers::INOUT)
                        && self.may_lead_to(param, self.m.const_of(ty))
                        && target != Qualifiers::CONST;
                is_frozen || !may_be_kept
            });
        level.min(Match::Convert).when(is_unique)
    }

    pub(crate) fn match_signature(
        &mut self,
        scope: Scope,
        signature: &Signature,
        this: Option<Qualifiers>,
        arguments: Arguments<'_>,
    ) -> Match {
        let mut level = this.map_or(Match::Exact, |this| self.match_this(signature, this));
        let Some(mut assignment) = assign(signature, arguments).filter(|_| level != Match::None) else {
            return Match::None;
        };
        let inout = self.inout_of_call(signature, this, &assignment).unwrap_or(Qualifiers::MUTABLE);
        let packs = self.packs_variadic(scope, signature, inout, &mut assignment);
        for (param, &argument) in signature.params.iter().zip(&assignment.fixed) {
            level = level.min(match argument {
                Some(argument) => self.match_argument(scope, param, inout, argument),
                None => Match::Exact.when(param.default.is_some()),
            });
            if level == Match::None {
                return level;
            }
        }
        if packs {
            let array = self.m.substitute_inout(signature.params[assignment.fixed.len()].ty, inout);
            if array.as_class().is_some() {
                return level.min(Match::Convert);
            }
            let Some(element) = array
                .element()
                .filter(|_| array.array_length().is_none_or(|length| length == assignment.rest.len() as u64))
            else {
                return Match::None;
            };
            let fit = |sema: &mut Self, value: Expr| {
                sema.expr_converts(scope, value, element).or_else(|| {
                    Match::Convert.when(lazy_element(element).is_some_and(|result| {
                        result.is_void() || sema.expr_converts(scope, value, result) != Match::None
                    }))
                })
            };
            let worst = assignment.rest.iter().map(|&value| fit(self, value)).min();
            return level.min(worst.unwrap_or(Match::Convert));
        }
        if assignment.rest.is_empty() { level } else { level.min(Match::Convert) }
    }

    /// Whether a typesafe variadic parameter takes its elements one by one. If so, they move to `rest`.
    pub(super) fn packs_variadic(
        &mut self,
        scope: Scope,
        signature: &Signature,
        inout: Qualifiers,
        assignment: &mut Assignment,
    ) -> bool {
        let Some(last) = signature.params.last().filter(|_| signature.variadic == Variadic::Typesafe) else {
            return false;
        };
        let is_whole = match assignment.fixed.last().copied().flatten() {
            Some(first) => assignment.rest.is_empty() && self.match_argument(scope, last, inout, first) != Match::None,
            None => last.default.is_some(),
        };
        if !is_whole && let Some(first) = assignment.fixed.pop().flatten() {
            assignment.rest.insert(0, first);
        }
        !is_whole
    }

    pub(super) fn match_argument(&mut self, scope: Scope, param: &Param, inout: Qualifiers, argument: Expr) -> Match {
        let ty = self.m.substitute_inout(param.ty, inout);
        if param.is_reference() {
            self.match_reference(scope, param, ty, argument)
        } else if param.is_lazy() && ty.is_void() {
            if argument.ty.is_void() { Match::Exact } else { Match::Convert }
        } else {
            match self.copy_constructs(argument, ty) {
                Some(is_copyable) => (if argument.ty == ty { Match::Exact } else { Match::Const }).when(is_copyable),
                None if self.returns_bare_null(argument) => self.direct_type_match(argument.ty, ty).or_else(|| {
                    let takes_null = ty.signature().is_some_and(|wanted| {
                        matches!(wanted.result.base_kind(), TypeKind::Null | TypeKind::Pointer(_) | TypeKind::Class(_))
                    });
                    self.expr_converts(scope, argument, ty).when(takes_null)
                }),
                None => self.expr_converts(scope, argument, ty),
            }
        }
    }

    /// Whether it is a literal whose result is `typeof(null)`, which is no slice, delegate or associative array.
    fn returns_bare_null(&self, argument: Expr) -> bool {
        matches!(argument.kind, ExprKind::FunctionAddress(func) if func.signature().result.kind == TypeKind::Null)
    }

    /// Whether a copy constructor can make a `ty` from the argument; `None` if none would be asked.
    fn copy_constructs(&mut self, argument: Expr, ty: Type) -> Option<bool> {
        let aggregate = ty.as_struct().filter(|&aggregate| {
            argument.ty.as_struct() == Some(aggregate) && argument.is_lvalue() && !self.is_incomplete(aggregate)
        })?;
        let special = self.attempt(|sema| sema.special_of(aggregate.ty()))??;
        (special.postblit.is_none() && !special.copy_constructors.is_empty()).then(|| {
            self.copy_constructor(argument.span, special, argument.ty.base(), ty.base())
                .is_some_and(|constructor| !constructor.has(Storage::DISABLE))
        })
    }

    fn match_reference(&mut self, scope: Scope, param: &Param, ty: Type, argument: Expr) -> Match {
        if param.storage.contains(Storage::OUT)
            && (!argument.ty.is_mutable()
                || !argument.is_referable() && self.known_length(argument).is_none()
                || self.attempt(|sema| sema.has_fixed_field(ty)) == Some(true))
        {
            return Match::None;
        }
        match self.reference_argument(scope, ty, argument) {
            Some((level, _)) => level,
            None if param.storage.contains(Storage::IN) && self.m.options.previews.contains(Previews::IN) => {
                self.expr_converts(scope, argument, ty)
            }
            None => Match::None,
        }
    }

    /// The place that a `ref ty` parameter would refer to.
    pub(super) fn reference_argument(&mut self, scope: Scope, ty: Type, argument: Expr) -> Option<(Match, Expr)> {
        let is_bit_field = matches!(argument.kind, ExprKind::Field(_, field) if field.bit_field.get().is_some());
        if argument.is_referable() && !is_bit_field {
            let level = self.const_converts(argument.ty, ty);
            if level >= Match::Const {
                return Some((level, argument));
            }
        }
        // A string literal, or a slice of known length, is an array in its own right.
        if let (Some(length), Some(element), ExprKind::String(_) | ExprKind::Slice(..)) =
            (ty.array_length(), argument.ty.element(), argument.kind)
            && self.known_length(argument) == Some(length)
            && self.const_converts(self.m.array_of(element, length), ty) >= Match::Const
        {
            let level = if matches!(argument.kind, ExprKind::String(_)) { Match::Exact } else { Match::Convert };
            return Some((
                level,
                self.m.expr(argument.span, self.m.array_of(element, length), ExprKind::Cast(argument)),
            ));
        }
        if matches!(argument.kind, ExprKind::String(_))
            && ty.array_length().is_some()
            && !ty.is_mutable()
            && self.expr_converts(scope, argument, ty) == Match::Exact
        {
            return Some((Match::Convert, self.coerce(argument, ty)));
        }
        if argument.ty.aggregate().is_some() {
            for inner in self.alias_this_chain(scope, argument) {
                let level = self.const_converts(inner.ty, ty);
                if inner.is_lvalue() && level >= Match::Const {
                    return Some((level, inner));
                }
            }
        }
        let is_text = matches!(argument.kind, ExprKind::String(_)) && ty.array_length().is_some();
        let takes_rvalue =
            !argument.is_lvalue() && !is_text && self.m.options.previews.contains(Previews::RVALUE_REF_PARAM)
                || argument.ty.is_noreturn();
        (takes_rvalue && self.expr_converts(scope, argument, ty) != Match::None)
            .then(|| (Match::Convert, self.attempt(|sema| sema.convert(scope, argument, ty)).unwrap_or(argument)))
    }

    /// What `inout` stands for in this call, if any argument says.
    pub(super) fn inout_of_call(
        &mut self,
        signature: &Signature,
        this: Option<Qualifiers>,
        assignment: &Assignment,
    ) -> Option<Qualifiers> {
        let mut inout = this.filter(|_| signature.this.contains(Qualifiers::INOUT)).map(|this| this & CONSTANCY);
        for (param, argument) in signature.params.iter().zip(&assignment.fixed) {
            // A default argument has the parameter's own type.
            if param.ty.has_inout()
                && let Some(actual) = argument.map(|argument| argument.ty).or(param.default.map(|_| param.ty))
                && let Some(found) = self.inout_of(actual, param.ty, param.is_reference())
            {
                inout = Some(inout.map_or(found, |known| known.common(found)));
            }
        }
        inout
    }

    fn inout_of(&mut self, actual: Type, formal: Type, is_referent: bool) -> Option<Qualifiers> {
        if matches!(actual.kind, TypeKind::Null) || actual.is_noreturn() && !is_referent {
            return None;
        }
        if actual.aggregate().is_some() && formal.aggregate().is_none() {
            return self
                .alias_this_type(actual)
                .filter(|inner| inner.aggregate().is_none())
                .and_then(|inner| self.inout_of(inner, formal, is_referent));
        }
        let is_copied_head = !is_referent
            && matches!(formal.kind, TypeKind::Slice(_) | TypeKind::Pointer(_) | TypeKind::Assoc { .. })
            && !matches!(formal.kind, TypeKind::Assoc { value, .. } if value.qualifiers.contains(Qualifiers::CONST));
        if formal.qualifiers.contains(Qualifiers::INOUT) && !is_copied_head {
            let is_given_const =
                actual.qualifiers.contains(Qualifiers::INOUT) && formal.qualifiers.contains(Qualifiers::CONST);
            return Some(if is_given_const { Qualifiers::INOUT } else { actual.qualifiers & CONSTANCY });
        }
        let own = formal.qualifiers.contains(Qualifiers::INOUT) && matches!(formal.kind, TypeKind::Assoc { .. });
        self.inout_of(actual.next()?, formal.next()?, true).or(own.then_some(actual.qualifiers & CONSTANCY))
    }

    /// How well `general` could be called with the parameters of `special`.
    pub(super) fn is_as_specialized(&mut self, scope: Scope, special: Func, general: Func) -> Match {
        let (own, other) = (special.signature(), general.signature());
        if special.this_aggregate().is_some() && general.this_aggregate().is_some() && own.this != other.this {
            let converts = if special.kind == FuncKind::Constructor {
                other.this.converts_to(own.this)
            } else {
                own.this.converts_to(other.this)
            };
            if !converts {
                return Match::None;
            }
        }
        if own.variadic != Variadic::None && other.variadic == Variadic::None {
            return Match::None;
        }
        let values: SmallVec<[Expr; 8]> =
            own.params.iter().map(|param| self.placeholder(special.span, param.ty, param.is_reference())).collect();
        self.match_signature(scope.with(ScopeFlags::UNEVALUATED), other, None, Arguments::positional(&values))
    }
}

/// The result of the delegates in `T delegate()[] lazily...`.
pub(super) fn lazy_element(element: Type) -> Option<Type> {
    let TypeKind::Delegate(function) = element.kind else { return None };
    function.signature().filter(|signature| signature.params.is_empty()).map(|signature| signature.result)
}

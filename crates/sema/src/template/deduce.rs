//! Deducing template parameters by matching a type against a pattern.

use ast::TemplateParameterKind as Kind;

use crate::prelude::*;

pub(super) struct Deduction {
    pub scope: Scope,
    pub params: &'static [ast::TemplateParameter],
    pub values: &'static [Cell<Option<Entity>>],
    /// The parameters before this one were given explicitly, and a call's arguments only have to convert to them.
    pub given: usize,
    /// Whether the patterns are a function's parameters, where `inout` stands for any constancy.
    pub is_call: bool,
    /// Whether an argument fits its pattern only by being converted, however well it fits the type that results.
    pub has_conversion: bool,
    /// Arguments whose whole type a parameter took. Such a parameter can still widen, since they may convert.
    tentative: SmallVec<[(usize, Expr); 4]>,
}

impl Deduction {
    pub(super) fn new(
        scope: Scope,
        params: &'static [ast::TemplateParameter],
        values: &'static [Cell<Option<Entity>>],
    ) -> Self {
        Self { scope, params, values, given: 0, is_call: false, has_conversion: false, tentative: SmallVec::new() }
    }

    /// False if the parameter already has another value.
    pub(super) fn bind(&self, index: usize, value: Entity) -> bool {
        self.values[index].replace(Some(value)).is_none_or(|earlier| earlier == value)
    }

    /// Puts back the names and default arguments in the function types deduced so far. ldc2 keeps them when a call
    /// leaves out a later argument, and libraries read them.
    pub(super) fn keep_parameter_names(&self) {
        for &(index, source) in &self.tentative {
            if source.ty.signature().is_some() && self.values[index].get() == Some(Entity::Type(source.ty)) {
                self.values[index].set(Some(Entity::Type(source.ty)));
            }
        }
    }

    pub(super) fn position(&self, name: Name) -> Option<usize> {
        self.params.iter().position(|param| param.name == name)
    }

    pub(super) fn named_by(&self, pattern: &ast::Type) -> Option<usize> {
        self.position(pattern.as_identifier()?)
    }

    pub(super) fn named_by_argument(&self, pattern: ast::TypeOrExpr) -> Option<usize> {
        match pattern {
            ast::TypeOrExpr::Type(ty) => self.named_by(ty),
            ast::TypeOrExpr::Expr(ast::Expr {
                kind: ast::ExprKind::Ident(ast::Ident { name, args: None, .. }),
                ..
            }) => self.position(*name),
            ast::TypeOrExpr::Expr(_) => None,
        }
    }

    pub(super) fn mentions_unbound(&self, pattern: &ast::Type) -> bool {
        self.mentions(pattern, &|index| self.values[index].get().is_none())
    }

    /// Whether a parameter that is not given explicitly stands where it could be deduced.
    pub(super) fn mentions_deducible(&self, pattern: &ast::Type) -> bool {
        self.mentions(pattern, &|index| index >= self.given)
    }

    pub(super) fn mentions(&self, pattern: &ast::Type, counts: &dyn Fn(usize) -> bool) -> bool {
        let in_argument = |&argument: &ast::TypeOrExpr| match argument {
            ast::TypeOrExpr::Type(ty) => self.mentions(ty, counts),
            ast::TypeOrExpr::Expr(_) => self.named_by_argument(argument).is_some_and(counts),
        };
        match pattern.kind {
            ast::TypeKind::Basic(_) => false,
            ast::TypeKind::Named(root, segments) => segments.iter().enumerate().any(|(place, segment)| match segment {
                ast::Segment::Ident(ident) => {
                    place == 0 && matches!(root, ast::TypeRoot::Scope) && self.position(ident.name).is_some_and(counts)
                        || ident.args.is_some_and(|arguments| arguments.iter().any(in_argument))
                }
                ast::Segment::Index(index) => in_argument(index),
            }),
            ast::TypeKind::Qualified(_, inner)
            | ast::TypeKind::Pointer(inner)
            | ast::TypeKind::Array(inner)
            | ast::TypeKind::Vector(inner)
            | ast::TypeKind::Slice(inner, ..) => self.mentions(inner, counts),
            ast::TypeKind::Index(inner, index) => self.mentions(inner, counts) || in_argument(&index),
            ast::TypeKind::Function(signature)
            | ast::TypeKind::FunctionPointer(signature)
            | ast::TypeKind::Delegate(signature) => signature
                .params
                .iter()
                .filter_map(|param| param.ty)
                .chain(signature.return_type)
                .any(|ty| self.mentions(ty, counts)),
        }
    }
}

/// The level of a match that is made under a pointer or a slice, where no conversion is possible.
fn without_conversion(level: Match) -> Match {
    if level == Match::Convert { Match::None } else { level }
}

impl Sema {
    /// Matches `ty` against `pattern` with `outer` applied to it. `source` is the argument that has the type, if any.
    pub(super) fn deduce(
        &mut self,
        deduction: &mut Deduction,
        ty: Type,
        pattern: &'static ast::Type,
        outer: Qualifiers,
        source: Option<Expr>,
    ) -> Match {
        if let ast::TypeKind::Qualified(qualifiers, inner) = pattern.kind {
            return self.deduce(deduction, ty, inner, outer.with(qualifiers_of(qualifiers)), source);
        }
        if let Some(index) = deduction.named_by(pattern).filter(|&index| index >= deduction.given) {
            return self.deduce_parameter(deduction, index, ty, outer, source);
        }
        if !deduction.mentions_deducible(pattern) {
            return self.match_closed(deduction, ty, pattern, outer, source);
        }
        let saved: SmallVec<[Option<Entity>; 8]> = deduction.values.iter().map(Cell::get).collect();
        let level = self.deduce_structure(deduction, ty, pattern, outer, source);
        if level != Match::None {
            return level;
        }
        deduction.values.iter().zip(saved).for_each(|(value, saved)| value.set(saved));
        let key = (ty, self.names.this);
        if self.alias_this_stack.contains(&key) {
            return Match::None;
        }
        let substitute =
            if ty.as_enum().is_some() { Some(ty.base()).filter(|&base| base != ty) } else { self.alias_this_type(ty) };
        self.alias_this_stack.push(key);
        let level =
            substitute.map_or(Match::None, |substitute| self.deduce(deduction, substitute, pattern, outer, None));
        self.alias_this_stack.pop();
        level.min(Match::Convert)
    }

    /// A pattern with nothing to deduce is an ordinary type.
    pub(super) fn match_closed(
        &mut self,
        deduction: &mut Deduction,
        ty: Type,
        pattern: &'static ast::Type,
        outer: Qualifiers,
        source: Option<Expr>,
    ) -> Match {
        let Some(wanted) = self.attempt(|sema| sema.resolve_type(deduction.scope, pattern)) else { return Match::None };
        let wanted = self.m.qualify(wanted, outer);

        match source {
            _ if wanted == ty => Match::Exact,
            // The call itself will be matched.
            Some(_) => Match::Const,
            None if deduction.is_call && wanted.has_inout() => Match::Const,
            None => self.type_converts(ty, wanted).min(Match::Const),
        }
    }

    fn deduce_parameter(
        &mut self,
        deduction: &mut Deduction,
        index: usize,
        ty: Type,
        pattern: Qualifiers,
        source: Option<Expr>,
    ) -> Match {
        if matches!(deduction.params[index].kind, Kind::Value(_) | Kind::Sequence) {
            return Match::None;
        }
        if let TypeKind::Function(signature) = ty.kind
            && !pattern.is_empty()
            && signature.this.contains(pattern)
        {
            // A method's type is qualified as its `this` is.
            let plain = self.m.function_type(Signature { this: signature.this - pattern, ..*signature });
            return self.merge_deduced(deduction, index, plain, source);
        }
        // The head of a slice or a pointer is a copy, so `inout` takes the constancy of what it leads to.
        let ty = match ty.kind {
            TypeKind::Slice(next) | TypeKind::Pointer(next)
                if deduction.is_call
                    && source.is_some()
                    && pattern.contains(Qualifiers::INOUT)
                    && !next.is_mutable() =>
            {
                self.m.qualify(ty, next.qualifiers)
            }
            _ => ty,
        };
        let (have, shared) = (ty.qualifiers, ty.qualifiers & Qualifiers::SHARED);
        let (level, rest) = if pattern.is_empty() || ty.is_function() {
            (Match::Exact, have)
        } else if deduction.is_call
            && pattern.contains(Qualifiers::INOUT)
            && (!pattern.contains(Qualifiers::SHARED) || have.intersects(Qualifiers::SHARED | Qualifiers::IMMUTABLE))
        {
            (if have == pattern { Match::Exact } else { Match::Const }, shared - pattern)
        } else if have == pattern
            || have.contains(pattern) && (pattern == Qualifiers::SHARED || have - pattern == Qualifiers::SHARED)
        {
            (Match::Exact, have - pattern)
        } else if have.contains(pattern) || have.converts_to(pattern | shared) {
            (Match::Const, shared - pattern)
        } else if source.is_some() && ty.as_class().is_none() {
            deduction.has_conversion = true;
            (Match::Convert, Qualifiers::MUTABLE)
        } else {
            return Match::None;
        };
        let mut found = self.m.requalify(ty, rest);
        if deduction.is_call && pattern.contains(Qualifiers::INOUT) && !have.is_empty() {
            // `inout(T)` takes the constancy at every level that has it.
            found = self.without_constancy(found, have - Qualifiers::SHARED);
        }
        level.min(self.merge_deduced(deduction, index, found, source))
    }

    fn without_constancy(&self, ty: Type, constancy: Qualifiers) -> Type {
        let kind = self
            .m
            .map_next(ty.kind, |next| if next.is_function() { next } else { self.without_constancy(next, constancy) });
        match kind {
            TypeKind::Array(element, length) => self.m.array_of(element, length),
            _ => self.m.make_type(kind, ty.qualifiers - constancy),
        }
    }

    /// Reconciles `found` with what other arguments have said about the parameter.
    pub(super) fn merge_deduced(
        &mut self,
        deduction: &mut Deduction,
        index: usize,
        found: Type,
        source: Option<Expr>,
    ) -> Match {
        let earlier: SmallVec<[Expr; 2]> =
            deduction.tentative.iter().filter(|entry| entry.0 == index).map(|entry| entry.1).collect();
        let known = deduction.values[index].get();
        match source {
            Some(source) if known.is_none() || !earlier.is_empty() => deduction.tentative.push((index, source)),
            Some(_) => {}
            None => deduction.tentative.retain(|entry| entry.0 != index),
        }
        let known = match known {
            Some(Entity::Type(known)) if known != found => known,
            Some(Entity::Type(_)) | None => {
                // `is` keeps the names of a function type's parameters.
                let found = if deduction.is_call { self.m.as_template_argument(found) } else { found };
                deduction.values[index].set(Some(Entity::Type(found)));
                return Match::Exact;
            }
            Some(_) => return Match::None,
        };
        let scope = deduction.scope.with(ScopeFlags::UNEVALUATED);
        let merged = match (source, earlier.first()) {
            (Some(_), None) => Some(known),
            (None, Some(_)) => Some(found),
            (Some(source), Some(&first)) => {
                let widens = earlier.iter().all(|&other| self.expr_converts(scope, other, found) != Match::None);
                let narrows = self.expr_converts(scope, source, known) != Match::None;
                let (left, right) =
                    (self.placeholder(first.span, known, false), self.placeholder(first.span, found, false));
                let common = if self.m.unqualified(known) == self.m.unqualified(found)
                    && known.is_arithmetic()
                    && known.as_enum().is_none()
                    && !known.qualifiers.is_empty()
                    && !found.qualifiers.is_empty()
                {
                    let shared = (known.qualifiers | found.qualifiers) & Qualifiers::SHARED;
                    Some(self.m.requalify(known, if shared.is_empty() { Qualifiers::CONST } else { shared }))
                } else if widens == narrows {
                    self.common_type(scope, left, right).map(|pair| pair.0.ty)
                } else {
                    None
                };
                common.or(if narrows { Some(known) } else { widens.then_some(found) })
            }
            (None, None) if deduction.is_call && self.const_converts(found, known) >= Match::Const => Some(known),
            (None, None) => (deduction.is_call && self.const_converts(known, found) >= Match::Const).then_some(found),
        };
        merged
            .inspect(|&merged| deduction.values[index].set(Some(Entity::Type(merged))))
            .map_or(Match::None, |_| Match::Const)
    }

    fn deduce_structure(
        &mut self,
        deduction: &mut Deduction,
        ty: Type,
        pattern: &'static ast::Type,
        outer: Qualifiers,
        source: Option<Expr>,
    ) -> Match {
        match (pattern.kind, ty.kind) {
            (ast::TypeKind::Array(inner) | ast::TypeKind::Index(inner, _), TypeKind::Slice(element))
                if let Some(source) = source
                    && let Some(level) =
                        self.deduce_from_literal(deduction, source, element, pattern, inner, outer) =>
            {
                level
            }
            (ast::TypeKind::Array(inner), TypeKind::Null) if let Some(source) = source => {
                let empty = self.m.expr(source.span, self.m.slice_of(self.m.void()), ExprKind::ArrayLiteral(&[]));
                self.deduce_from_literal(deduction, empty, self.m.void(), pattern, inner, outer).unwrap_or(Match::None)
            }
            (ast::TypeKind::Pointer(inner), TypeKind::Pointer(next))
            | (ast::TypeKind::Array(inner), TypeKind::Slice(next)) => {
                self.deduce_referent(deduction, next, inner, outer)
            }
            (ast::TypeKind::Array(inner), TypeKind::Array(element, _)) => {
                self.deduce_referent(deduction, element, inner, outer).min(Match::Convert)
            }
            (ast::TypeKind::Index(inner, length), TypeKind::Array(element, actual)) => {
                let level = self.deduce_length(deduction, length, actual);
                if level == Match::None { level } else { self.deduce_referent(deduction, element, inner, outer) }
            }
            (ast::TypeKind::Index(inner, ast::TypeOrExpr::Type(key_pattern)), TypeKind::Assoc { key, value }) => {
                // `inout` stands for the constancy of the array, and its values keep their own.
                let outer = if deduction.is_call { outer - Qualifiers::INOUT } else { outer };
                // The key has the qualifiers of the whole only if the pattern gives them to it.
                let literal = source.filter(|source| {
                    matches!(source.kind, ExprKind::AssocLiteral(_)) && !deduction.mentions_deducible(key_pattern)
                });
                let level = without_conversion(self.deduce(deduction, key, key_pattern, Qualifiers::MUTABLE, literal));
                if level == Match::None {
                    level
                } else {
                    level.min(self.deduce_referent(deduction, value, inner, outer))
                }
            }
            (ast::TypeKind::Vector(inner), TypeKind::Vector(array)) => {
                self.deduce(deduction, self.m.qualify(array, ty.qualifiers), inner, outer, None)
            }
            (ast::TypeKind::Function(written), TypeKind::Function(signature)) => {
                self.deduce_signature(deduction, signature, written)
            }
            (ast::TypeKind::FunctionPointer(written), TypeKind::Pointer(function))
            | (ast::TypeKind::Delegate(written), TypeKind::Delegate(function))
                if function.is_function() =>
            {
                self.deduce_signature(deduction, function.signature().expect("it is a function"), written)
            }
            (ast::TypeKind::Delegate(written), TypeKind::Pointer(function))
                if source.is_some_and(
                    |source| matches!(source.kind, ExprKind::FunctionAddress(func) if self.is_literal(func)),
                ) =>
            {
                self.deduce_signature(deduction, function.signature().expect("it is a function"), written)
                    .min(Match::Convert)
            }
            (ast::TypeKind::Named(..), _) => self.deduce_named(deduction, ty, pattern),
            _ => Match::None,
        }
    }

    fn deduce_referent(
        &mut self,
        deduction: &mut Deduction,
        referent: Type,
        pattern: &'static ast::Type,
        outer: Qualifiers,
    ) -> Match {
        let is_void = matches!(pattern.kind, ast::TypeKind::Basic(ast::BasicType::Void));
        let level = self.deduce(deduction, referent, pattern, outer, None);
        if is_void && level == Match::None { Match::Convert } else { without_conversion(level) }
    }

    /// An array literal's elements can each convert, and the length of a literal or of a constant slice is known.
    fn deduce_from_literal(
        &mut self,
        deduction: &mut Deduction,
        source: Expr,
        element: Type,
        pattern: &ast::Type,
        inner: &'static ast::Type,
        outer: Qualifiers,
    ) -> Option<Match> {
        let mut level = Match::Exact;
        if let ast::TypeKind::Index(_, length) = pattern.kind {
            let actual = self.known_length(source)?;
            level = self.deduce_length(deduction, length, actual).min(Match::Convert);
        }
        let elements = match source.kind {
            ExprKind::ArrayLiteral([]) if element.is_void() && !deduction.mentions_unbound(inner) => {
                return Some(level);
            }
            ExprKind::ArrayLiteral([])
                if element.is_void()
                    && let Some(index) = deduction.named_by(unqualified(inner)) =>
            {
                // An empty array says less than the parameter's default does.
                if deduction.params[index].default.is_some() {
                    return Some(level);
                }
                return Some(level.min(self.deduce(
                    deduction,
                    element,
                    inner,
                    outer,
                    Some(self.m.expr(source.span, self.m.noreturn(), ExprKind::Null)),
                )));
            }
            ExprKind::ArrayLiteral([])
                if element.is_void()
                    && let ast::TypeKind::Array(innermost) = unqualified(inner).kind =>
            {
                return self.deduce_from_literal(deduction, source, element, inner, innermost, outer);
            }
            ExprKind::ArrayLiteral(elements) if !elements.is_empty() => elements,
            _ => {
                return (level != Match::Exact)
                    .then(|| level.min(self.deduce_referent(deduction, element, inner, outer)));
            }
        };
        Some(
            elements
                .iter()
                .take(16)
                .fold(level, |level, &value| level.min(self.deduce(deduction, element, inner, outer, Some(value)))),
        )
    }

    pub(super) fn deduce_length(&mut self, deduction: &mut Deduction, pattern: ast::TypeOrExpr, actual: u64) -> Match {
        let span = pattern.span();
        let is_same = match deduction.named_by_argument(pattern) {
            Some(index) if matches!(deduction.params[index].kind, Kind::Value(_) | Kind::Alias(_)) => {
                match deduction.values[index].get() {
                    Some(Entity::Value(known)) => known.0.as_int() == Some(actual),
                    _ => deduction.bind(index, Entity::value(self.size_expr(span, actual))),
                }
            }
            Some(_) => false,
            None => {
                let scope = deduction.scope.with(ScopeFlags::COMPILE_TIME);
                let wanted = self.attempt(|sema| {
                    let operand = sema.resolve_operand(scope, pattern)?;
                    let value = sema.to_value(scope, span, operand)?;
                    sema.evaluate_size(scope, value)
                });
                wanted.map_or(deduction.is_call, |wanted| wanted == actual)
            }
        };
        if is_same { Match::Exact } else { Match::None }
    }

    fn deduce_signature(
        &mut self,
        deduction: &mut Deduction,
        signature: &Signature,
        written: &'static ast::Signature,
    ) -> Match {
        let wanted = storage_of(written.attrs.storage) & Storage::INFERABLE;
        let has = if signature.attributes.contains(Storage::TRUSTED) {
            signature.attributes | Storage::SAFE
        } else {
            signature.attributes
        };
        if !has.contains(wanted) || (signature.variadic == Variadic::None) != (written.variadic == ast::Variadic::None)
        {
            return Match::None;
        }
        let mut level = written
            .return_type
            .map_or(Match::Exact, |result| self.deduce(deduction, signature.result, result, Qualifiers::MUTABLE, None));
        let mut params = signature.params;
        for (place, param) in written.params.iter().enumerate() {
            let Some(pattern) = param.ty else { return Match::None };
            if let Some(index) =
                deduction.named_by(pattern).filter(|&index| matches!(deduction.params[index].kind, Kind::Sequence))
            {
                let Some((taken, rest)) =
                    params.len().checked_sub(written.params.len() - place - 1).map(|count| params.split_at(count))
                else {
                    return Match::None;
                };
                params = rest;
                if !deduction
                    .bind(index, Entity::Sequence(self.m.collect(taken.iter().map(|param| Entity::Type(param.ty)))))
                {
                    return Match::None;
                }
                continue;
            }
            if !deduction.mentions_deducible(pattern)
                && let Some(TypeKind::Tuple(elements)) =
                    self.attempt(|sema| sema.resolve_type(deduction.scope, pattern)).map(|ty| ty.kind)
            {
                // The call itself will match these.
                let Some(rest) = params.get(elements.len()..) else { return Match::None };
                params = rest;
                continue;
            }
            let Some((actual, rest)) = params.split_first() else { return Match::None };
            params = rest;
            let passing = Storage::REF | Storage::OUT | Storage::LAZY;
            if storage_of(param.attrs.storage) & passing != actual.storage & passing {
                return Match::None;
            }
            let constancy = if param.attrs.storage.contains(ast::StorageClasses::IN) {
                Qualifiers::CONST
            } else {
                Qualifiers::MUTABLE
            };
            let found =
                self.deduce(deduction, actual.ty, pattern, qualifiers_of(param.attrs.storage).with(constancy), None);
            level = level.min(if deduction.is_call { found.max(Match::Const) } else { found });
        }
        if params.is_empty() { level } else { Match::None }
    }
}

/// The pattern without the qualifiers written around it.
pub(super) fn unqualified(mut pattern: &ast::Type) -> &ast::Type {
    while let ast::TypeKind::Qualified(_, inner) = pattern.kind {
        pattern = inner;
    }
    pattern
}

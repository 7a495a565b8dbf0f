//! `is(...)`.

use ast::{IsKeyword, IsTest};

use crate::prelude::*;

impl Sema {
    pub(crate) fn check_is(&mut self, scope: Scope, span: Span, syntax: &'static ast::Is) -> Checked<Expr> {
        let declares = scope.is(ScopeFlags::CONDITION);
        if let Some(name) = syntax.name.filter(|_| {
            !declares
                && !scope.is(ScopeFlags::COMPILE_TIME)
                && syntax.params.is_empty()
                && matches!(syntax.test, IsTest::Exists)
        }) {
            fail!(
                self,
                span,
                "misplaced-is-name",
                "`is` can declare `{name}` only in a `static if` or a `static assert`"
            );
        }
        let inner = scope.without(ScopeFlags::CONDITION | ScopeFlags::COMPILE_TIME).with(ScopeFlags::UNEVALUATED);
        let mut bound = SmallVec::new();
        let named = self.match_is(inner, syntax, &mut bound)?;
        if let Some(named) = named {
            let name = syntax.name.filter(|_| declares || scope.is(ScopeFlags::COMPILE_TIME));
            let is_checked = declares
                && matches!(scope.kind, ScopeKind::Local)
                && scope.body().is_some()
                && !scope.module.is_runtime.get();
            bound.insert_many(0, name.map(|name| (name, named)));
            let is_taken = |name: &Name| {
                scope.table.borrow().get(self.m, *name).or_else(|| self.imported_package(scope, *name)).is_some()
            };
            if let Some(name) = bound.iter().map(|binding| binding.0).find(|name| is_checked && is_taken(name)) {
                fail!(self, span, "duplicate-declaration", "`is` declares `{name}`, which this scope has already");
            }
            bound.into_iter().for_each(|(name, entity)| scope.bind(name, entity));
        }
        Ok(self.bool_expr(span, named.is_some()))
    }

    /// What the identifier would stand for, if the test holds.
    fn match_is(
        &mut self,
        scope: Scope,
        syntax: &'static ast::Is,
        bound: &mut SmallVec<[(Name, Entity); 4]>,
    ) -> Checked<Option<Entity>> {
        if let IsTest::Keyword(keyword @ (IsKeyword::Module | IsKeyword::Package)) = syntax.test {
            let subject = self.speculate(|sema| sema.resolve_operand(scope, ast::TypeOrExpr::Type(syntax.subject)));
            let Some(Operand::Symbol(symbol)) = subject else { return Ok(None) };
            let holds = if keyword == IsKeyword::Module { self.is_module(symbol) } else { self.is_package(symbol) };
            return Ok(holds.then_some(Entity::Symbol(symbol)));
        }
        let Some(subject) = self.speculate(|sema| sema.resolve_type(scope, syntax.subject)) else { return Ok(None) };
        let (pattern, is_exact) = match syntax.test {
            IsTest::Exists => return Ok(Some(self.type_entity(subject))),
            IsTest::Keyword(keyword) => return self.match_keyword(subject, keyword),
            IsTest::Converts(pattern) => (pattern, false),
            IsTest::Equals(pattern) => (pattern, true),
        };
        // A method's type is qualified as its `this` is.
        if let (TypeKind::Function(signature), ast::TypeKind::Qualified(written, _)) = (subject.kind, pattern.kind)
            && is_exact
            && !signature.this.contains(qualifiers_of(written))
        {
            return Ok(None);
        }
        let deduced_name = syntax.name.filter(|&name| mentions(pattern, name));
        if deduced_name.is_none() && syntax.params.is_empty() {
            let wanted = match syntax.name {
                Some(_) => self.speculate(|sema| sema.resolve_type(scope, pattern)),
                None => Some(self.resolve_type(scope, pattern)?),
            };
            let holds = wanted.is_some_and(|wanted| {
                if is_exact { is_same_type(subject, wanted) } else { self.type_converts(subject, wanted).is_some() }
            });
            return Ok(holds.then(|| self.type_entity(subject)));
        }
        let params = match deduced_name {
            Some(name) => {
                let own = ast::TemplateParameter {
                    span: pattern.span,
                    name,
                    kind: ast::TemplateParameterKind::Type,
                    specialization: None,
                    default: None,
                };
                self.m.slice(&[&[own], syntax.params].concat())
            }
            None => syntax.params,
        };
        let Some(deduced) = self.match_type_pattern(scope, subject, pattern, params, is_exact) else { return Ok(None) };
        bound.extend(params.iter().map(|param| param.name).zip(deduced));
        Ok(Some(self.type_entity(subject)))
    }

    fn match_keyword(&mut self, subject: Type, keyword: IsKeyword) -> Checked<Option<Entity>> {
        let itself = |holds: bool| holds.then_some(subject);
        let is_kind = |kind| matches!(subject.kind, TypeKind::Struct(aggregate) | TypeKind::Class(aggregate) if aggregate.kind == kind);
        let qualifiers =
            if let TypeKind::Function(signature) = subject.kind { signature.this } else { subject.qualifiers };
        let found = match (keyword, subject.kind) {
            (IsKeyword::Struct, _) => itself(is_kind(AggregateKind::Struct)),
            (IsKeyword::Union, _) => itself(is_kind(AggregateKind::Union)),
            (IsKeyword::Class, _) => itself(is_kind(AggregateKind::Class)),
            (IsKeyword::Interface, _) => itself(is_kind(AggregateKind::Interface)),
            (IsKeyword::Const, _) => itself(qualifiers.contains(Qualifiers::CONST)),
            (IsKeyword::Immutable, _) => itself(qualifiers.contains(Qualifiers::IMMUTABLE)),
            (IsKeyword::Inout, _) => itself(qualifiers.contains(Qualifiers::INOUT)),
            (IsKeyword::Shared, _) => itself(qualifiers.contains(Qualifiers::SHARED)),
            (IsKeyword::Enum, TypeKind::Enum(declaration)) => {
                Some(declaration.base.get().unwrap_or(self.m.basic(Basic::Int)))
            }
            (IsKeyword::Vector, TypeKind::Vector(inner)) | (IsKeyword::Delegate, TypeKind::Delegate(inner)) => {
                Some(inner)
            }
            (IsKeyword::Return, _) if subject.as_enum().is_none() => {
                subject.signature().map(|signature| signature.result)
            }
            (IsKeyword::Parameters, _) => subject.signature().map(|signature| self.m.tuple_of(signature.params)),
            (IsKeyword::Function, TypeKind::Function(signature)) => {
                let params = self.m.collect(
                    signature
                        .params
                        .iter()
                        .map(|param| Param { attributes: param.attributes, ..Param::of(param.ty, param.storage) }),
                );
                let tuple = self.m.plain(TypeKind::Tuple(params));
                return Ok(Some(
                    if params.iter().all(|param| param.storage.is_empty() && param.attributes.is_none()) {
                        self.type_entity(tuple)
                    } else {
                        Entity::Type(tuple)
                    },
                ));
            }
            (IsKeyword::Super, TypeKind::Class(class)) => {
                self.bases(class)?;
                let bases: Vec<Entity> =
                    class.base.get().iter().chain(class.interfaces.get()).map(|base| Entity::Type(base.ty())).collect();
                return Ok(Some(Entity::Sequence(self.m.slice(&bases))));
            }
            (IsKeyword::ArgTypes, _) => {
                let types = registers_of(self, subject)?.into_iter().map(|register| Entity::Type(register.ty(self.m)));
                return Ok(Some(Entity::Sequence(self.m.collect(types))));
            }
            _ => None,
        };
        Ok(found.map(Entity::Type))
    }
}

/// Sequences of types compare without the storage classes that they may carry from a parameter list.
fn is_same_type(left: Type, right: Type) -> bool {
    match (left.kind, right.kind) {
        (TypeKind::Tuple(left), TypeKind::Tuple(right)) => {
            left.iter().map(|param| param.ty).eq(right.iter().map(|param| param.ty))
        }
        _ => left == right,
    }
}

/// Whether `name` stands where a pattern could deduce it.
fn mentions(pattern: &ast::Type, name: Name) -> bool {
    use ast::TypeKind::*;
    let in_argument = |argument: &ast::TypeOrExpr| matches!(argument, ast::TypeOrExpr::Type(ty) if mentions(ty, name));
    match pattern.kind {
        Basic(_) => false,
        Named(root, segments) => segments.iter().enumerate().any(|(index, segment)| match segment {
            ast::Segment::Ident(ident) => {
                index == 0 && matches!(root, ast::TypeRoot::Scope) && ident.name == name
                    || ident.args.into_iter().flatten().any(in_argument)
            }
            ast::Segment::Index(index) => in_argument(index),
        }),
        Qualified(_, inner) | Pointer(inner) | Array(inner) | Slice(inner, ..) | Vector(inner) => mentions(inner, name),
        Index(inner, index) => mentions(inner, name) || in_argument(&index),
        Function(signature) | FunctionPointer(signature) | Delegate(signature) => signature
            .return_type
            .into_iter()
            .chain(signature.params.iter().filter_map(|param| param.ty))
            .any(|ty| mentions(ty, name)),
    }
}

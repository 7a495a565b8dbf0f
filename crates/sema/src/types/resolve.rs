//! What is written like a type. It may turn out to be a symbol, a value or a sequence.

use ast::StorageClasses as Written;

use crate::decl::signature::SignatureContext;
use crate::prelude::*;

const LONGEST_SEQUENCE: usize = 1 << 22;

/// `None` for `cent` and `ucent`.
pub(crate) fn basic_of(written: ast::BasicType) -> Option<Basic> {
    let index = written as usize;
    match index.checked_sub(ast::BasicType::Cent as usize) {
        None => Some(Basic::ALL[index]),
        Some(0 | 1) => None,
        Some(_) => Some(Basic::ALL[index - 2]),
    }
}

/// What a declaration's attributes say about the function types written in it.
#[derive(Clone, Copy, Default)]
struct Inherited {
    linkage: Linkage,
    storage: Written,
}

impl Sema {
    /// In a result or a cast, ldc2 reads `const(Sequence[name])` without its qualifier, and libraries rely on that.
    pub(crate) fn without_lost_qualifiers(&mut self, scope: Scope, written: &'static ast::Type) -> &'static ast::Type {
        match written.kind {
            ast::TypeKind::Pointer(inner) => match self.without_lost_qualifiers(scope, inner) {
                same if std::ptr::eq(same, inner) => written,
                bare => self.m.alloc(ast::Type { kind: ast::TypeKind::Pointer(bare), ..*written }),
            },
            ast::TypeKind::Qualified(
                _,
                inner @ &ast::Type { kind: ast::TypeKind::Index(base, ast::TypeOrExpr::Type(index)), .. },
            ) if index.as_identifier().is_some()
                && self
                    .attempt(|sema| sema.resolve_type(scope, base))
                    .is_some_and(|base| matches!(base.kind, TypeKind::Tuple(_))) =>
            {
                inner
            }
            _ => written,
        }
    }

    pub(crate) fn resolve_type(&mut self, scope: Scope, ty: &'static ast::Type) -> Checked<Type> {
        self.resolve_inner(scope, ty, Inherited::default())
    }

    pub(crate) fn resolve_linked_type(
        &mut self,
        scope: Scope,
        ty: &'static ast::Type,
        linkage: Linkage,
    ) -> Checked<Type> {
        self.resolve_inner(scope, ty, Inherited { linkage, storage: Written::NONE })
    }

    pub(crate) fn resolve_attributed(
        &mut self,
        scope: Scope,
        ty: &'static ast::Type,
        attrs: Attrs,
    ) -> Checked<Operand> {
        let applicable =
            Written::PURE | Written::NOTHROW | Written::NOGC | Written::SAFETY | Written::PROPERTY | Written::REF;
        self.resolve_written(scope, ty, Inherited { linkage: attrs.rest.linkage, storage: attrs.storage & applicable })
    }

    pub(crate) fn resolve_operand(&mut self, scope: Scope, written: ast::TypeOrExpr) -> Checked<Operand> {
        match written {
            ast::TypeOrExpr::Type(ty) => self.resolve_written(scope, ty, Inherited::default()),
            ast::TypeOrExpr::Expr(expr) => self.check_operand(scope, expr),
        }
    }

    /// Template arguments and the like, with sequences opened up.
    pub(crate) fn resolve_entities(
        &mut self,
        scope: Scope,
        written: &'static [ast::TypeOrExpr],
    ) -> Checked<Vec<Entity>> {
        let scope = scope.with(ScopeFlags::COMPILE_TIME).without(ScopeFlags::CONDITION);
        let mut entities = Vec::with_capacity(written.len());
        for &argument in written {
            let operand = self.resolve_operand(scope, argument)?;
            match self.to_entity(scope, argument.span(), operand)? {
                Entity::Sequence(elements) => entities.extend_from_slice(elements),
                Entity::Type(ty) if let TypeKind::Tuple(params) = ty.kind => {
                    entities.extend(params.iter().map(|param| Entity::Type(param.ty.canonical())))
                }
                // An instance is the same whatever the parameters of a function type are called.
                Entity::Type(ty) => entities.push(Entity::Type(self.m.as_template_argument(ty))),
                entity => entities.push(entity),
            }
            if entities.len() > LONGEST_SEQUENCE {
                return Err(self.exceed_limit(
                    argument.span(),
                    format!("a sequence may have at most {LONGEST_SEQUENCE} elements"),
                ));
            }
        }
        Ok(entities)
    }

    fn resolve_inner(&mut self, scope: Scope, ty: &'static ast::Type, inherited: Inherited) -> Checked<Type> {
        let mut operand = self.resolve_written(scope, ty, inherited)?;
        if let (Some(hiding), Some(name)) = (operand.callable(), ty.as_identifier())
            && hiding.symbol.span.start > ty.span.start
            && self.m.sources.location(hiding.symbol.span).file != self.m.sources.location(ty.span).file
        {
            // A function that a mixin adds later does not hide a type from what came before.
            operand = self
                .lookup_unless(scope, ty.span, name, |_, entity| entity == Entity::Symbol(hiding.symbol))?
                .unwrap_or(operand);
        }
        if let (Operand::Symbol(Symbol::Var(hiding)), Some(name)) = (operand, ty.as_identifier())
            && hiding.kind == VarKind::Parameter
            && scope.chain().any(|level| matches!(level.kind, ScopeKind::Arguments(_)))
        {
            // In `(Key, ref Key value) => …`, the first is a parameter's name, and hides nothing from the second.
            operand = self
                .lookup_unless(scope, ty.span, name, |level, _| matches!(level.kind, ScopeKind::Parameters(_)))?
                .unwrap_or(operand);
        }
        self.to_type(ty.span, operand)
    }

    fn resolve_written(&mut self, scope: Scope, written: &'static ast::Type, inherited: Inherited) -> Checked<Operand> {
        let span = written.span;
        let ty = match written.kind {
            ast::TypeKind::Basic(basic) => match basic_of(basic) {
                Some(basic) => self.m.basic(basic),
                None => {
                    fail!(self, span, "obsolete-type", "`{}` is obsolete: use `core.int128.Cent`", basic.spelling())
                }
            },
            ast::TypeKind::Named(root, segments) => return self.resolve_named(scope, span, root, segments),
            ast::TypeKind::Qualified(qualifiers, &ast::Type { kind: ast::TypeKind::Function(signature), .. }) => {
                let attrs = ast::Attributes { storage: signature.attrs.storage | qualifiers, ..signature.attrs };
                self.resolve_function_type(scope, self.m.alloc(ast::Signature { attrs, ..*signature }), inherited)?
            }
            ast::TypeKind::Qualified(qualifiers, inner) => {
                let inner = self.resolve_inner(scope, inner, inherited)?;
                self.m.qualify(inner, qualifiers_of(qualifiers))
            }
            ast::TypeKind::Pointer(inner) => {
                let pointee = self.resolve_inner(scope, inner, inherited)?;
                if matches!(pointee.kind, TypeKind::Tuple(_)) {
                    fail!(self, span, "bad-element-type", "there is no pointer to a sequence");
                }
                self.m.pointer_to(pointee)
            }
            ast::TypeKind::Array(inner) => match self.resolve_written(scope, inner, inherited)? {
                Operand::Type(element) if !matches!(element.kind, TypeKind::Tuple(_)) => {
                    self.m.slice_of(self.element_type(span, element)?)
                }
                operand => return self.index_operand(scope, span, operand, &[]),
            },
            ast::TypeKind::Index(inner, index) => {
                let operand = self.resolve_written(scope, inner, inherited)?;
                return self.resolve_index(scope, span, operand, index);
            }
            ast::TypeKind::Slice(inner, lower, upper) => {
                let operand = self.resolve_written(scope, inner, inherited)?;
                return self.index_operand(scope, span, operand, &[ast::IndexArgument::Range(lower, upper)]);
            }
            ast::TypeKind::Function(signature) => self.resolve_function_type(scope, signature, inherited)?,
            ast::TypeKind::FunctionPointer(signature) => {
                self.m.pointer_to(self.resolve_function_type(scope, signature, inherited)?)
            }
            ast::TypeKind::Delegate(signature) => {
                self.m.delegate_of(self.resolve_function_type(scope, signature, inherited)?)
            }
            ast::TypeKind::Vector(inner) => {
                let array = self.resolve_type(scope, inner)?;
                if array.array_length().is_none_or(|length| length == 0)
                    || array.element().and_then(Type::basic).is_none_or(|lane| lane.is_complex())
                {
                    fail!(
                        self,
                        span,
                        "bad-vector",
                        "a vector is made from a static array of numbers, not from `{array}`"
                    );
                }
                self.m.make_type(TypeKind::Vector(self.m.unqualified(array)), array.qualifiers)
            }
        };
        Ok(Operand::Type(ty))
    }

    fn element_type(&mut self, span: Span, element: Type) -> Checked<Type> {
        if element.is_function() || element.as_class().is_some_and(|class| class.has(Storage::SCOPE)) {
            fail!(self, span, "bad-element-type", "there is no array of `{element}`");
        }
        Ok(element.canonical())
    }

    fn resolve_function_type(
        &mut self,
        scope: Scope,
        syntax: &'static ast::Signature,
        inherited: Inherited,
    ) -> Checked<Type> {
        let linkage = Attrs { storage: Written::NONE, rest: Attrs::NONE.rest }.and(self.m, syntax.attrs).rest.linkage;
        let linkage = if linkage == Linkage::D { inherited.linkage } else { linkage };
        let context = SignatureContext { linkage, storage: inherited.storage, by_reference: 0, this: None };
        let signature = self.resolve_signature(scope, syntax, context)?.signature;
        if signature.result.has_inout() && !signature.takes_inout() {
            let span = syntax.return_type.map_or(Span::NONE, |result| result.span);
            fail!(self, span, "misplaced-inout", "a result can be `inout` only if a parameter or `this` is");
        }
        Ok(self.m.function_type(signature))
    }

    /// `operand[index]`: an array type, or an element.
    pub(crate) fn resolve_index(
        &mut self,
        scope: Scope,
        span: Span,
        operand: Operand,
        index: ast::TypeOrExpr,
    ) -> Checked<Operand> {
        let element = match operand {
            Operand::Type(element) if !matches!(element.kind, TypeKind::Tuple(_)) => {
                self.element_type(span, element)?
            }
            _ => {
                return self.index_operand(
                    scope,
                    span,
                    operand,
                    &[ast::IndexArgument::Single(self.as_expression(index))],
                );
            }
        };
        let scope = scope.with(ScopeFlags::COMPILE_TIME).without(ScopeFlags::UNEVALUATED);
        let length = match self.resolve_operand(scope, index)? {
            Operand::Type(key) | Operand::Sequence(&[Entity::Type(key)]) => {
                return self.assoc_type(span, key, element).map(Operand::Type);
            }
            Operand::Sequence(&[only]) => self.entity_operand(only),
            length => length,
        };
        let length = self.to_value(scope, span, length)?;
        let length = self.evaluate_size(scope, length)?;
        if length > i64::MAX as u64 {
            fail!(self, span, "bad-array-length", "{} cannot be the length of an array", length as i64);
        }
        Ok(Operand::Type(self.m.array_of(element, length)))
    }

    pub(crate) fn assoc_type(&mut self, span: Span, key: Type, value: Type) -> Checked<Type> {
        if key.is_void() || key.is_function() || value.is_void() || matches!(key.kind, TypeKind::Tuple(_)) {
            fail!(self, span, "bad-element-type", "there is no associative array from `{key}` to `{value}`");
        }
        // A key must not change while it is in the table.
        let key = match key.kind {
            TypeKind::Slice(inner) | TypeKind::Pointer(inner) if !inner.qualifiers.contains(Qualifiers::IMMUTABLE) => {
                self.m.unqualified(self.m.const_of(key))
            }
            _ => key,
        };
        Ok(self.m.assoc_of(key, value))
    }

    fn as_expression(&self, written: ast::TypeOrExpr) -> &'static ast::Expr {
        match written {
            ast::TypeOrExpr::Expr(expr) => expr,
            ast::TypeOrExpr::Type(ty) => self.m.alloc(ast::Expr { span: ty.span, kind: ast::ExprKind::Type(ty) }),
        }
    }

    pub(crate) fn resolve_named(
        &mut self,
        scope: Scope,
        span: Span,
        root: &'static ast::TypeRoot,
        segments: &'static [ast::Segment],
    ) -> Checked<Operand> {
        let (mut operand, rest) = match (*root, segments) {
            (ast::TypeRoot::Scope, [ast::Segment::Ident(first), rest @ ..]) => {
                (self.check_identifier(scope, scope, first)?, rest)
            }
            (ast::TypeRoot::Module, [ast::Segment::Ident(first), rest @ ..]) => {
                (self.check_module_identifier(scope, first)?, rest)
            }
            _ => (self.resolve_root(scope, span, root)?, segments),
        };
        // Inside a function template, its name means all its overloads again.
        if let (Operand::Symbol(own @ Symbol::Func(_)), [ast::Segment::Ident(ast::Ident { name, args: None, .. })]) =
            (operand, segments)
            && self.is_own_instance(scope, own, *name)
        {
            operand = self.lookup_template(scope, span, *name)?.unwrap_or(operand);
        }
        for segment in rest {
            operand = match *segment {
                // As in ldc2, what is written like a type also finds what a module imports privately.
                ast::Segment::Ident(ident)
                    if let Operand::Symbol(Symbol::Module(module)) = operand
                        && !scope.module.is_runtime.get()
                        && self.module_member(Some(scope.module), span, module, ident.name)?.is_none()
                        && module.path.get().is_some()
                        && let Some(entity) = self.module_member(Some(module), span, module, ident.name)?
                        && !matches!(entity, Entity::Symbol(symbol) if matches!(symbol, Symbol::Module(_)) || !self.is_visible(scope, symbol)) =>
                {
                    let member = self.found(scope, ident.span, entity)?;
                    self.apply_written_arguments(scope, member, ident)?
                }
                ast::Segment::Ident(ident) => {
                    let member = self.check_member(scope, operand, ident)?;
                    if let Some(text) = self.missing_import(scope, operand, member)? {
                        self.warn(
                            scope,
                            martite_diagnostics::Severity::Deprecation,
                            ident.span,
                            "undefined-name",
                            text,
                        );
                    }
                    member
                }
                ast::Segment::Index(index) => self.resolve_index(scope, span, operand, index)?,
            };
        }
        Ok(operand)
    }

    fn resolve_root(&mut self, scope: Scope, span: Span, root: &'static ast::TypeRoot) -> Checked<Operand> {
        match *root {
            ast::TypeRoot::Scope | ast::TypeRoot::Module => unreachable!("these roots are followed by an identifier"),
            ast::TypeRoot::Typeof(expr) => self.type_of_expression(scope, expr).map(Operand::Type),
            ast::TypeRoot::TypeofReturn => {
                let is_written = |func: &Func| self.func_state(*func).syntax.is_some();
                let function = std::iter::successors(scope.function, |func| func.owner()?.as_func()).find(is_written);
                match function.map(|func| func.signature().result) {
                    Some(result) if !matches!(result.kind, TypeKind::Inferred) => Ok(Operand::Type(result)),
                    Some(_) => {
                        fail!(self, span, "cannot-infer", "`typeof(return)` is not known before the first `return`")
                    }
                    None => fail!(
                        self,
                        span,
                        "misplaced-typeof-return",
                        "`typeof(return)` has a meaning only in a function"
                    ),
                }
            }
            ast::TypeRoot::Mixin(arguments) => {
                let source = self.mixin_source(scope, span, arguments)?;
                let written = self.parser.parse_type_or_expr(source).map_err(|error| self.report_now(error))?;
                self.nested(span, |sema| sema.resolve_operand(scope, written))
            }
            ast::TypeRoot::Traits(traits) => self.check_traits(scope, traits),
        }
    }

    fn type_of_expression(&mut self, scope: Scope, expr: &'static ast::Expr) -> Checked<Type> {
        let scope = scope
            .with(ScopeFlags::UNEVALUATED)
            .without(ScopeFlags::COMPILE_TIME | ScopeFlags::COMPILES | ScopeFlags::CONDITION);
        match self.check_operand(scope, expr)? {
            Operand::Type(ty) if !matches!(ty.kind, TypeKind::Tuple(_)) => {
                fail!(self, expr.span, "not-a-value", "`typeof` needs an expression, and `{ty}` is a type")
            }
            Operand::Type(tuple) => Ok(tuple),
            operand => self.operand_type(scope, expr.span, operand),
        }
    }
}

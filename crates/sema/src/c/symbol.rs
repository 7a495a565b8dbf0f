//! The symbols of C's identifiers, with their linkage; and the types and values of variables.

use super::{C, Site, Source, Symbols, c};
use crate::decl::attributes::Rest;
use crate::prelude::*;

/// The attributes of all of an entity's declarations together.
pub(super) fn attributes_of(entity: &c::Entity) -> (c::Flags, Vec<c::Attribute>) {
    let declarations = entity.declarations();
    let flags = declarations.iter().fold(c::Flags::empty(), |all, declaration| all | declaration.attrs.flags);
    (flags, declarations.iter().flat_map(|declaration| declaration.attrs.list).copied().collect())
}

/// The declaration that has the function's body. An `extern inline` one of GNU's is only an offer to inline.
pub(super) fn definition_of(entity: &c::Entity) -> Option<&'static c::Declaration> {
    let is_offer = |it: &c::Declaration| it.attrs.flags.contains(c::Flags::GNU_INLINE | c::Flags::EXTERN);
    entity.declarations().into_iter().find(|&it| it.body.is_some() && !is_offer(it))
}

pub(super) fn initializer_of(entity: &c::Entity) -> Option<c::Initializer> {
    entity.declarations().iter().find_map(|declaration| declaration.init)
}

/// Whether it is an array with no length.
pub(super) fn is_unsized(ty: &c::Type) -> bool {
    match ty.kind {
        c::TypeKind::Const(inner) => is_unsized(inner),
        c::TypeKind::Typedef(entity) => entity.declarations().first().is_some_and(|it| is_unsized(it.ty)),
        kind => matches!(kind, c::TypeKind::Array(_, None)),
    }
}

impl C<'_> {
    /// Where something that is local, or is not, has its symbol.
    pub(super) fn home(&self, is_local: bool) -> (Site, &'static Symbols) {
        match self.site.function.filter(|_| is_local) {
            Some(function) => (self.site, &function.symbols),
            None => (self.sema.c.files[&self.site.scope.module], &self.site.file.symbols),
        }
    }

    pub(super) fn head(&self, site: Site, name: Name, span: Span) -> Head {
        let head = Head::new(self.m, name, span, Some(site.scope.owner));
        head.linkage.set(Linkage::C);
        head
    }

    pub(super) fn symbol(&mut self, entity: &'static c::Entity) -> Symbol {
        let ((site, symbols), key) = (self.home(entity.is_local), std::ptr::from_ref(entity).cast());
        if let Some(&known) = symbols.borrow().get(&key) {
            return known;
        }
        if let c::EntityKind::Enumerator(tag) = entity.kind {
            self.tag_symbol(tag);
            return symbols.borrow()[&key];
        }
        let (flags, attributes) = attributes_of(entity);
        let origin = Origin { scope: site.scope, attrs: self.deprecation(flags, &attributes) };
        let symbol: Symbol = match entity.kind {
            c::EntityKind::Typedef { .. } => {
                self.sema.new_alias(origin, entity.name, entity.span, AliasSyntax::C).into()
            }
            c::EntityKind::Function => {
                let definition = definition_of(entity);
                let head = self.head(site, entity.name, definition.map_or(entity.span, |it| it.span));
                if entity
                    .declarations()
                    .iter()
                    .any(|it| matches!(it.ty.kind, c::TypeKind::Function(signature) if signature.is_stdcall))
                {
                    head.linkage.set(Linkage::Windows);
                }
                let func = Func::new(self.m, head, FuncKind::Plain, definition.is_some());
                self.sema.attach_function(func, origin, None, None);
                func.into()
            }
            _ => self.new_variable(origin, self.head(site, entity.name, entity.span), entity, flags).into(),
        };
        if flags.contains(c::Flags::DEPRECATED) {
            symbol.add_storage(Storage::DEPRECATED);
        }
        if flags.contains(c::Flags::EXPORT) {
            symbol.visibility.set(Visibility::Export);
        }
        if matches!(entity.kind, c::EntityKind::Function | c::EntityKind::Global) {
            self.set_linking(symbol, entity, flags, &attributes);
        }
        symbols.borrow_mut().insert(key, symbol);
        self.sema.c.sources.insert(symbol, (site, Source::Entity(entity)));
        symbol
    }

    fn deprecation(&self, flags: c::Flags, attributes: &[c::Attribute]) -> Attrs {
        let message = attributes.iter().find_map(|attribute| match *attribute {
            c::Attribute::Deprecation(&c::Expr { span, kind: c::ExprKind::String(bytes, _) }) => {
                let kind = ast::ExprKind::String(ast::StringLiteral { bytes, postfix: None, is_hex: false });
                Some(self.m.alloc(ast::Expr { span, kind }))
            }
            _ => None,
        });
        if !flags.contains(c::Flags::DEPRECATED) {
            return Attrs::NONE;
        }
        Attrs { rest: self.m.alloc(Rest { deprecation: message, ..*Attrs::NONE.rest }), ..Attrs::NONE }
    }

    fn new_variable(&mut self, origin: Origin, head: Head, entity: &c::Entity, flags: c::Flags) -> Var {
        let is_global = matches!(entity.kind, c::EntityKind::Global);
        let var = Var::new(self.m, head, if is_global { VarKind::Global } else { VarKind::Local }, None);
        if is_global && !flags.contains(c::Flags::THREAD_LOCAL) {
            var.add_storage(Storage::GSHARED);
        }
        if is_global && entity.declarations().iter().all(|it| it.attrs.has(c::Flags::EXTERN) && it.init.is_none()) {
            var.add_storage(Storage::EXTERN);
        }
        self.sema.attach_variable(var, origin, VarSyntax::C);
        var
    }

    fn set_linking(&mut self, symbol: Symbol, entity: &c::Entity, flags: c::Flags, attributes: &[c::Attribute]) {
        let is_inline_only = |it: &&c::Declaration| {
            it.attrs.has(c::Flags::INLINE) && !it.attrs.has(c::Flags::EXTERN | c::Flags::GNU_INLINE)
        };
        let mut extras = Extras::default();
        extras.linking.kind = match () {
            () if entity.is_local || flags.contains(c::Flags::STATIC) => LinkingKind::Private,
            () if flags.contains(c::Flags::WEAK) => LinkingKind::Weak,
            () if definition_of(entity).is_some() && entity.declarations().iter().all(is_inline_only) => {
                LinkingKind::OnDemand
            }
            () => LinkingKind::Usual,
        };
        if extras.linking.kind == LinkingKind::Private {
            extras.mangled_name = Some(self.private_name(symbol));
        }
        extras.linking.is_hidden = flags.contains(c::Flags::HIDDEN);
        extras.linking.is_retained = flags.contains(c::Flags::USED);
        extras.linking.is_naked = flags.contains(c::Flags::NAKED);
        if flags.intersects(c::Flags::ALWAYS_INLINE | c::Flags::NOINLINE) {
            extras.inline = Some(!flags.contains(c::Flags::NOINLINE));
        }
        for attribute in attributes {
            match *attribute {
                c::Attribute::AssemblerName(name) => extras.mangled_name = Some(name),
                c::Attribute::Section(name) => extras.linking.section = Some(name),
                c::Attribute::Constructor(_) | c::Attribute::Destructor(_) => extras.linking.is_retained = true,
                _ => {}
            }
        }
        symbol.extras.set(Some(self.m.alloc(extras)));
    }

    /// Several files may share an object, so a name that is private to one is made unique.
    pub(super) fn private_name(&mut self, symbol: Symbol) -> &'static str {
        let name = format!("{}.{}", symbol.name, self.site.scope.module.qualified_name());
        match matches!(symbol.parent, Some(Symbol::Func(_)))
            || symbol.as_var().is_some_and(|var| var.is(VarFlags::TEMPORARY))
        {
            true => self.m.text(&format!("{name}.{}", symbol.id)),
            false => self.m.text(&name),
        }
    }

    pub(super) fn refuse_unsupported(&mut self, span: Span, attributes: &[c::Attribute]) -> Checked<()> {
        match attributes.iter().find(|attribute| matches!(attribute, c::Attribute::Unsupported(_))) {
            Some(&c::Attribute::Unsupported(name)) => {
                fail!(self, span, "unsupported", "the attribute `{name}` is not supported")
            }
            _ => Ok(()),
        }
    }

    pub(super) fn variable_type(&mut self, var: Var, entity: &'static c::Entity) -> Checked<Type> {
        if let c::EntityKind::Enumerator(tag) = entity.kind {
            return self.enumerator_type(tag);
        }
        if matches!(entity.kind, c::EntityKind::Parameter) {
            return self.parameter_type(entity);
        }
        let (declarations, attributes) = (entity.declarations(), attributes_of(entity).1);
        let Some(&last) = declarations.last() else { fail!(self, var.span, "no-size", "`{}` has no type", var.name) };
        let written = declarations.iter().find(|it| !is_unsized(it.ty)).map_or(last.ty, |it| it.ty);
        self.refuse_unsupported(var.span, &attributes)?;
        self.is_static = var.kind == VarKind::Global;
        let (ty, value) = match (written.kind, initializer_of(entity)) {
            (
                c::TypeKind::Inferred | c::TypeKind::Const(c::Type { kind: c::TypeKind::Inferred, .. }),
                Some(c::Initializer::Expr(init)),
            ) => {
                let value = self.value(init)?;
                (value.ty, Some(value))
            }
            (_, Some(init)) if is_unsized(written) => {
                // The initialiser may take the array's address before its length is known.
                let provisional = self.resolve(written)?;
                var.ty.set(Some(provisional));
                let value = self.initializer(provisional, true, init)?;
                (value.ty, Some(value))
            }
            (_, None) if is_unsized(written) && entity.is_local => {
                fail!(self, var.span, "no-size", "the array `{}` needs a length or an initialiser", var.name)
            }
            (_, None) if is_unsized(written) && !var.has(Storage::EXTERN) => {
                let empty = self.resolve(written)?;
                (self.m.array_of(empty.element().unwrap_or(empty), 1), None)
            }
            _ => (self.resolve(written)?, None),
        };
        if ty.is_void() && !var.has(Storage::EXTERN) {
            fail!(self, var.span, "bad-variable-type", "`{}` cannot have the type `void`", var.name);
        }
        if let Some(align) = self.requested_alignment(&attributes)?.max(self.typedef_alignment(written)?) {
            var.extras.set(Some(self.m.alloc(Extras { align: Some(align), ..var.extras() })));
        }
        self.sema.var_state(var).inspect(|state| state.inferred_from.set(value));
        Ok(ty)
    }

    /// The initialiser of a variable whose type is known.
    pub(super) fn written_value(&mut self, var: Var, entity: &'static c::Entity) -> Checked<Option<Expr>> {
        match (self.sema.var_state(var).and_then(|state| state.inferred_from.get()), initializer_of(entity)) {
            (None, Some(init)) => self.initializer(var.ty(), false, init).map(Some),
            (known, _) => Ok(known),
        }
    }

    pub(super) fn global_value(&mut self, var: Var, entity: &'static c::Entity) -> Checked<Option<Expr>> {
        if var.has(Storage::EXTERN) || var.kind != VarKind::Global {
            return Ok(None);
        }
        self.is_static = true;
        match self.written_value(var, entity)? {
            Some(value) => self.constant(value).map(Some),
            None => self.zero(var.span, var.ty()).map(Some),
        }
    }
}

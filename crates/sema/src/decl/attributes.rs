//! The attributes that reach a declaration, from its own syntax and from the blocks around it.

use ast::StorageClasses as Written;

use crate::prelude::*;

#[derive(Clone, Copy)]
pub(crate) struct Attrs {
    pub storage: Written,
    pub rest: &'static Rest,
}

/// Few declarations change these, so most share them.
#[derive(Clone, Copy)]
pub(crate) struct Rest {
    pub linkage: Linkage,
    /// Whether the linkage is written `System`.
    pub is_system_linkage: bool,
    /// Imports are private by default, and all else is public.
    pub visibility: Option<ast::Visibility>,
    pub align: Option<&'static ast::Expr>,
    pub is_deprecated: bool,
    pub deprecation: Option<&'static ast::Expr>,
    pub user: &'static [ast::TypeOrExpr],
    pub pragmas: &'static [&'static ast::Pragma],
    pub cpp_scopes: &'static [ast::CppScope],
}

const PLAIN: Rest = Rest {
    linkage: Linkage::D,
    is_system_linkage: false,
    visibility: None,
    align: None,
    is_deprecated: false,
    deprecation: None,
    user: &[],
    pragmas: &[],
    cpp_scopes: &[],
};

const STORAGE: [(Written, Storage); 26] = [
    (Written::AUTO, Storage::AUTO),
    (Written::RETURN, Storage::RETURN),
    (Written::SCOPE, Storage::SCOPE),
    (Written::STATIC, Storage::STATIC),
    (Written::EXTERN, Storage::EXTERN),
    (Written::FINAL, Storage::FINAL),
    (Written::ABSTRACT, Storage::ABSTRACT),
    (Written::SYNCHRONIZED, Storage::SYNCHRONIZED),
    (Written::OVERRIDE, Storage::OVERRIDE),
    (Written::IN, Storage::IN),
    (Written::OUT, Storage::OUT),
    (Written::LAZY, Storage::LAZY),
    (Written::REF, Storage::REF),
    (Written::GSHARED, Storage::GSHARED),
    (Written::PURE, Storage::PURE),
    (Written::NOTHROW, Storage::NOTHROW),
    (Written::NOGC, Storage::NOGC),
    (Written::PROPERTY, Storage::PROPERTY),
    (Written::SAFE, Storage::SAFE),
    (Written::TRUSTED, Storage::TRUSTED),
    (Written::SYSTEM, Storage::SYSTEM),
    (Written::LIVE, Storage::LIVE),
    (Written::DISABLE, Storage::DISABLE),
    (Written::FUTURE, Storage::FUTURE),
    (Written::RVALUE, Storage::RVALUE),
    (Written::RETURN_SCOPE, Storage::RETURN_SCOPE),
];

pub(crate) fn storage_of(written: Written) -> Storage {
    if written.is_empty() {
        return Storage::empty();
    }
    STORAGE.iter().filter(|pair| written.contains(pair.0)).fold(Storage::empty(), |all, pair| all | pair.1)
}

pub(crate) fn qualifiers_of(written: Written) -> Qualifiers {
    let pairs = [
        (Written::CONST, Qualifiers::CONST),
        (Written::IMMUTABLE, Qualifiers::IMMUTABLE),
        (Written::SHARED, Qualifiers::SHARED),
        (Written::INOUT, Qualifiers::INOUT),
    ];
    pairs.iter().filter(|pair| written.contains(pair.0)).fold(Qualifiers::MUTABLE, |all, pair| all.with(pair.1))
}

/// Whether the pragma says something about the declarations under it, rather than doing something itself.
pub(crate) fn is_declaration_pragma(name: &str) -> bool {
    matches!(
        name,
        "inline"
            | "mangle"
            | "printf"
            | "scanf"
            | "Martite_dynamic_init"
            | "crt_constructor"
            | "crt_destructor"
            | "LDC_global_crt_ctor"
            | "LDC_global_crt_dtor"
            | "LDC_intrinsic"
            | "LDC_alloca"
            | "LDC_va_start"
            | "LDC_va_end"
            | "LDC_va_copy"
            | "LDC_va_arg"
            | "LDC_fence"
            | "LDC_atomic_load"
            | "LDC_atomic_store"
            | "LDC_atomic_cmp_xchg"
            | "LDC_atomic_rmw"
            | "LDC_inline_asm"
            | "LDC_inline_ir"
            | "LDC_extern_weak"
    )
}

impl Attrs {
    pub(crate) const NONE: Attrs = Attrs { storage: Written::NONE, rest: &PLAIN };

    pub(crate) fn has(self, storage: Written) -> bool {
        self.storage.intersects(storage)
    }

    /// These attributes, overridden by `own`.
    pub(crate) fn and(self, model: &Model, own: ast::Attributes) -> Attrs {
        let mut storage = self.storage;
        for exclusive in [
            Written::SAFETY,
            Written::CONST | Written::IMMUTABLE | Written::MANIFEST,
            Written::GSHARED | Written::SHARED,
        ] {
            if own.storage.intersects(exclusive) {
                storage = storage - exclusive;
            }
        }
        storage |= own.storage;
        if own.list.is_empty() {
            return Attrs { storage, rest: self.rest };
        }
        let mut rest = *self.rest;
        own.list.iter().for_each(|attribute| rest.add(model, attribute.kind));
        Attrs { storage, rest: model.alloc(rest) }
    }

    /// What passes into the members of an aggregate.
    pub(crate) fn for_members(self, model: &Model) -> Attrs {
        let storage = self.storage & (Written::SAFETY | Written::SYNCHRONIZED);
        let linkage = self.rest.linkage;
        Attrs { storage, rest: if linkage == Linkage::D { &PLAIN } else { model.alloc(Rest { linkage, ..PLAIN }) } }
    }

    /// What passes from a template into its members.
    pub(crate) fn for_instance(self, model: &Model) -> Attrs {
        let is_plain = self.rest.visibility.is_none() && !self.rest.is_deprecated;
        let rest = Rest { visibility: None, is_deprecated: false, ..*self.rest };
        Attrs { storage: self.storage, rest: if is_plain { self.rest } else { model.alloc(rest) } }
    }
}

impl Rest {
    fn add(&mut self, model: &Model, attribute: ast::AttributeKind) {
        match attribute {
            ast::AttributeKind::Linkage(linkage, scope) => {
                self.is_system_linkage = linkage == ast::Linkage::System;
                self.linkage = match linkage {
                    ast::Linkage::D => Linkage::D,
                    ast::Linkage::C | ast::Linkage::System => Linkage::C,
                    ast::Linkage::Cpp => Linkage::Cpp,
                    ast::Linkage::Windows => Linkage::Windows,
                    ast::Linkage::ObjectiveC => Linkage::ObjectiveC,
                };
                if !matches!(scope, ast::CppScope::None) {
                    self.cpp_scopes = model.slice(&[self.cpp_scopes, &[scope]].concat());
                }
            }
            ast::AttributeKind::Visibility(visibility) => self.visibility = Some(visibility),
            ast::AttributeKind::Align(align) => self.align = align,
            ast::AttributeKind::Deprecated(message) => (self.is_deprecated, self.deprecation) = (true, message),
            ast::AttributeKind::Pragma(pragma) if is_declaration_pragma(pragma.name.as_str()) => {
                self.pragmas = model.slice(&[self.pragmas, &[pragma]].concat());
            }
            ast::AttributeKind::Pragma(_) => {}
            ast::AttributeKind::User(list) if self.user.is_empty() => self.user = list,
            ast::AttributeKind::User(list) => self.user = model.slice(&[self.user, list].concat()),
        }
    }
}

impl Sema {
    pub(crate) fn visibility_of(&mut self, attrs: Attrs, default: Visibility) -> Visibility {
        match attrs.rest.visibility {
            None => default,
            Some(ast::Visibility::Private) => Visibility::Private,
            Some(ast::Visibility::Package([])) => Visibility::Package(None),
            Some(ast::Visibility::Package(path)) => Visibility::Package(Some(self.module_named(path))),
            Some(ast::Visibility::Protected) => Visibility::Protected,
            Some(ast::Visibility::Public) => Visibility::Public,
            Some(ast::Visibility::Export) => Visibility::Export,
        }
    }

    pub(crate) fn new_head(&mut self, scope: Scope, attrs: Attrs, name: Name, span: Span) -> Head {
        let head = Head::new(self.m, name, span, Some(scope.owner));
        head.visibility.set(self.visibility_of(attrs, Visibility::Public));
        head.linkage.set(attrs.rest.linkage);
        let deprecated = if attrs.rest.is_deprecated { Storage::DEPRECATED } else { Storage::empty() };
        head.storage.set(storage_of(attrs.storage) | deprecated);
        head
    }

    /// Evaluates the attributes that take arguments.
    pub(crate) fn apply_extras(&mut self, symbol: Symbol, Origin { scope, attrs }: Origin) -> Checked<()> {
        let rest = attrs.rest;
        if rest.align.is_none() && rest.pragmas.is_empty() && rest.cpp_scopes.is_empty() {
            return Ok(());
        }
        let scope = scope.with(ScopeFlags::COMPILE_TIME);
        let mut extras = symbol.extras();
        extras.align = rest.align.map(|align| self.alignment(scope, align)).transpose()?;
        for &pragma in rest.pragmas {
            self.m.focus.set(pragma.span);
            match (symbol, pragma.name.as_str()) {
                (Symbol::Var(var), "Martite_dynamic_init") if var.is(VarFlags::DYNAMIC) => {
                    extras.priority =
                        Some(self.pragma_priority(scope, pragma)?).filter(|&priority| priority != u16::MAX);
                }
                (_, "Martite_dynamic_init") => fail!(
                    self,
                    symbol.span,
                    "bad-pragma",
                    "`pragma(Martite_dynamic_init)` applies to a global or static variable that is defined here, which `{}` is not",
                    symbol.name
                ),
                (Symbol::Aggregate(_), "mangle") => self.rename_aggregate(scope, pragma, &mut extras)?,
                _ => self.apply_pragma(scope, pragma, &mut extras)?,
            }
        }
        let mut namespaces = Vec::new();
        for &cpp_scope in rest.cpp_scopes {
            match cpp_scope {
                ast::CppScope::None => {}
                ast::CppScope::Class | ast::CppScope::Struct => {
                    extras.cpp_mangles_as_class = Some(matches!(cpp_scope, ast::CppScope::Class))
                }
                ast::CppScope::Identifiers(names) => namespaces.extend(names),
                ast::CppScope::Strings(strings) => {
                    let facet = *self
                        .namespace_names
                        .entry((symbol, strings.as_ptr()))
                        .or_insert_with(|| self.m.alloc(Facet::default()));
                    namespaces.extend(
                        self.compute(facet, symbol, "C++ namespace", |sema| sema.evaluate_namespaces(scope, strings))?,
                    );
                }
            }
        }
        extras.cpp_namespaces = self.m.slice(&namespaces);
        symbol.extras.set(Some(self.m.alloc(extras)));
        Ok(())
    }

    pub(crate) fn alignment(&mut self, scope: Scope, align: &'static ast::Expr) -> Checked<u32> {
        let value = self.evaluate_expr(scope, align)?;
        match value.as_int().and_then(|bytes| u32::try_from(bytes).ok()) {
            Some(bytes) if bytes.is_power_of_two() && bytes <= 32768 => Ok(bytes),
            _ => fail!(
                self,
                align.span,
                "bad-alignment",
                "an alignment must be a power of two up to 32768, not `{value}`"
            ),
        }
    }

    /// `pragma(mangle)` on an aggregate takes a name, another aggregate, or both.
    fn rename_aggregate(&mut self, scope: Scope, pragma: &'static ast::Pragma, extras: &mut Extras) -> Checked<()> {
        for &argument in pragma.args {
            match self.resolve_operand(scope, argument)? {
                Operand::Type(ty) if ty.aggregate().is_some() => extras.mangled_like = ty.aggregate(),
                operand => {
                    let text = self.evaluate_text(scope, pragma.span, operand)?;
                    extras.mangled_name = Some(self.m.text(&text));
                }
            }
        }
        Ok(())
    }

    fn apply_pragma(&mut self, scope: Scope, pragma: &'static ast::Pragma, extras: &mut Extras) -> Checked<()> {
        match pragma.name.as_str() {
            "inline" => extras.inline = self.pragma_integer(scope, pragma)?.map(|value| value != 0),
            "mangle" => {
                let is_wide = matches!(pragma.args, [ast::TypeOrExpr::Expr(text)] if self.attempt(|sema| sema.check_expr(scope, text)).and_then(|it| it.ty.element()).is_some_and(|unit| unit.is(Basic::Wchar) || unit.is(Basic::Dchar)));
                let name = self.pragma_text(scope, pragma)?;
                if is_wide || name.is_empty() || name.contains('\0') {
                    fail!(
                        self,
                        pragma.span,
                        "bad-pragma",
                        "a symbol's name is a `string` that is not empty and has no NUL"
                    );
                }
                extras.mangled_name = Some(name);
            }
            "crt_constructor" | "LDC_global_crt_ctor" => {
                extras.crt_constructor = Some(self.pragma_priority(scope, pragma)?)
            }
            "crt_destructor" | "LDC_global_crt_dtor" => {
                extras.crt_destructor = Some(self.pragma_priority(scope, pragma)?)
            }
            "printf" | "scanf" => {}
            "LDC_profile_instr" => {
                let is_off = self.pragma_integer(scope, pragma)? == Some(0);
                extras.ldc_pragma = Some(("LDC_profile_instr", if is_off { "false" } else { "true" }));
            }
            name => {
                extras.ldc_pragma =
                    Some((name, if pragma.args.is_empty() { "" } else { self.pragma_text(scope, pragma)? }))
            }
        }
        Ok(())
    }

    fn pragma_priority(&mut self, scope: Scope, pragma: &'static ast::Pragma) -> Checked<u16> {
        let priority = self.pragma_integer(scope, pragma)?.map_or(Ok(u16::MAX), u16::try_from);
        priority.map_err(|_| error!(self, pragma.span, "bad-pragma", "a priority runs from 0 to 65535"))
    }

    pub(crate) fn pragma_integer(&mut self, scope: Scope, pragma: &'static ast::Pragma) -> Checked<Option<u64>> {
        let Some(&argument) = pragma.args.first() else { return Ok(None) };
        let operand = self.resolve_operand(scope, argument)?;
        let value = self.to_value(scope, pragma.span, operand)?;
        match self.evaluate(value)?.as_int() {
            Some(value) if pragma.args.len() == 1 => Ok(Some(value)),
            _ => fail!(self, pragma.span, "bad-pragma", "`pragma({})` takes one integer or `bool`", pragma.name),
        }
    }

    pub(crate) fn pragma_text(&mut self, scope: Scope, pragma: &'static ast::Pragma) -> Checked<&'static str> {
        let &[argument] = pragma.args else {
            fail!(self, pragma.span, "bad-pragma", "`pragma({})` takes one string", pragma.name)
        };
        let operand = self.resolve_operand(scope.with(ScopeFlags::COMPILE_TIME), argument)?;
        let text = self.evaluate_text(scope, pragma.span, operand)?;
        Ok(self.m.text(&text))
    }

    pub(crate) fn attributes_of(&mut self, symbol: Symbol) -> Checked<&'static [Entity]> {
        let (scope, written) = match (symbol, self.state(symbol)) {
            (Symbol::Overloads(_), _) => {
                return self.overloads(symbol)?.first().map_or(Ok(&[]), |&first| self.attributes_of(first));
            }
            (_, State::Var(&VarState { syntax: VarSyntax::Parameter(key), .. })) => {
                return self.parameter_attributes(key);
            }
            (Symbol::Module(module), _) => {
                let scope = self.module_scope(module)?;
                let header = self.module_state(module).syntax.get().and_then(|syntax| syntax.header);
                (scope, header.map_or(Attrs::NONE, |header| Attrs::NONE.and(self.m, header.attrs)).rest.user)
            }
            _ => match self.origin(symbol) {
                Some(origin) => (origin.scope, origin.attrs.rest.user),
                None => return Ok(&[]),
            },
        };
        if written.is_empty() {
            return Ok(&[]);
        }
        if let Some(&known) = self.user_attributes.get(&symbol) {
            return Ok(known);
        }
        let entities = self.resolve_entities(scope, written)?;
        let entities = self.m.slice(&entities);
        self.user_attributes.insert(symbol, entities);
        Ok(entities)
    }

    /// Whether `symbol` has the marker of that name from `core.attribute`.
    pub(crate) fn has_core_attribute(&mut self, symbol: Symbol, name: &str) -> Checked<bool> {
        let is_marker = |declaration: Enum| {
            declaration.name.as_str() == name && Symbol::from(declaration).module().qualified_name() == "core.attribute"
        };
        Ok(self
            .attributes_of(symbol)?
            .iter()
            .any(|entity| entity.as_type().and_then(Type::as_enum).is_some_and(is_marker)))
    }
}

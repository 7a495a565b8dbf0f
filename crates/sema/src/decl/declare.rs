//! Turning the syntax of a declaration into a symbol in a scope. Nothing is checked yet.

use ast::StorageClasses as Written;

use super::attributes::is_declaration_pragma;
use super::members::{Block, Group, Item, blocks_of};
use super::past_mixins;
use crate::prelude::*;
use crate::scope::Import;

impl Sema {
    pub(super) fn declare_all(&mut self, origin: Origin, decls: &'static [ast::Decl], items: &mut Vec<Item>) {
        for decl in decls {
            self.declare(origin, decl, items);
        }
    }

    pub(super) fn declare(&mut self, outer: Origin, decl: &'static ast::Decl, items: &mut Vec<Item>) {
        let scope = outer.scope;
        let origin = Origin { scope, attrs: outer.attrs.and(self.m, decl.attrs) };
        let mut namespaces = SmallVec::<[Name; 2]>::new();
        for attribute in decl.attrs.list {
            match attribute.kind {
                ast::AttributeKind::Pragma(pragma)
                    if pragma.name.as_str() == "lib" && !matches!(decl.kind, ast::DeclKind::Block(_)) =>
                {
                    error!(self, pragma.span, "bad-pragma", "`pragma(lib)` needs a `;` after it");
                }
                ast::AttributeKind::Pragma(pragma) if !is_declaration_pragma(pragma.name.as_str()) => {
                    items.push(Item::Pragma(self.m.alloc((scope, pragma, Cell::new(false)))));
                }
                ast::AttributeKind::Linkage(_, ast::CppScope::Identifiers(names)) => {
                    namespaces.extend_from_slice(names)
                }
                _ => {}
            }
        }
        let is_namespace = |it: &ast::Attribute| {
            matches!(it.kind, ast::AttributeKind::Linkage(_, ast::CppScope::Identifiers(_) | ast::CppScope::Strings(_)))
        };
        if matches!(decl.kind, ast::DeclKind::Block(_)) && decl.attrs.list.iter().any(is_namespace) {
            items.push(Item::NamespaceBlock(self.m.alloc((scope, decl))));
        }
        self.declare_in_namespaces(origin, &namespaces, decl, items);
    }

    fn declare_in_namespaces(
        &mut self,
        origin: Origin,
        names: &[Name],
        decl: &'static ast::Decl,
        items: &mut Vec<Item>,
    ) {
        let Some((&name, inner)) = names.split_first() else { return self.declare_kind(origin, decl, items) };
        let home = origin.scope.home();
        let known = home.table.borrow().get(self.m, name);
        let namespace = match known {
            Some(Entity::Symbol(Symbol::Namespace(namespace))) => namespace,
            _ => {
                let namespace =
                    Namespace(self.m.alloc(NamespaceData { head: self.new_head(home, origin.attrs, name, decl.span) }));
                let scope = origin.scope.enter_members(self.m, namespace.into());
                self.set_state(namespace, State::Namespace(self.m.alloc(NamespaceState { scope })));
                self.enter(origin.scope, namespace.into());
                home.table.borrow_mut().extra().mixins.push(namespace.into());
                namespace
            }
        };
        // The members are listed with those of the scope around, which is where their blocks are expanded from.
        let scope = self.namespace_state(namespace).scope;
        self.declare_in_namespaces(Origin { scope, ..origin }, inner, decl, items);
    }

    fn declare_kind(&mut self, origin: Origin, decl: &'static ast::Decl, items: &mut Vec<Item>) {
        let scope = origin.scope;
        let symbol: Symbol = match decl.kind {
            ast::DeclKind::Block(inner) => return self.declare_all(origin, inner, items),
            ast::DeclKind::Import(import) => return self.declare_import(origin, import, items),
            ast::DeclKind::Variable(variable) => self.new_variable(origin, variable).into(),
            // Only the unittests of the modules being compiled exist.
            ast::DeclKind::Function(function)
                if function.kind == ast::FunctionKind::Unittest
                    && !(scope.module.is_root.get() && self.m.options.unittests) =>
            {
                scope.members().inspect(|members| members.omitted_unittests.update(|count| count + 1));
                return;
            }
            ast::DeclKind::Function(function) => self.new_declared_function(origin, function).into(),
            ast::DeclKind::Aggregate(&ast::Aggregate { name: None, kind, members, .. }) => {
                if matches!(past_mixins(scope.owner), Symbol::Func(_) | Symbol::Module(_))
                    && !scope.module.is_runtime.get()
                {
                    error!(
                        self,
                        decl.span,
                        "misplaced-declaration",
                        "a struct or a union with no name can only be a member of another"
                    );
                }
                let mut inner = Vec::new();
                let rest = super::attributes::Rest { align: None, ..*origin.attrs.rest };
                let attrs = Attrs { rest: self.m.alloc(rest), ..origin.attrs };
                self.declare_all(Origin { scope, attrs }, members.unwrap_or_default(), &mut inner);
                let group = Group { origin, is_union: kind == ast::AggregateKind::Union, items: self.m.slice(&inner) };
                return items.push(Item::Group(self.m.alloc(group)));
            }
            ast::DeclKind::Aggregate(aggregate @ &ast::Aggregate { name: Some(name), .. }) => {
                self.new_aggregate(origin, name, aggregate).into()
            }
            ast::DeclKind::Enum(syntax @ &ast::Enum { name: Some(name), .. }) => {
                self.new_enum(origin, name, syntax).into()
            }
            ast::DeclKind::Enum(syntax) => {
                for member in self.new_enum_members(origin, syntax) {
                    self.enter(scope, member.into());
                    items.push(Item::Symbol(member.into()));
                }
                return;
            }
            ast::DeclKind::Alias(alias) => {
                self.new_alias(origin, alias.name, alias.span, AliasSyntax::Declared(alias)).into()
            }
            ast::DeclKind::Template(template) => self.new_template(origin, template, false).into(),
            ast::DeclKind::StaticAssert(assert) => {
                return items.push(Item::StaticAssert(self.m.alloc((scope, decl.span, assert, Cell::new(false)))));
            }
            ast::DeclKind::Conditional(conditional)
                if !matches!(conditional.condition, ast::Condition::StaticIf(_)) =>
            {
                let holds = self.check_condition(scope, decl.span, conditional.condition) == Ok(true);
                if !holds {
                    self.note_unset_condition(scope, decl.span, conditional.condition);
                }
                return self.declare_all(origin, if holds { conditional.then } else { conditional.otherwise }, items);
            }
            ast::DeclKind::Conditional(_)
            | ast::DeclKind::StaticForeach(_)
            | ast::DeclKind::Mixin(_)
            | ast::DeclKind::TemplateMixin(_)
            | ast::DeclKind::AliasAssign(_) => {
                return items.push(Item::Block(self.m.alloc(Block { origin, decl, items: Facet::default() })));
            }
            ast::DeclKind::SetVersion(_) | ast::DeclKind::SetDebug(_) => {
                return self.declare_condition_name(scope, decl);
            }
            ast::DeclKind::AliasThis(_) | ast::DeclKind::DisableNew => {
                return self.declare_aggregate_trait(origin, decl);
            }
        };
        self.enter(scope, symbol);
        items.push(Item::Symbol(symbol));
    }

    fn declare_aggregate_trait(&mut self, origin: Origin, decl: &'static ast::Decl) {
        let scope = origin.scope;
        let Symbol::Aggregate(aggregate) = past_mixins(scope.owner) else {
            error!(self, decl.span, "misplaced-declaration", "this can only be a member of a struct or a class");
            return;
        };
        let state = self.aggregate_state(aggregate);
        match decl.kind {
            ast::DeclKind::AliasThis(name) if state.alias_this.replace(Some(name)).is_some() => {
                error!(self, decl.span, "duplicate-alias-this", "`{}` can have only one `alias this`", aggregate.name);
            }
            ast::DeclKind::AliasThis(_) => state.alias_this_origin.set(Some((decl.span, origin))),
            _ => state.disables_new.set(true),
        }
    }

    /// Makes `symbol` known in `scope`. A clash is logged.
    pub(crate) fn enter(&mut self, scope: Scope, symbol: Symbol) {
        let home = scope.home();
        if let Symbol::Func(function) = home.owner
            && !matches!(symbol, Symbol::Alias(_))
        {
            symbol.local_number.set(self.count_name(function.into(), symbol.name));
        }
        let added = home.table.borrow_mut().add(symbol);
        if let Err(other) = added {
            let first = if let Entity::Symbol(other) = other { other.span } else { Span::NONE };
            self.report_lazily(move || {
                Diagnostic::error(symbol.span, "duplicate-declaration", format!("`{}` is declared twice", symbol.name))
                    .with_note(first, "the other declaration is here")
            });
        }
    }

    /// How many times `name` has been counted under `parent` before.
    pub(crate) fn count_name(&mut self, parent: Symbol, name: Name) -> u16 {
        let count = self.name_counts.entry((parent, name)).or_default();
        std::mem::replace(count, count.wrapping_add(1))
    }

    /// `stem_L3_C7`, with a number after it if that is taken.
    pub(crate) fn positional_name(&mut self, parent: Symbol, stem: Name, span: Span) -> Name {
        let place = self.m.sources.location(span);
        let name = self.name(&format!("{stem}_L{}_C{}", place.line, place.column));
        match self.count_name(parent, name) {
            0 => name,
            count => self.name(&format!("{name}_{count}")),
        }
    }

    fn declare_import(&mut self, origin: Origin, import: &'static ast::Import, items: &mut Vec<Item>) {
        let scope = origin.scope;
        let module = self.note_import(scope, import.span, import.path);
        let visibility = self.visibility_of(origin.attrs, Visibility::Private);
        if self.m.options.lists_imports {
            let (importer, is_static) = (scope.module, origin.attrs.has(Written::STATIC));
            let declared =
                crate::program::DeclaredImport { importer, imported: module, visibility, is_static, syntax: import };
            self.modules.declared_imports.push(declared);
            // The list names each import's file.
            if !importer.is_runtime.get() && !self.module_state(module).is_listed.replace(true) {
                self.modules.imported.push(module);
            }
        }
        items.push(Item::Import(self.m.alloc((scope, import.span, module))));
        let renamed = import.rename.map(|name| (name, import.span, None));
        let bound = import
            .bindings
            .iter()
            .map(|binding| (binding.rename.unwrap_or(binding.name), binding.span, Some(binding.name)));
        for (name, span, member) in renamed.into_iter().chain(bound) {
            let alias = self.new_alias(origin, name, span, AliasSyntax::Imported(module, member));
            alias.visibility.set(visibility);
            // Importing what a scope already declares under that name changes nothing.
            if scope.home().table.borrow_mut().add(alias.into()).is_ok() {
                items.push(Item::Symbol(alias.into()));
            }
        }
        if import.rename.is_none() && import.bindings.is_empty() {
            let root = self.module_named(&import.path[..1]);
            let import = Import { module, root, visibility, is_static: origin.attrs.has(Written::STATIC) };
            scope.home().table.borrow_mut().extra().imports.push(import);
            scope
                .home()
                .table
                .borrow_mut()
                .extra()
                .shown_imports
                .extend((visibility != Visibility::Private).then_some(import));
            if scope.home().parent().is_none() {
                self.module_state(scope.module).imported_names.borrow_mut().clear();
            }
        }
    }

    pub(super) fn declare_block(&mut self, block: &'static Block, items: &mut Vec<Item>) -> Checked<()> {
        let Block { origin, decl, .. } = *block;
        let scope = origin.scope;
        match decl.kind {
            ast::DeclKind::Conditional(conditional) => {
                let holds = self.check_condition(scope, decl.span, conditional.condition)?;
                self.declare_expanded(origin, if holds { conditional.then } else { conditional.otherwise }, items)
            }
            ast::DeclKind::StaticForeach(each) => {
                let iterations = self.static_foreach_scopes(scope, decl.span, &each.head)?;
                iterations
                    .into_iter()
                    .try_for_each(|scope| self.declare_expanded(Origin { scope, ..origin }, each.body, items))
            }
            ast::DeclKind::Mixin(arguments) => {
                let source = self.mixin_source(scope, decl.span, arguments)?;
                let parsed = self.parser.parse_decls(source);
                let decls = self.accept_parsed(scope, parsed)?;
                self.nested(decl.span, |sema| sema.declare_expanded(origin, decls, items))
            }
            ast::DeclKind::TemplateMixin(mixin) => {
                items.push(Item::Symbol(self.mix_in(origin, decl.span, mixin)?.into()));
                Ok(())
            }
            ast::DeclKind::AliasAssign(assignment) => self.reassign_alias(scope, assignment),
            _ => unreachable!("only these declarations become blocks"),
        }
    }

    /// Declares `decls`, and expands their blocks at once.
    pub(super) fn declare_expanded(
        &mut self,
        origin: Origin,
        decls: &'static [ast::Decl],
        items: &mut Vec<Item>,
    ) -> Checked<()> {
        let start = items.len();
        self.declare_all(origin, decls, items);
        let mut blocks = Vec::new();
        blocks_of(&items[start..], &mut blocks);
        blocks.into_iter().try_for_each(|block| self.expand_block(block))
    }
}

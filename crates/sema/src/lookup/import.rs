//! Names that imports bring in.

use crate::prelude::*;
use crate::scope::Import;

/// One search through imports.
struct Search {
    name: Name,
    /// Whose code asks; `None` sees everything.
    viewer: Option<Module>,
    /// What marks the modules that it has visited.
    number: u32,
    found: SmallVec<[Entity; 2]>,
}

impl Search {
    /// The runtime is known to be valid, so a name that cannot be overloaded has only one meaning there, and the rest
    /// of its imports need not be loaded.
    fn is_settled(&self) -> bool {
        self.viewer.is_some_and(|viewer| viewer.is_runtime.get())
            && matches!(
                self.found.first(),
                Some(Entity::Symbol(Symbol::Aggregate(_) | Symbol::Enum(_) | Symbol::Var(_)))
            )
    }
}

fn import_at(scope: Scope, outside: bool, index: usize) -> Option<Import> {
    let table = scope.table.borrow();
    let extra = table.extra.as_ref()?;
    if outside { &extra.shown_imports } else { &extra.imports }.get(index).copied()
}

impl Sema {
    fn new_search(&mut self, name: Name, viewer: Option<Module>) -> Search {
        self.modules.searches += 1;
        Search { name, viewer, number: self.modules.searches, found: SmallVec::new() }
    }
    pub(super) fn lookup_imports(&mut self, scope: Scope, span: Span, name: Name) -> Checked<Option<Entity>> {
        if scope.module.is_runtime.get()
            && let Some(entity) = self.object_type_name(name)?
        {
            return Ok(Some(entity));
        }
        for level in scope.chain() {
            if level.table.borrow().extra.is_none() && !matches!(level.owner, Symbol::Aggregate(_)) {
                continue;
            }
            let cache = level.parent().is_none().then(|| &self.module_state(level.module).imported_names);
            if let Some(&known) = cache.map(RefCell::borrow).as_ref().and_then(|cache| cache.get(&name)) {
                return Ok(known);
            }
            let mut search = self.new_search(name, Some(level.module));
            self.search_imports(level, false, &mut search)?;
            let entity = self.merge_candidates(span, name, &search.found)?;
            if let Some(cache) = cache.filter(|_| self.modules.running_blocks == 0) {
                cache.borrow_mut().insert(name, entity);
            }
            if entity.is_some() {
                return Ok(entity);
            }
        }
        Ok(None)
    }

    /// What a `public import` among the members of `aggregate` makes of `name`.
    pub(crate) fn imported_by_aggregate(
        &mut self,
        viewer: Module,
        span: Span,
        aggregate: Aggregate,
        name: Name,
    ) -> Checked<Option<Entity>> {
        let Some(scope) =
            self.aggregate_state(aggregate).scope.get().filter(|&scope| import_at(scope, true, 0).is_some())
        else {
            return Ok(None);
        };
        let mut search = self.new_search(name, Some(viewer));
        self.search_imports(scope, true, &mut search)?;
        self.merge_candidates(span, name, &search.found)
    }

    /// `string`, `size_t`, `Exception` and the other types that `object` declares.
    fn object_type_name(&mut self, name: Name) -> Checked<Option<Entity>> {
        let entity = self.object_scope()?.table.borrow().get(self.m, name);
        Ok(entity.filter(|entity| match *entity {
            Entity::Symbol(Symbol::Alias(alias)) => {
                matches!(self.alias_state(alias).syntax, AliasSyntax::Declared(_))
                    && alias.visibility.get() == Visibility::Public
            }
            Entity::Symbol(Symbol::Aggregate(aggregate)) => aggregate.is_reference(),
            _ => false,
        }))
    }

    /// Searches what `scope` and its namespaces import. From `outside`, only what it imports visibly.
    fn search_imports(&mut self, scope: Scope, outside: bool, search: &mut Search) -> Checked<()> {
        if let Some(members) = scope.members() {
            self.expand_imports(scope, members, outside)?;
        }
        for import in (0..).map_while(|index| import_at(scope, outside, index)) {
            if search.is_settled() {
                break;
            }
            if outside && !self.is_visible_from(search.viewer, scope.module, import.visibility) {
                continue;
            }
            if outside && import.root.name == search.name && search.found.is_empty() {
                search.found.push(Entity::Symbol(import.root.into()));
            } else if !import.is_static {
                self.search_module(scope.module, import.module, search)?;
            }
        }
        let mixin_at = |index: usize| scope.table.borrow().extra.as_ref()?.mixins.get(index).copied();
        for mixin in (0..).map_while(mixin_at) {
            if let Some(inner) = self.member_scope(mixin)? {
                search
                    .found
                    .extend(self.imported_package(inner, search.name).filter(|_| !outside && search.found.is_empty()));
                // What a mixin imports is for its own members.
                if !matches!(mixin, Symbol::Instance(_)) {
                    self.search_imports(inner, outside, search)?;
                }
            }
        }
        Ok(())
    }

    /// An `importer` passes on only what it can see itself.
    fn search_module(&mut self, importer: Module, module: Module, search: &mut Search) -> Checked<()> {
        if self.module_state(module).searched_by.replace(search.number) == search.number {
            return Ok(());
        }
        let scope = self.module_scope(module)?;
        match self.own_member(scope, search.name, search.viewer != Some(module))? {
            Some(Entity::Symbol(symbol)) if !self.is_visible_from(search.viewer, module, symbol.visibility.get()) => {}
            Some(Entity::Symbol(symbol))
                if search.viewer.is_some_and(|viewer| viewer != module)
                    && !self.is_visible_from(Some(importer), module, symbol.visibility.get()) =>
            {
                self.module_state(module).searched_by.set(0)
            }
            Some(entity) => {
                let entity = self.without_private_imports(search.viewer, module, entity);
                // A declaration hides a package that only a public import names.
                search.found.retain(|found| !matches!(found, Entity::Symbol(Symbol::Module(_))));
                search.found.push(entity);
                return Ok(());
            }
            None => {}
        }
        self.search_imports(scope, true, search)
    }

    /// What a module imports selectively overloads with its own declarations only inside it.
    fn without_private_imports(&mut self, viewer: Option<Module>, module: Module, entity: Entity) -> Entity {
        let Entity::Symbol(Symbol::Overloads(set)) = entity else { return entity };
        let is_hidden = |member: &Symbol| {
            self.is_selective_import(Entity::Symbol(*member))
                && !self.is_visible_from(viewer, module, member.visibility.get())
        };
        if module.is_runtime.get() || !set.members.iter().any(is_hidden) {
            return entity;
        }
        let shown = set.members.iter().copied().filter(|member| !is_hidden(member)).collect();
        let set = self
            .modules
            .narrowed_sets
            .entry(shown)
            .or_insert_with_key(|shown| crate::scope::overloads_of(self.m, shown, false));
        Entity::Symbol((*set).into())
    }

    /// The package or module that an import in `scope` makes known by its first name.
    pub(crate) fn imported_package(&self, scope: Scope, name: Name) -> Option<Entity> {
        let table = scope.table.borrow();
        let roots = table.extra.as_ref()?.imports.iter().map(|import| import.root);
        let own = scope
            .parent()
            .is_none()
            .then(|| Symbol::from(scope.module).ancestors().last().unwrap_or(scope.module.into()));
        roots.map(Symbol::from).chain(own).find(|root| root.name == name).map(Entity::Symbol)
    }

    /// `module.name`: a module of the package, or a member of the module or of what it imports publicly.
    pub(crate) fn module_member(
        &mut self,
        viewer: Option<Module>,
        span: Span,
        module: Module,
        name: Name,
    ) -> Checked<Option<Entity>> {
        let state = self.module_state(module);
        let child = || state.children.borrow().get(&name).map(|&child| Entity::Symbol(child.into()));
        if let Some(viewer) = viewer.filter(|_| state.imported_at.get().is_none() && child().is_none()) {
            // The import may be in a block that nothing has needed to expand yet.
            let scope = self.module_scope(viewer)?;
            let mut search = self.new_search(name, Some(viewer));
            self.search_imports(scope, false, &mut search)?;
        }
        if state.imported_at.get().is_none() || child().is_some() {
            return Ok(child());
        }
        let package = self.module_scope(module).map(|scope| self.imported_package(scope, name))?;
        let is_own_import = |package: &Entity| {
            viewer == Some(module)
                && *package != Entity::Symbol(Symbol::from(module).ancestors().last().unwrap_or(module.into()))
        };
        Ok(self.exported_member(viewer, span, module, name)?.or_else(child).or(package.filter(is_own_import)))
    }

    pub(crate) fn exported_member(
        &mut self,
        viewer: Option<Module>,
        span: Span,
        module: Module,
        name: Name,
    ) -> Checked<Option<Entity>> {
        let scope = self.module_scope(module)?;
        let own = self.own_member(scope, name, viewer != Some(module))?;
        if own.is_some_and(|own| !matches!(own, Entity::Symbol(symbol) if !self.is_visible_from(viewer, module, symbol.visibility.get()))) {
            return Ok(own);
        }
        let mut search = self.new_search(name, viewer.or(Some(module)));
        self.module_state(module).searched_by.set(search.number);
        self.search_imports(scope, viewer != Some(module), &mut search)?;
        Ok(self.merge_candidates(span, name, &search.found)?.or(own))
    }

    /// Whether code can name `package` in full: an import in scope, or one that such an import makes public, leads through it.
    pub(crate) fn is_package_in_reach(&mut self, scope: Scope, package: Module) -> Checked<bool> {
        let mut waiting: Vec<(Scope, bool)> = scope.chain().map(|level| (level, false)).collect();
        let leads_through =
            |module: Module| module == package || module.ancestors().any(|outer| outer == package.into());
        let mut seen = FxHashSet::default();
        while let Some((level, is_outside)) = waiting.pop() {
            if let Some(members) = level.members() {
                self.expand_imports(level, members, is_outside)?;
            }
            if let Symbol::Aggregate(class) = level.owner {
                waiting.extend(class.lineage().skip(1).filter_map(|base| {
                    Some((self.aggregate_state(base).scope.get().filter(|_| seen.insert(base.id))?, false))
                }));
            }
            let mixins = level.table.borrow().extra.as_ref().map(|extra| extra.mixins.clone()).unwrap_or_default();
            for mixin in mixins {
                waiting.extend(self.member_scope(mixin)?.map(|inner| (inner, is_outside)));
            }
            let imports = (0..).map_while(|index| import_at(level, false, index));
            let visible: Vec<Import> = imports
                .filter(|it| !is_outside || self.is_visible_from(Some(scope.module), level.module, it.visibility))
                .collect();
            if leads_through(level.module) || visible.iter().any(|import| leads_through(import.module)) {
                return Ok(true);
            }
            for import in visible.into_iter().filter(|import| seen.insert(import.module.id)) {
                waiting.insert(0, (self.module_scope(import.module)?, true));
            }
        }
        Ok(false)
    }
}

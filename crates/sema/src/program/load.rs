//! Modules and packages by name, and loading them when a lookup needs it.

use std::path::Path;

use super::reader::{Parsed, Request};
use crate::prelude::*;
use crate::scope::Import;

/// The packages of the prebuilt libraries.
const RUNTIME_PACKAGES: [&str; 5] = ["object", "core", "std", "etc", "ldc"];

impl Sema {
    /// The handle of a module or package. Nothing is read yet.
    pub(crate) fn module_named(&mut self, path: &[Name]) -> Module {
        let (&name, packages) = path.split_last().expect("a module's path has a name");
        let parent = (!packages.is_empty()).then(|| self.module_named(packages));
        let known = match parent {
            Some(parent) => self.module_state(parent).children.borrow().get(&name).copied(),
            None => self.modules.top_level.get(&name).copied(),
        };
        if let Some(module) = known {
            return module;
        }
        let head = Head::new(self.m, name, Span::NONE, parent.map(Symbol::from));
        let is_runtime = Cell::new(RUNTIME_PACKAGES.contains(&path[0].as_str()));
        let module = Module(self.m.alloc(ModuleData {
            head,
            path: Cell::new(None),
            is_root: Cell::new(false),
            is_c: Cell::new(false),
            is_runtime,
        }));
        self.set_state(module, State::Module(self.m.alloc(ModuleState::default())));
        match parent {
            Some(parent) => self.module_state(parent).children.borrow_mut().insert(name, module),
            None => self.modules.top_level.insert(name, module),
        };
        module
    }

    /// A module whose source is part of the compiler. It is trusted as the runtime is.
    pub(crate) fn embedded_module(&mut self, name: &str, text: &str) -> Checked<Module> {
        let module = self.module_named(&[self.m.name(name)]);
        if self.module_state(module).syntax.get().is_none() {
            let source = self.m.sources.add_file(&format!("{name}.d"), text.into());
            let source = source.map_err(|error| error!(self, Span::NONE, "too-much-source", "{error}"))?;
            let syntax = self
                .parser
                .parse_module(source, martite_syntax::Bodies::Lazy)
                .map_err(|error| self.report_now(error))?;
            module.is_runtime.set(true);
            self.module_state(module).syntax.set(Some(syntax));
        }
        Ok(module)
    }

    pub(crate) fn object_module(&mut self) -> Module {
        self.modules.object.unwrap_or_else(|| {
            let name = self.name("object");
            let object = self.module_named(&[name]);
            let imported_at = &self.module_state(object).imported_at;
            imported_at.set(imported_at.get().or(Some(Span::NONE)));
            *self.modules.object.insert(object)
        })
    }

    /// Notes that the code at `scope` imports a module. Only the runtime's own imports are trusted to exist.
    pub(crate) fn note_import(&mut self, scope: Scope, span: Span, path: &[Name]) -> Module {
        let module = self.module_named(path);
        let state = self.module_state(module);
        if state.imported_at.get().is_none() {
            state.imported_at.set(Some(span));
        }

        if scope.function.is_some()
            && self.is_speculating()
            && !scope.module.is_runtime.get()
            && self.attempt(|sema| sema.module_scope(module)).is_none()
        {
            // Code may ask whether a module exists.
            return module;
        }
        let is_instantiated = matches!(scope.owner, Symbol::Instance(_)) || scope.owner.instance().is_some();
        let importer = self.modules.current_root.filter(|_| is_instantiated).unwrap_or(scope.module);
        let mut imports = self.module_state(importer).imports.borrow_mut();
        if module != importer && !imports.contains(&module) {
            imports.push(module);
            if !scope.module.is_runtime.get()
                && (state.scope.is_untouched() || !module.is_runtime.get())
                && !state.is_listed.replace(true)
            {
                self.modules.imported.push(module);
            }
        }
        module
    }

    pub(crate) fn import_path(&mut self, scope: Scope, span: Span, path: &[Name]) -> Checked<Module> {
        let module = self.note_import(scope, span, path);
        self.module_scope(module).map(|_| module)
    }

    #[inline]
    pub(crate) fn module_scope(&mut self, module: Module) -> Checked<Scope> {
        let state = self.module_state(module);
        self.compute(&state.scope, module, "contents", |sema| {
            let start = sema.m.timeline.start();
            let scope = sema.load_module(module);
            sema.m
                .timeline
                .end(start, "Import", state.imported_at.get().unwrap_or_default(), || module.qualified_name());
            scope
        })
    }

    fn load_module(&mut self, module: Module) -> Checked<Scope> {
        let state = self.module_state(module);
        let syntax = match state.syntax.get() {
            Some(syntax) => syntax,
            None => match self.read_module(module)? {
                declared if declared == module => state.syntax.get().expect("it has been read"),
                // The file declares another name, for which the imported one then stands.
                declared => return self.module_scope(declared),
            },
        };
        let scope = Scope::of_module(self.m, module);
        let object = self.object_module();
        if module != object && !module.is_c.get() {
            let import = Import { module: object, root: object, visibility: Visibility::Private, is_static: false };
            scope.table.borrow_mut().extra().imports.push(import);
        } else {
            scope.table.borrow_mut().extra();
        }
        let mut attributes = syntax.header.iter().flat_map(|header| header.attrs.list);
        if attributes.any(|attribute| matches!(attribute.kind, ast::AttributeKind::Deprecated(_))) {
            module.add_storage(Storage::DEPRECATED);
        }
        self.declare_members(scope, Attrs::NONE, syntax.decls);
        if let Some(unit) = state.c_unit.get() {
            self.declare_c_file(scope, unit);
        }
        Ok(scope)
    }

    /// Gives the module that the file declares.
    fn read_module(&mut self, module: Module) -> Checked<Module> {
        let state = self.module_state(module);
        let (name, span) = (module.qualified_name(), state.imported_at.get().unwrap_or_default());
        let parsed = match self.modules.reader.read(&mut self.parser, Request::Module(name.clone())) {
            Ok(Some(parsed)) => parsed,
            Ok(None) => {
                let options = self.m.options;
                fail!(
                    self,
                    span,
                    "module-not-found",
                    "cannot find module `{name}`: no `{}.d` is on the import path{}",
                    name.replace('.', "/"),
                    crate::lookup::suggest_module(options, &name)
                )
            }
            Err(error) => {
                return Err(
                    self.report_now(Diagnostic { span: if error.span.is_none() { span } else { error.span }, ..error })
                );
            }
        };
        let imported = module;
        // A file with no `module` declaration is in no package, wherever it was found.
        let module = self.module_named(parsed.syntax.header.map_or(&[module.name], |header| header.path));
        let (name, state) = (module.qualified_name(), self.module_state(module));
        if module != imported {
            if module.is_root.get() {
                fail!(
                    self,
                    span,
                    "module-name-mismatch",
                    "`{}` is module `{}`, and must be imported by that name",
                    parsed.path,
                    module.qualified_name()
                );
            }
            imported.path.set(Some(parsed.path));
            if state.syntax.get().is_some() {
                return Ok(module);
            }
        }
        self.modules.reader.prefetch_imports(parsed);
        module.path.set(Some(parsed.path));
        module.is_runtime.set(parsed.is_runtime);
        state.syntax.set(Some(parsed.syntax));
        self.modules.files.push((Some(module), parsed.path));
        self.set_c_unit(module, parsed.c_unit);
        if is_included(self.m.options, &name) {
            module.is_root.set(true);
            module.is_runtime.set(false);
            self.modules.has_revised_root |= self.is_revised(module);
            self.modules.roots.push(module);
        }
        Ok(module)
    }

    pub(super) fn add_root(&mut self, request: Request) -> Checked<()> {
        let parsed = self.modules.reader.read(&mut self.parser, request).map_err(|error| self.report_now(error))?;
        parsed.map_or(Ok(()), |parsed| self.register_root(parsed))
    }

    fn set_c_unit(&mut self, module: Module, unit: Option<&'static martite_csyntax::Unit>) {
        module.is_c.set(unit.is_some());
        self.module_state(module).c_unit.set(unit);
        self.modules.files.extend(unit.iter().flat_map(|unit| &unit.headers).map(|&header| (None, header)));
    }

    pub(super) fn register_root(&mut self, Parsed { path, syntax, c_unit, .. }: Parsed) -> Checked<()> {
        syntax.errors.iter().for_each(|error| _ = self.report_now(error.clone()));
        let start = Span::new(syntax.span.start, syntax.span.start);
        let module = match syntax.header {
            Some(header) => self.module_named(header.path),
            None => {
                let stem = Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
                if c_unit.is_none()
                    && !martite_syntax::is_identifier(stem)
                    && !stem.chars().all(|character| character.is_alphanumeric() || character == '_')
                {
                    fail!(
                        self,
                        start,
                        "bad-module-name",
                        "`{stem}` is no identifier, so this file needs a `module` declaration"
                    );
                }
                let name = self.name(stem);
                self.module_named(&[name])
            }
        };
        if let Some(other) = module.path.replace(Some(path)) {
            if other == path {
                return Ok(());
            }
            fail!(self, start, "duplicate-module", "`{other}` is module `{}` too", module.qualified_name());
        }
        let state = self.module_state(module);
        state.syntax.set(Some(syntax));
        state.imported_at.set(Some(start));
        module.is_root.set(true);
        self.modules.has_revised_root |= self.is_revised(module);
        module.is_runtime.set(false);
        self.modules.files.push((Some(module), path));
        self.set_c_unit(module, c_unit);
        self.modules.roots.push(module);
        Ok(())
    }
}

/// Whether `-i` makes a root of the module. The longest pattern that matches decides.
fn is_included(options: &Options, name: &str) -> bool {
    let Some(patterns) = &options.include_imports else { return false };
    let covers = |package: &str| {
        package == "." || name.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let defaults = RUNTIME_PACKAGES.iter().map(|&package| (package, false));
    let given = patterns
        .iter()
        .map(|pattern| pattern.strip_prefix('-').map_or((pattern.as_str(), true), |package| (package, false)));
    let decisive =
        defaults.chain(given).filter(|rule| covers(rule.0)).max_by_key(|rule| rule.0.trim_matches('.').len());
    decisive.map_or_else(|| patterns.iter().all(|pattern| pattern.starts_with('-')), |rule| rule.1)
}

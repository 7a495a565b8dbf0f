//! The program as a whole: its modules, and checking those that are compiled.

pub(crate) mod contents;
pub(crate) mod full_check;
mod load;
mod reader;

pub(crate) use reader::parse_options;

use std::path::PathBuf;

use martite_syntax::Bodies;
use reader::{Reader, Request};

use crate::prelude::*;

pub(crate) struct Modules {
    pub roots: Vec<Module>,
    /// Top-level modules and packages.
    top_level: FxHashMap<Name, Module>,
    /// Modules outside the runtime that are imported, and so must be loaded even if nothing is looked up in them.
    pub imported: Vec<Module>,
    reader: Reader,
    pub files: Vec<(Option<Module>, &'static str)>,
    /// The root module on whose behalf code is being checked.
    pub current_root: Option<Module>,
    /// The module whose own code, outside any template, has named what is being verified.
    pub needed_by: Option<Module>,
    /// How many modules' conditional blocks are being expanded. While any is, a lookup's answer may still change.
    pub running_blocks: u32,
    pub searches: u32,
    /// Whether a root is of an edition that checks `scope`.
    pub has_revised_root: bool,
    /// Overload sets across imports, so that the same ones make the same template argument.
    pub merged_sets: FxHashMap<Vec<Symbol>, Overloads>,
    /// Likewise those that are seen without their private imports.
    pub narrowed_sets: FxHashMap<Vec<Symbol>, Overloads>,
    object: Option<Module>,
    pub declared_imports: Vec<DeclaredImport>,
}

pub struct DeclaredImport {
    pub importer: Module,
    pub imported: Module,
    pub visibility: martite_model::Visibility,
    pub is_static: bool,
    pub syntax: &'static martite_syntax::ast::Import,
}

impl Modules {
    pub(crate) fn new(model: &'static Model) -> Self {
        Self {
            roots: Vec::new(),
            top_level: FxHashMap::default(),
            imported: Vec::new(),
            reader: Reader::new(model),
            files: Vec::new(),
            current_root: None,
            needed_by: None,
            running_blocks: 0,
            searches: 0,
            has_revised_root: false,
            merged_sets: FxHashMap::default(),
            narrowed_sets: FxHashMap::default(),
            object: None,
            declared_imports: Vec::new(),
        }
    }
}

impl Sema {
    /// Loads the given files, and checks all that they declare.
    pub fn check_program(&mut self, files: &[PathBuf]) -> Checked<()> {
        let requests: Vec<Request> = files.iter().cloned().map(Request::File).collect();
        self.modules.reader.prefetch(requests.iter().cloned().chain([Request::Module("object".into())]));
        let mut are_all_declared = true;
        for request in requests {
            are_all_declared &= self.add_root(request).is_ok();
        }
        if self.m.options.add_main && !self.has_main() {
            self.add_main_module()?;
        }
        if are_all_declared {
            self.check_roots();
        }
        if self.error_count() == 0 { Ok(()) } else { Err(Reported) }
    }

    /// Every source and string import that was read.
    pub fn files_read(&self) -> Vec<(Option<Module>, &'static str)> {
        self.modules.files.clone()
    }

    /// Empty unless the options ask for it.
    pub fn imports_declared(&self) -> &[DeclaredImport] {
        &self.modules.declared_imports
    }

    fn has_main(&mut self) -> bool {
        let name = self.name("main");
        self.modules.roots.clone().into_iter().any(|root| {
            self.modules.current_root = Some(root);
            let main =
                self.attempt(|sema| sema.module_scope(root).and_then(|scope| sema.own_member(scope, name, false)));
            matches!(main, Some(Some(Entity::Symbol(Symbol::Func(func)))) if func.has_body)
        })
    }

    fn add_main_module(&mut self) -> Checked<()> {
        let linkage = if self.m.options.better_c { "C" } else { "D" };
        let text = format!("extern ({linkage}) int main() {{ return 0; }}");
        let source = self
            .m
            .sources
            .add_file("__main.d", text)
            .map_err(|_| error!(self, Span::NONE, "too-much-source", "the program's source is over 4 GiB"))?;
        let syntax = self.parser.parse_module(source, Bodies::Eager).map_err(|error| self.report_now(error))?;
        self.register_root(reader::Parsed { path: "__main.d", syntax, c_unit: None, is_runtime: false })
    }

    /// Errors are counted as they are shown, so each step goes on whatever the last one found.
    fn check_roots(&mut self) {
        let (mut checked, mut loaded) = (0, 0);
        loop {
            if let Some(&root) = self.modules.roots.get(checked) {
                self.modules.current_root = Some(root);
                let start = self.m.timeline.start();
                let _ = self.check_module(root);
                self.m.timeline.end(start, "Check module", Span::NONE, || root.qualified_name());
                checked += 1;
            } else if let Some(&module) = self.modules.imported.get(loaded) {
                let _ = self.check_imported_module(module);
                loaded += 1;
            } else {
                return;
            }
            let _ = self.verify_pending(0);
            if self.within_limits().is_err() {
                return;
            }
        }
    }
}

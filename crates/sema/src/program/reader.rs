//! Finding, reading and parsing source files, ahead of need and on the other cores.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use martite_csyntax::Dialect;
use martite_diagnostics::{Source, SourceMap};
use martite_syntax::{Bodies, Interner, ParseOptions, Parser, decode_source};

use crate::prelude::*;

/// More threads than this find too little to parse.
const MAX_WORKERS: usize = 3;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Request {
    /// A file from the command line.
    File(PathBuf),
    /// A module, by its dotted name.
    Module(String),
}

#[derive(Clone, Copy)]
pub(super) struct Parsed {
    pub path: &'static str,
    pub syntax: &'static ast::Module,
    pub c_unit: Option<&'static martite_csyntax::Unit>,
    pub is_runtime: bool,
}

/// `Ok(None)` is a module that is nowhere on the import path.
pub(super) type Outcome = Result<Option<Parsed>, Diagnostic>;

enum Job {
    Queued,
    Running,
    Done(Outcome),
}

#[derive(Default)]
struct Queue {
    order: VecDeque<Request>,
    jobs: FxHashMap<Request, Job>,
    /// Until the command line's files are read, an import might name one of them.
    unread_files: usize,
    root_names: FxHashSet<String>,
}

struct Shared {
    options: &'static Options,
    sources: &'static SourceMap,
    names: &'static Interner,
    /// With links resolved.
    runtime_root: Option<PathBuf>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

pub(super) struct Reader(Arc<Shared>);

impl Reader {
    pub(super) fn new(model: &'static Model) -> Self {
        let shared = Arc::new(Shared {
            options: model.options,
            sources: model.sources,
            names: model.names,
            runtime_root: model.options.runtime_import_path.as_ref().and_then(|root| root.canonicalize().ok()),
            queue: Mutex::default(),
            changed: Condvar::new(),
        });
        let workers = (model.options.thread_count() - 1).min(MAX_WORKERS);
        for _ in 0..workers {
            let shared = Arc::clone(&shared);
            // Without a worker, the checker's thread does the reading itself.
            let _ = std::thread::Builder::new().stack_size(martite_syntax::STACK_SIZE).spawn(move || shared.work());
        }
        Self(shared)
    }

    pub(super) fn prefetch(&self, requests: impl IntoIterator<Item = Request>) {
        self.0.enqueue(requests);
    }

    /// The module that is used is likely to use what it imports.
    pub(super) fn prefetch_imports(&self, parsed: Parsed) {
        self.0.enqueue(self.0.imports_of(parsed.syntax, true));
    }

    pub(super) fn read(&self, parser: &mut Parser, request: Request) -> Outcome {
        let shared = &self.0;
        let mut queue = shared.lock();
        loop {
            let next = match queue.jobs.get(&request) {
                Some(Job::Done(outcome)) => return outcome.clone(),
                // While a worker has the file, read the next one of the command line.
                Some(Job::Running) => queue.take_next(true),
                Some(Job::Queued) | None => Some(request.clone()),
            };
            queue = match next {
                Some(next) => shared.run(queue, parser, next),
                None => shared.changed.wait(queue).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }
}

impl Queue {
    fn take_next(&mut self, files_only: bool) -> Option<Request> {
        loop {
            let next = self.order.front()?;
            let is_module = matches!(next, Request::Module(_));
            if is_module && (files_only || self.unread_files > 0) {
                return None;
            }
            let next = self.order.pop_front()?;
            let is_root = matches!(&next, Request::Module(name) if self.root_names.contains(name));
            if !is_root && matches!(self.jobs.get(&next), Some(Job::Queued)) {
                return Some(next);
            }
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn enqueue(&self, requests: impl IntoIterator<Item = Request>) {
        let mut queue = self.lock();
        for request in requests {
            if !queue.jobs.contains_key(&request) {
                queue.unread_files += usize::from(matches!(request, Request::File(_)));
                queue.jobs.insert(request.clone(), Job::Queued);
                queue.order.push_back(request);
            }
        }
        self.changed.notify_all();
    }

    fn work(&self) {
        let mut parser = Parser::new(self.names, self.sources, parse_options(self.options));
        let mut queue = self.lock();
        loop {
            queue = match queue.take_next(false) {
                Some(request) => self.run(queue, &mut parser, request),
                None => self.changed.wait(queue).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }

    fn run<'a>(
        &'a self,
        mut queue: MutexGuard<'a, Queue>,
        parser: &mut Parser,
        request: Request,
    ) -> MutexGuard<'a, Queue> {
        queue.jobs.insert(request.clone(), Job::Running);
        drop(queue);
        let outcome = self.parse(parser, &request);
        if let Ok(Some(parsed)) = outcome {
            self.enqueue(self.imports_of(parsed.syntax, !parsed.is_runtime));
        }
        let mut queue = self.lock();
        if let Request::File(path) = &request {
            queue.unread_files -= 1;
            let header = outcome.as_ref().ok().and_then(|parsed| parsed.as_ref()?.syntax.header);
            queue.root_names.extend(
                header.map(|header| dotted(header.path)).or(path.file_stem().map(|stem| stem.display().to_string())),
            );
        }
        queue.jobs.insert(request, Job::Done(outcome));
        self.changed.notify_all();
        queue
    }

    fn parse(&self, parser: &mut Parser, request: &Request) -> Outcome {
        let (path, bodies) = match request {
            Request::File(path) => (path.clone(), Bodies::Eager),
            Request::Module(name) => match self.find(name) {
                Some(path) => (path, Bodies::Lazy),
                None => return Ok(None),
            },
        };
        let name = path.display().to_string();
        let unreadable =
            |why: String| Diagnostic::error(Span::NONE, "unreadable-source", format!("cannot read `{name}`: {why}"));
        if martite_csyntax::is_c_file(&path) {
            let text = martite_csyntax::read_source(&path, &self.options.c_preprocessor).map_err(unreadable)?;
            let source = self.sources.add_file(&name, text).map_err(|error| unreadable(error.to_string()))?;
            return self.parse_c(parser, name.leak(), source).map(Some);
        }
        let read = || match &self.options.standard_input {
            Some(text) if name == martite_model::STANDARD_INPUT => Ok(text.clone()),
            _ => std::fs::read(&path).map_err(|error| unreadable(error.to_string())),
        };
        let text = match decode_source(read()?) {
            Ok(text) => text,
            Err(why) => return Err(Diagnostic::error(self.first_bad_character(&name, &read()?), "bad-encoding", why)),
        };
        let source =
            self.sources.add_file(&name, text).map_err(|_| unreadable("the program's source is over 4 GiB".into()))?;
        let is_runtime =
            bodies == Bodies::Lazy && self.runtime_root.as_ref().is_some_and(|root| self.is_under(&path, root));
        Ok(Some(Parsed { syntax: parser.parse_module(source, bodies)?, path: name.leak(), c_unit: None, is_runtime }))
    }

    fn parse_c(&self, parser: &mut Parser, path: &'static str, source: &'static Source) -> Result<Parsed, Diagnostic> {
        let (target, span) = (&self.options.target, source.span());
        self.sources.focuses.own().set(span);
        let is_windows = target.triple.contains("windows");
        let dialect = Dialect { has_wide_long: target.pointer_size == 8 && !is_windows, has_narrow_wchar: is_windows };
        let unit = &*Box::leak(Box::new(martite_csyntax::parse(source, self.names, dialect)?));
        let mut decls = Vec::new();
        for &import in &unit.imports {
            let text = self.sources.add_mixin(import, format!("import {};", self.sources.text(import)));
            decls.extend(
                parser.parse_decls(
                    text.map_err(|error| Diagnostic::error(import, "too-much-source", error.to_string()))?,
                )?,
            );
        }
        let header = unit.module_path.map(|path| ast::ModuleHeader {
            span,
            edition: martite_syntax::BASE_EDITION,
            attrs: ast::Attributes::NONE,
            path,
        });
        let syntax = Box::leak(Box::new(ast::Module { span, header, warnings: &[], errors: &[], decls: decls.leak() }));
        Ok(Parsed { path, syntax, c_unit: Some(unit), is_runtime: false })
    }

    /// The runtime may also be reached through a link, or from the current folder.
    fn is_under(&self, path: &Path, root: &Path) -> bool {
        self.options.runtime_import_path.as_ref().is_some_and(|given| path.starts_with(given))
            || path.canonicalize().is_ok_and(|path| path.starts_with(root))
    }

    fn first_bad_character(&self, name: &str, bytes: &[u8]) -> Span {
        let text = String::from_utf8_lossy(bytes).into_owned();
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0) as u32;
        self.sources
            .add_file(name, text)
            .map_or(Span::NONE, |source| Span::new(source.start + offset, source.start + offset))
    }

    fn find(&self, name: &str) -> Option<PathBuf> {
        let moved = self.options.module_locations.iter().rev().find_map(|(package, path)| {
            let rest = name.strip_prefix(package.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('.'))?;
            Some(path.trim_end_matches(".d").trim_end_matches('/').to_owned() + &rest.replace('.', "/"))
        });
        let relative = moved.unwrap_or_else(|| name.replace('.', "/"));
        let folders = std::iter::once(Path::new("")).chain(self.options.import_paths.iter().map(PathBuf::as_path));
        let find = |endings: &[&str]| {
            let in_folder = |folder: &Path| {
                endings.iter().map(|ending| folder.join(format!("{relative}{ending}"))).find(|path| path.is_file())
            };
            folders.clone().find_map(in_folder)
        };
        find(&[".di", ".d", "/package.di", "/package.d"]).or_else(|| find(&[".i", ".h", ".c"]))
    }

    /// The module-level imports that are certain to be declared: all of them, or those that a lookup in the module passes on to.
    fn imports_of(&self, module: &ast::Module, all: bool) -> Vec<Request> {
        let mut requests = Vec::new();
        self.collect_imports(module.decls, all, false, &mut requests);
        requests
    }

    fn collect_imports(&self, decls: &[ast::Decl], all: bool, is_public: bool, out: &mut Vec<Request>) {
        for decl in decls {
            let is_public = decl.attrs.list.iter().fold(is_public, |is_public, attribute| match attribute.kind {
                ast::AttributeKind::Visibility(visibility) => matches!(visibility, ast::Visibility::Public),
                _ => is_public,
            });
            match decl.kind {
                ast::DeclKind::Import(import) if import.bindings.is_empty() && (all || is_public) => {
                    out.push(Request::Module(dotted(import.path)));
                }
                ast::DeclKind::Import(import) if all && !is_public => out.push(Request::Module(dotted(import.path))),
                ast::DeclKind::Block(inner) => self.collect_imports(inner, all, is_public, out),
                ast::DeclKind::Conditional(&ast::ConditionalDecl {
                    condition: ast::Condition::Version(name),
                    then,
                    otherwise,
                }) => {
                    let is_set = self.options.versions.iter().any(|version| version == name.as_str());
                    self.collect_imports(if is_set { then } else { otherwise }, all, is_public, out);
                }
                _ => {}
            }
        }
    }
}

fn dotted(path: &[Name]) -> String {
    path.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(".")
}

pub(crate) fn parse_options(options: &martite_model::Options) -> ParseOptions {
    ParseOptions {
        unittests: options.unittests,
        in_takes_references: options.previews.contains(martite_model::Previews::IN),
    }
}

//! What the user may have meant by a name that was not found.

use crate::prelude::*;

/// Where newcomers' missing names usually are. Of two that have a name, the earlier is suggested.
const USUAL_MODULES: [&str; 14] = [
    "stdio",
    "algorithm",
    "array",
    "range",
    "conv",
    "string",
    "format",
    "math",
    "typecons",
    "traits",
    "meta",
    "exception",
    "random",
    "file",
];

/// Ends the message about a missing name. Most such errors are never shown, so comparing names waits until then.
#[derive(Clone, Copy)]
pub(crate) struct Suggestion {
    name: Name,
    /// The first table to search, and whether those around it count too.
    near: Option<(Scope, bool)>,
    module: Option<&'static str>,
}

impl Sema {
    pub(crate) fn suggest_for_name(&mut self, scope: Scope, name: Name) -> Suggestion {
        Suggestion { name, near: Some((scope, true)), module: self.usual_module_with(name) }
    }

    pub(crate) fn suggest_for_member(&mut self, operand: Operand, name: Name) -> Suggestion {
        let (ty, module) = match operand {
            Operand::Value(value) => (Some(value.ty), self.usual_module_with(name)),
            Operand::Type(ty) => (Some(ty), None),
            _ => (None, None),
        };
        let aggregate = ty.and_then(|ty| ty.pointee().unwrap_or(ty).aggregate());
        let members = aggregate.and_then(|aggregate| self.aggregate_state(aggregate).scope.get());
        Suggestion { name, near: members.map(|members| (members, false)), module }
    }

    fn usual_module_with(&mut self, name: Name) -> Option<&'static str> {
        if self.is_speculating() {
            return None;
        }
        USUAL_MODULES.into_iter().find(|module| {
            let path = ["std", module].map(|name| self.name(name));
            let module = self.module_named(&path);
            let found = self.attempt(|sema| sema.exported_member(None, Span::NONE, module, name));
            matches!(found.flatten(), Some(Entity::Symbol(symbol)) if symbol.visibility.get() == Visibility::Public)
        })
    }
}

impl std::fmt::Display for Suggestion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let wanted = self.name.as_str();
        if matches!(wanted, "this" | "super") {
            return write!(f, " as a type; did you mean `typeof({wanted})`?");
        }
        let levels =
            self.near.into_iter().flat_map(|(scope, all)| scope.chain().take(if all { usize::MAX } else { 1 }));
        let mut names: Vec<&str> =
            levels.flat_map(|it| it.table.borrow().names().collect::<Vec<_>>()).map(Name::as_str).collect();
        if !matches!(self.near, Some((_, true))) {
            names.extend(["length", "sizeof", "stringof"]);
        }
        match (self.module, nearest(wanted, &names)) {
            (Some(module), _) => write!(f, "; `import std.{module};` declares it"),
            (None, Some(name)) => write!(f, "; did you mean `{name}`?"),
            (None, None) => Ok(()),
        }
    }
}

fn nearest<'a>(wanted: &str, names: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let distance = |name: &str| strsim::osa_distance(&name.to_lowercase(), &wanted.to_lowercase());
    let others = names.iter().map(AsRef::as_ref).filter(|&name| name != wanted);
    let (distance, name) = others.map(|name| (distance(name), name)).min()?;
    (distance <= (wanted.len() / 3).min(2)).then_some(name)
}

/// Ends the message about a missing module.
pub(crate) fn suggest_module(options: &Options, name: &str) -> String {
    let (package, wanted) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
    let roots = options.import_paths.iter().cloned().chain([".".into()]);
    let entries = roots.flat_map(|root| root.join(package.replace('.', "/")).read_dir()).flatten().flatten();
    let sources = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|it| it == "d" || it == "di") || path.join("package.d").exists());
    let stems: Vec<String> = sources.filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())).collect();
    nearest(wanted, &stems).map(|stem| format!("; did you mean `{package}{stem}`?")).unwrap_or_default()
}

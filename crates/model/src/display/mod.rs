//! Symbols, types and expressions as `.stringof` and messages spell them.

mod expr;
mod types;

use std::fmt::{Display, Formatter, Result};

pub use expr::utf8_text;

use crate::{Entity, ExprKind, Instance, Symbol, Type, TypeKind};

/// Whether declarations inside what is shown come with their modules and parents.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    Short,
    /// But not those among a template's arguments.
    Qualified,
    /// The types among a template's arguments too.
    Throughout,
}

struct Named<T>(T, Naming);

impl Symbol {
    /// With its module and parents: `m.TC!int.TC`.
    pub fn qualified(self) -> impl Display {
        Named(self, Naming::Qualified)
    }

    /// As a TypeInfo names it: `m.TC!(m.S).TC`.
    pub fn run_time_name(self) -> impl Display {
        Named(self, Naming::Throughout)
    }
}

impl Type {
    /// With the module and parents of every declaration in it.
    pub fn qualified(self) -> impl Display {
        Named(self, Naming::Qualified)
    }
}

impl Display for Symbol {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        Named(*self, Naming::Short).fmt(f)
    }
}

impl Display for Entity {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        Named(*self, Naming::Short).fmt(f)
    }
}

impl Display for Named<Symbol> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Named(symbol, naming) = *self;
        if let (Naming::Qualified | Naming::Throughout, Some(parent)) = (naming, symbol.parent) {
            write!(f, "{}.", Named(parent, naming))?;
        }
        match (symbol, symbol.parent) {
            (Symbol::Instance(instance), _) if !instance.is_mixin => write_instance(f, instance, naming),
            (Symbol::Instance(mixin), _) if mixin.name.as_str().starts_with("__mixin") => {
                write_instance(f, mixin, naming)
            }
            // An eponymous aggregate goes by the name of its instance.
            (Symbol::Aggregate(_), Some(Symbol::Instance(instance)))
                if naming == Naming::Short && !instance.is_mixin && instance.name == symbol.name =>
            {
                write_instance(f, instance, naming)
            }
            _ => f.write_str(match symbol.name.as_str() {
                "__ctor" => "this",
                "__dtor" => "~this",
                name => name,
            }),
        }
    }
}

fn write_instance(f: &mut Formatter<'_>, instance: Instance, naming: Naming) -> Result {
    let arguments: Vec<Entity> = (instance.arguments.iter())
        .flat_map(
            |argument| if let Entity::Sequence(items) = argument { items } else { std::slice::from_ref(argument) },
        )
        .copied()
        .collect();
    write!(f, "{}!", instance.template.name)?;
    let named = |argument: Entity| {
        Named(
            argument,
            if naming == Naming::Throughout && argument.as_type().is_some() { naming } else { Naming::Short },
        )
    };
    match arguments[..] {
        [only] if needs_no_parens(only) => named(only).fmt(f),
        _ => write_list(f, "(", arguments.into_iter().map(named), ")"),
    }
}

fn needs_no_parens(argument: Entity) -> bool {
    match argument {
        Entity::Type(ty) => {
            ty.qualifiers.is_empty() && (matches!(ty.kind, TypeKind::Basic(_)) || types::string_alias(ty).is_some())
        }
        Entity::Value(value) => {
            matches!(value.0.kind, ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Null | ExprKind::String(_))
        }
        _ => false,
    }
}

impl Display for Named<Entity> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.0 {
            Entity::Type(ty) => Named(ty, self.1).fmt(f),
            Entity::Value(value) => value.0.fmt(f),
            Entity::Symbol(member @ Symbol::Var(_)) if let Some(owner @ Symbol::Enum(_)) = member.parent => {
                write!(f, "{}.{}", Named(owner, self.1), member.name)
            }
            Entity::Symbol(symbol) => Named(symbol, self.1).fmt(f),
            Entity::Sequence(items) => {
                let open = if items.iter().all(|item| item.as_type().is_some()) { "(" } else { "AliasSeq!(" };
                write_list(f, open, items.iter().map(|&item| Named(item, self.1)), ")")
            }
        }
    }
}

fn write_list(f: &mut Formatter<'_>, open: &str, items: impl IntoIterator<Item: Display>, close: &str) -> Result {
    f.write_str(open)?;
    for (index, item) in items.into_iter().enumerate() {
        write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
    }
    f.write_str(close)
}

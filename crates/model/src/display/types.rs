//! Types and signatures as D source.

use std::fmt::{Display, Formatter, Result};

use super::{Named, Naming, write_list};
use crate::{Basic, Linkage, Param, Qualifiers, Signature, Storage, Symbol, Type, TypeKind, Variadic};

impl Qualifiers {
    pub fn keywords(self) -> impl Iterator<Item = &'static str> {
        [(Self::SHARED, "shared"), (Self::INOUT, "inout"), (Self::CONST, "const"), (Self::IMMUTABLE, "immutable")]
            .into_iter()
            .filter_map(move |(qualifier, keyword)| self.contains(qualifier).then_some(keyword))
    }
}

impl Signature {
    /// The attributes other than the qualifiers of `this`, in the order in which D prints them.
    pub fn attribute_keywords(&self) -> impl Iterator<Item = &'static str> {
        use Storage as S;
        let attributes = self.attributes;
        let mut escape = [(S::SCOPE, "scope"), (S::RETURN, "return")];
        if attributes.contains(S::RETURN_SCOPE) {
            escape.reverse();
        }
        [(S::PURE, "pure"), (S::NOTHROW, "nothrow"), (S::NOGC, "@nogc"), (S::PROPERTY, "@property"), (S::REF, "ref")]
            .into_iter()
            .chain(escape)
            .chain([(S::LIVE, "@live"), (S::RVALUE, "__rvalue"), (S::TRUSTED, "@trusted"), (S::SAFE, "@safe")])
            .chain([(S::SYSTEM, "@system")])
            .filter_map(move |(flag, keyword)| attributes.contains(flag).then_some(keyword))
    }
}

impl Param {
    pub fn storage_keywords(&self) -> impl Iterator<Item = &'static str> {
        use Storage as S;
        let storage = self.storage;
        [(S::RETURN, "return"), (S::IN, "in"), (S::OUT, "out"), (S::REF, "ref"), (S::LAZY, "lazy"), (S::SCOPE, "scope")]
            .into_iter()
            .filter_map(move |(flag, keyword)| storage.contains(flag).then_some(keyword))
    }
}

impl Linkage {
    pub fn spelling(self) -> &'static str {
        match self {
            Linkage::D => "D",
            Linkage::C => "C",
            Linkage::Cpp => "C++",
            Linkage::Windows => "Windows",
            Linkage::ObjectiveC => "Objective-C",
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        Named(*self, Naming::Short).fmt(f)
    }
}

impl Display for Named<Type> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write_type(f, self.0, Qualifiers::MUTABLE, self.1)
    }
}

/// The parameter list and what follows it: `(int a) const pure`.
impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write_parameters(f, self, Naming::Short)?;
        write_suffixes(f, self)
    }
}

impl Display for Param {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        Named(self, Naming::Short).fmt(f)
    }
}

impl Display for Named<&Param> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let Named(param, naming) = *self;
        let mut keywords: Vec<_> = param.storage_keywords().collect();
        if param.storage.contains(Storage::RETURN_SCOPE)
            && let [before_scope @ .., _] = &mut keywords[..]
        {
            before_scope.rotate_left(1);
        }
        keywords.iter().try_for_each(|keyword| write!(f, "{keyword} "))?;
        let implied = if param.storage.contains(Storage::IN) { Qualifiers::CONST } else { Qualifiers::MUTABLE };
        write_type(f, param.ty, implied, naming)?;
        if naming != Naming::Short {
            return Ok(());
        }
        param.name.map_or(Ok(()), |name| write!(f, " {name}"))?;
        param.default.map_or(Ok(()), |default| match default.checked.get() {
            Some(value) => write!(f, " = {value}"),
            None => write!(f, " = {}", default.written),
        })
    }
}

pub(super) fn string_alias(ty: Type) -> Option<&'static str> {
    let TypeKind::Slice(element) = ty.kind else { return None };
    match element.kind {
        _ if element.qualifiers != Qualifiers::IMMUTABLE => None,
        TypeKind::Basic(Basic::Char) => Some("string"),
        TypeKind::Basic(Basic::Wchar) => Some("wstring"),
        TypeKind::Basic(Basic::Dchar) => Some("dstring"),
        _ => None,
    }
}

/// Leaves out the `implied` qualifiers, which the type around it has shown.
fn write_type(f: &mut Formatter<'_>, ty: Type, implied: Qualifiers, naming: Naming) -> Result {
    let shown = ty.qualifiers - implied;
    shown.keywords().try_for_each(|keyword| write!(f, "{keyword}("))?;
    write_unqualified(f, ty, naming)?;
    shown.keywords().try_for_each(|_| f.write_str(")"))
}

fn write_unqualified(f: &mut Formatter<'_>, ty: Type, naming: Naming) -> Result {
    if let Some(alias) = string_alias(ty) {
        return f.write_str(alias);
    }
    match ty.kind {
        TypeKind::Pointer(function) | TypeKind::Delegate(function) if function.is_function() => {
            let Some(signature) = function.signature() else { return Ok(()) };
            let keyword = if ty.pointee().is_some() { "function" } else { "delegate" };
            write_linkage(f, signature)?;
            write!(f, "{} {keyword}", Named(signature.result, naming))?;
            write_parameters(f, signature, naming)?;
            return write_suffixes(f, signature);
        }
        TypeKind::Pointer(next)
        | TypeKind::Slice(next)
        | TypeKind::Array(next, _)
        | TypeKind::Assoc { value: next, .. } => {
            write_type(f, next, ty.qualifiers, naming)?;
        }
        _ => {}
    }
    match ty.kind {
        TypeKind::Basic(basic) => f.write_str(basic.keyword()),
        TypeKind::Null => f.write_str("typeof(null)"),
        TypeKind::Noreturn => f.write_str("noreturn"),
        TypeKind::Inferred => f.write_str("auto"),
        TypeKind::Pointer(_) | TypeKind::Delegate(_) => f.write_str("*"),
        TypeKind::Slice(_) => f.write_str("[]"),
        TypeKind::Array(_, length) => write!(f, "[{length}]"),
        TypeKind::Assoc { key, .. } => write!(f, "[{}]", Named(key, naming)),
        TypeKind::Vector(array) => write!(f, "__vector({})", Named(array, naming)),
        TypeKind::Struct(aggregate) | TypeKind::Class(aggregate) => match aggregate.parent {
            Some(parent @ Symbol::Instance(instance)) if instance.name == aggregate.name && !instance.is_mixin => {
                Named(parent, naming).fmt(f)
            }
            _ => Named(Symbol::from(aggregate), naming).fmt(f),
        },
        TypeKind::Enum(declaration) => Named(Symbol::from(declaration), naming).fmt(f),
        TypeKind::Tuple(params) => write_list(f, "(", params.iter().map(|param| Named(param, naming)), ")"),
        TypeKind::Function(signature) => {
            signature.this.keywords().try_for_each(|keyword| write!(f, "{keyword} "))?;
            write_linkage(f, signature)?;
            let is_suffix = |keyword: &&str| matches!(*keyword, "return" | "scope");
            signature
                .attribute_keywords()
                .filter(|keyword| !is_suffix(keyword))
                .try_for_each(|keyword| write!(f, "{keyword} "))?;
            Named(signature.result, naming).fmt(f)?;
            write_parameters(f, signature, naming)?;
            signature.attribute_keywords().filter(is_suffix).try_for_each(|keyword| write!(f, " {keyword}"))
        }
    }
}

fn write_linkage(f: &mut Formatter<'_>, signature: &Signature) -> Result {
    if signature.linkage == Linkage::D { Ok(()) } else { write!(f, "extern ({}) ", signature.linkage.spelling()) }
}

fn write_parameters(f: &mut Formatter<'_>, signature: &Signature, naming: Naming) -> Result {
    let close = match signature.variadic {
        Variadic::None => ")",
        Variadic::Untyped if !signature.params.is_empty() => ", ...)",
        _ => "...)",
    };
    write_list(f, "(", signature.params.iter().map(|param| Named(param, naming)), close)
}

fn write_suffixes(f: &mut Formatter<'_>, signature: &Signature) -> Result {
    signature.this.keywords().chain(signature.attribute_keywords()).try_for_each(|keyword| write!(f, " {keyword}"))
}

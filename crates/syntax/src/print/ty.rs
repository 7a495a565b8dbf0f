//! Types, names, signatures and template parameters.

use std::fmt::{Display, Formatter, Result};

use super::{Commas, Optional};
use crate::ast::{
    ExprKind, Ident, Parameter, Segment, Signature, StorageClasses, TemplateParameter, TemplateParameterKind, Traits,
    Type, TypeKind, TypeOrExpr, TypeRoot, Variadic,
};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.kind {
            TypeKind::Basic(basic) => f.write_str(basic.spelling()),
            TypeKind::Named(root, segments) => write_named(f, root, segments),
            TypeKind::Qualified(qualifiers, inner) => {
                qualifiers.spellings().try_for_each(|qualifier| write!(f, "{qualifier}("))?;
                write!(f, "{inner}{}", ")".repeat(qualifiers.spellings().count()))
            }
            TypeKind::Pointer(pointee) => write!(f, "{pointee}*"),
            TypeKind::Array(element) => write!(f, "{element}[]"),
            TypeKind::Index(element, index) => write!(f, "{element}[{index}]"),
            TypeKind::Slice(sequence, lower, upper) => write!(f, "{sequence}[{lower} .. {upper}]"),
            TypeKind::Function(it) => write!(f, "{}{it}", Optional("", it.return_type, "")),
            TypeKind::FunctionPointer(it) => write!(f, "{}function{it}", Optional("", it.return_type, " ")),
            TypeKind::Delegate(it) => write!(f, "{}delegate{it}", Optional("", it.return_type, " ")),
            TypeKind::Vector(array) => write!(f, "__vector({array})"),
        }
    }
}

fn write_named(f: &mut Formatter<'_>, root: &TypeRoot, segments: &[Segment]) -> Result {
    match root {
        TypeRoot::Scope | TypeRoot::Module => {}
        TypeRoot::Typeof(expr) => write!(f, "typeof({expr})")?,
        TypeRoot::TypeofReturn => f.write_str("typeof(return)")?,
        TypeRoot::Mixin(args) => write!(f, "mixin({})", Commas(args))?,
        TypeRoot::Traits(traits) => traits.fmt(f)?,
    }
    segments.iter().enumerate().try_for_each(|(index, segment)| match segment {
        Segment::Ident(ident) if index == 0 && matches!(root, TypeRoot::Scope) => ident.fmt(f),
        Segment::Ident(ident) => write!(f, ".{ident}"),
        Segment::Index(index) => write!(f, "[{index}]"),
    })
}

impl Display for Ident {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.args {
            None => self.name.fmt(f),
            Some([only]) if needs_no_parens(*only) => write!(f, "{}!{only}", self.name),
            Some(args) => write!(f, "{}!({})", self.name, Commas(args)),
        }
    }
}

fn needs_no_parens(arg: TypeOrExpr) -> bool {
    match arg {
        TypeOrExpr::Type(ty) => matches!(ty.kind, TypeKind::Basic(_)) || ty.as_identifier().is_some(),
        TypeOrExpr::Expr(expr) => {
            use ExprKind::{Bool, Float, Integer, Null, String, This};
            matches!(expr.kind, Integer(..) | Float(..) | Bool(_) | Null | String(_) | This)
        }
    }
}

impl Display for TypeOrExpr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            TypeOrExpr::Type(ty) => ty.fmt(f),
            TypeOrExpr::Expr(expr) => expr.fmt(f),
        }
    }
}

impl Display for Traits {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "__traits({}", self.name)?;
        self.args.iter().try_for_each(|arg| write!(f, ", {arg}"))?;
        f.write_str(")")
    }
}

fn present(storage: StorageClasses) -> Option<StorageClasses> {
    (!storage.is_empty()).then_some(storage)
}

/// The parameter list and the attributes after it, without the return type.
impl Display for Signature {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "({}", Commas(self.params))?;
        match self.variadic {
            Variadic::None => {}
            Variadic::Typesafe => f.write_str("...")?,
            Variadic::Untyped(storage) => {
                write!(
                    f,
                    "{}{}...",
                    if self.params.is_empty() { "" } else { ", " },
                    Optional("", present(storage), " ")
                )?;
            }
        }
        write!(f, "){}", Optional(" ", present(self.attrs.storage), ""))
    }
}

impl Display for Parameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let name = Optional(if self.ty.is_some() { " " } else { "" }, self.name, "");
        let storage = Optional("", present(self.attrs.storage), " ");
        write!(f, "{storage}{}{name}{}", Optional("", self.ty, ""), Optional(" = ", self.default, ""))
    }
}

impl Display for TemplateParameter {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let name = self.name;
        match self.kind {
            TemplateParameterKind::Type => name.fmt(f),
            TemplateParameterKind::This => write!(f, "this {name}"),
            TemplateParameterKind::Value(ty) => write!(f, "{ty} {name}"),
            TemplateParameterKind::Alias(ty) => write!(f, "alias {}{name}", Optional("", ty, " ")),
            TemplateParameterKind::Sequence => write!(f, "{name}..."),
        }?;
        write!(f, "{}{}", Optional(" : ", self.specialization, ""), Optional(" = ", self.default, ""))
    }
}

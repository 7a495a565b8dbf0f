//! `extern (C++)` names, by the Itanium C++ ABI: a declaration is described as C++ sees it, and then encoded.

mod describe;
mod encode;

use self::describe::Describer;
use self::encode::Encoder;
use crate::{Aggregate, Checked, Checker, Symbol};

/// A type, a name or a template argument. Equal nodes are substituted for each other.
#[derive(Clone, PartialEq)]
enum Node {
    Builtin(&'static str),
    /// A pointer, a reference, a `const`, an array and the like: a code before a type.
    Derived(String, Box<Node>),
    /// The result, and then the parameters.
    Function(Vec<Node>),
    Name(Named),
    /// A template and its arguments.
    Instance(Box<Node>, Vec<Node>),
    TypeParameter(usize),
    ValueParameter(usize),
    Pack(Vec<Node>),
    Literal(Box<Node>, String),
    Address(Box<Encoding>),
}

#[derive(Clone, PartialEq)]
struct Named {
    scope: Option<Box<Node>>,
    name: &'static str,
    /// The `abi_tag`s, sorted.
    tags: Vec<String>,
}

/// A function or a variable.
#[derive(Clone, PartialEq)]
struct Encoding {
    name: Named,
    /// What stands for the name of an operator, a constructor or a destructor, and the type of a conversion.
    operator: Option<(&'static str, Option<Node>)>,
    arguments: Option<Vec<Node>>,
    is_const: bool,
    signature: Vec<Node>,
}

impl Node {
    fn derived(code: impl Into<String>, inner: Node) -> Node {
        Node::Derived(code.into(), Box::new(inner))
    }

    fn name_in(scope: Option<Node>, name: &'static str) -> Node {
        Node::Name(Named { scope: scope.map(Box::new), name, tags: Vec::new() })
    }

    fn is_std(&self) -> bool {
        matches!(self, Node::Name(Named { scope: None, name: "std", .. }))
    }

    fn collect_tags(&self, tags: &mut Vec<String>) {
        match self {
            Node::Name(named) => {
                tags.extend(named.tags.iter().cloned());
                named.scope.iter().for_each(|scope| scope.collect_tags(tags));
            }
            Node::Derived(_, inner) => inner.collect_tags(tags),
            Node::Instance(template, arguments) => {
                arguments.iter().chain([&**template]).for_each(|part| part.collect_tags(tags));
            }
            Node::Function(parts) | Node::Pack(parts) => parts.iter().for_each(|part| part.collect_tags(tags)),
            _ => {}
        }
    }
}

pub(super) fn symbol(checker: &mut dyn Checker, symbol: Symbol) -> Checked<String> {
    let encoding = Describer::new(checker, symbol.span).encoding(symbol)?;
    let Encoding { name: Named { scope, name, tags }, arguments, signature, .. } = &encoding;
    if scope.is_none() && tags.is_empty() && arguments.is_none() && signature.is_empty() {
        return Ok((*name).to_owned());
    }
    let mut encoder = Encoder::starting_with("_Z");
    encoder.encoding(&encoding);
    Ok(encoder.out)
}

/// The name of a C++ class's `std::type_info`.
pub fn cpp_type_info(checker: &mut dyn Checker, class: Aggregate) -> Checked<String> {
    let mut encoder = Encoder::starting_with("_ZTI");
    encoder.node(&Describer::new(checker, class.span).qualified_name(class.into())?);
    Ok(encoder.out)
}

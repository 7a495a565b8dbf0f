//! The text of a C++ name, with its substitutions.

use std::fmt::Write;

use super::{Encoding, Named, Node};

pub(super) struct Encoder {
    pub out: String,
    seen: Vec<Node>,
}

impl Encoder {
    pub fn starting_with(prefix: &str) -> Self {
        Self { out: prefix.to_owned(), seen: Vec::new() }
    }

    pub fn encoding(&mut self, encoding: &Encoding) {
        let is_nested = is_nested(&encoding.name);
        if is_nested {
            self.out.push_str(if encoding.is_const { "NK" } else { "N" });
        }
        match &encoding.operator {
            Some((code, target)) => {
                encoding.name.scope.iter().for_each(|scope| self.prefix(scope));
                self.out.push_str(code);
                target.iter().for_each(|target| self.node(target));
            }
            None => self.named(&encoding.name),
        }
        if let Some(arguments) = &encoding.arguments {
            self.seen.push(Node::Name(encoding.name.clone()));
            self.list('I', arguments);
        }
        self.out.extend(is_nested.then_some('E'));
        encoding.signature.iter().for_each(|part| self.node(part));
    }

    pub fn node(&mut self, node: &Node) {
        let is_nested = named_by(node).is_some_and(is_nested) && !self.seen.contains(node);
        self.out.extend(is_nested.then_some('N'));
        self.prefix(node);
        self.out.extend(is_nested.then_some('E'));
    }

    /// A node without the brackets that a nested name has when it stands alone.
    fn prefix(&mut self, node: &Node) {
        if let Some(code) = abbreviation(node) {
            return self.out.push_str(code);
        }
        if let Some(index) = self.seen.iter().position(|seen| seen == node) {
            return self.substitution(index);
        }
        match node {
            Node::Builtin(code) => return self.out.push_str(code),
            Node::Pack(items) => return self.list('J', items),
            Node::ValueParameter(index) => {
                self.out.push('X');
                self.template_parameter(*index);
                return self.out.push('E');
            }
            Node::Literal(ty, digits) => {
                self.out.push('L');
                self.node(ty);
                return self.out.extend([digits, "E"]);
            }
            Node::Address(encoding) => {
                self.out.push_str("XadL_Z");
                self.encoding(encoding);
                return self.out.push_str("EE");
            }
            Node::Derived(code, inner) => {
                self.out.push_str(code);
                self.node(inner);
            }
            Node::Function(parts) => self.list('F', parts),
            Node::Name(named) => self.named(named),
            Node::Instance(template, arguments) => {
                self.prefix(template);
                self.list('I', arguments);
            }
            Node::TypeParameter(index) => self.template_parameter(*index),
        }
        self.seen.push(node.clone());
    }

    fn named(&mut self, Named { scope, name, tags }: &Named) {
        scope.iter().for_each(|scope| self.prefix(scope));
        let _ = write!(self.out, "{}{name}", name.len());
        tags.iter().for_each(|tag| _ = write!(self.out, "B{}{tag}", tag.len()));
    }

    fn list(&mut self, open: char, items: &[Node]) {
        self.out.push(open);
        items.iter().for_each(|item| self.node(item));
        self.out.push('E');
    }

    fn template_parameter(&mut self, index: usize) {
        let _ = if index == 0 { write!(self.out, "T_") } else { write!(self.out, "T{}_", index - 1) };
    }

    fn substitution(&mut self, index: usize) {
        self.out.push('S');
        if let Some(number) = index.checked_sub(1) {
            for place in (0..=number.max(1).ilog(36)).rev() {
                let digit = char::from_digit((number / 36usize.pow(place) % 36) as u32, 36);
                self.out.extend(digit.map(|digit| digit.to_ascii_uppercase()));
            }
        }
        self.out.push('_');
    }
}

fn named_by(node: &Node) -> Option<&Named> {
    match node {
        Node::Name(named) => Some(named),
        Node::Instance(template, _) => named_by(template),
        _ => None,
    }
}

fn is_nested(named: &Named) -> bool {
    named.scope.as_ref().is_some_and(|scope| !scope.is_std())
}

fn name_in_std(node: &Node) -> Option<&'static str> {
    match node {
        Node::Name(Named { scope: Some(scope), name, .. }) if scope.is_std() => Some(name),
        _ => None,
    }
}

fn abbreviation(node: &Node) -> Option<&'static str> {
    let Node::Instance(template, arguments) = node else {
        return match name_in_std(node) {
            Some("allocator") => Some("Sa"),
            Some("basic_string") => Some("Sb"),
            _ => node.is_std().then_some("St"),
        };
    };
    let is_of_char = |node: &Node, name| {
        matches!(node, Node::Instance(template, arguments)
            if name_in_std(template) == Some(name) && matches!(arguments[..], [Node::Builtin("c")]))
    };
    let [Node::Builtin("c"), traits, rest @ ..] = &arguments[..] else { return None };
    match (name_in_std(template).filter(|_| is_of_char(traits, "char_traits"))?, rest) {
        ("basic_string", [allocator]) if is_of_char(allocator, "allocator") => Some("Ss"),
        ("basic_istream", []) => Some("Si"),
        ("basic_ostream", []) => Some("So"),
        ("basic_iostream", []) => Some("Sd"),
        _ => None,
    }
}

//! D declarations and types as C++ sees them.

use martite_syntax::ast;

use super::{Encoding, Named, Node};
use crate::{
    Checked, Checker, Diagnostic, Entity, ExprKind, Func, FuncKind, Instance, Linkage, Param, Qualifiers, Signature,
    Span, Storage, Symbol, Type, TypeKind, VarKind, Variadic,
};

/// How a function template's signature spells a type, since the name holds its parameters and not their arguments.
#[derive(Clone, Copy)]
enum Spelling {
    /// It does not depend on the parameters.
    Fixed,
    Written(&'static ast::Type),
    /// Whatever equals an argument is taken for its parameter.
    Unknown,
}

pub(super) struct Describer<'a> {
    checker: &'a mut dyn Checker,
    span: Span,
    /// While the signature of a function template is described, its parameters and their arguments.
    template: (&'static [ast::TemplateParameter], &'static [Entity]),
}

impl<'a> Describer<'a> {
    pub fn new(checker: &'a mut dyn Checker, span: Span) -> Self {
        Self { checker, span, template: (&[], &[]) }
    }

    fn unsupported<T>(&mut self, what: impl std::fmt::Display) -> Checked<T> {
        let message = format!("`{what}` has no counterpart in C++, so an `extern (C++)` name cannot hold it");
        Err(self.checker.report(Diagnostic::error(self.span, "no-cpp-mangling", message)))
    }

    pub fn encoding(&mut self, symbol: Symbol) -> Checked<Encoding> {
        let (name, instance) = self.named(symbol)?;
        let mut encoding = Encoding { name, operator: None, arguments: None, is_const: false, signature: Vec::new() };
        let result = match symbol {
            Symbol::Func(func) if func.linkage.get() != Linkage::C => self.function(func, instance, &mut encoding)?,
            Symbol::Var(var) => {
                encoding.arguments =
                    instance.map(|it| self.arguments(it.arguments, |_| Spelling::Fixed)).transpose()?;
                self.checker.variable_type(var)?
            }
            _ => return Ok(encoding),
        };
        // A name takes on the tags of a type that it does not hold.
        let (mut implied, mut held) = (Vec::new(), Vec::new());
        self.collect_type_tags(result, &mut implied)?;
        let parts =
            encoding.signature.iter().chain(encoding.arguments.iter().flatten()).chain(encoding.name.scope.as_deref());
        parts.for_each(|it| it.collect_tags(&mut held));
        encoding.name.tags.extend(implied.into_iter().filter(|tag| !held.contains(tag)));
        encoding.name.tags.sort();
        encoding.name.tags.dedup();
        Ok(encoding)
    }

    /// The type need not have a counterpart in C++.
    fn collect_type_tags(&mut self, ty: Type, tags: &mut Vec<String>) -> Checked<()> {
        let mut inner: Vec<Type> = ty.next().into_iter().collect();
        if let TypeKind::Function(signature) = ty.kind {
            inner.extend(signature.params.iter().map(|param| param.ty).chain([signature.result]));
        }
        for symbol in declaration_of(ty).into_iter().flat_map(|own| [own].into_iter().chain(own.ancestors())) {
            match symbol {
                Symbol::Aggregate(_) | Symbol::Enum(_) => tags.extend(self.tags(symbol)?),
                Symbol::Instance(instance) => {
                    inner.extend(instance.arguments.iter().filter_map(|argument| argument.as_type()))
                }
                _ => break,
            }
        }
        inner.into_iter().try_for_each(|part| self.collect_type_tags(part, tags))
    }

    /// Completes the encoding of a function, and gives its result.
    fn function(&mut self, func: Func, mut instance: Option<Instance>, encoding: &mut Encoding) -> Checked<Type> {
        self.checker.function_type(func)?;
        let signature = func.signature();
        encoding.is_const = !signature.this.is_mutable();
        if let Some(aggregate) = func.this_aggregate() {
            let code = match func.name.as_str() {
                _ if func.kind == FuncKind::Constructor => Some("C1"),
                "__dtor" | "__aggrDtor" | "__fieldDtor" if self.checker.destructor(aggregate)? == Some(func) => {
                    Some("D1")
                }
                "opAssign" => Some("aS"),
                "opEquals" => Some("eq"),
                "opIndex" => Some("ix"),
                "opCall" => Some("cl"),
                _ => None,
            };
            encoding.operator = code.map(|code| (code, None));
            if func.name.as_str() == "opCast" {
                encoding.operator = Some(("cv", Some(self.ty(signature.result, Spelling::Fixed)?)));
                instance = None;
            } else if let Some(code) = instance.and_then(operator_code) {
                encoding.operator = Some((code, None));
                instance = None;
            }
        }
        let Some(instance) = instance else {
            encoding.signature = self.parameters(signature, Spelling::Fixed, None)?;
            return Ok(signature.result);
        };
        encoding.arguments = Some(self.arguments(instance.arguments, |_| Spelling::Fixed)?);
        let (params, written) = self.checker.written_template(instance, func);
        let outer = std::mem::replace(&mut self.template, (params, instance.arguments));
        encoding.signature = self.signature(signature, Spelling::Unknown, written)?;
        self.template = outer;
        if func.kind == FuncKind::Constructor {
            encoding.signature.remove(0);
        }
        Ok(signature.result)
    }

    /// A symbol's name in the scopes that C++ sees around it, and the instance that it stands for.
    fn named(&mut self, symbol: Symbol) -> Checked<(Named, Option<Instance>)> {
        let extras = self.checker.extras(symbol)?;
        let (mut parent, mut own_instance, mut namespaces) = (symbol.parent, None, extras.cpp_namespaces);
        while let Some(Symbol::Instance(instance)) = parent {
            if !instance.is_mixin && own_instance.is_none() {
                own_instance = Some(instance);
                if namespaces.is_empty() {
                    namespaces = self.checker.extras(instance.template.into())?.cpp_namespaces;
                }
            }
            parent = instance.parent;
        }
        let mut scope = match parent {
            Some(scope @ (Symbol::Aggregate(_) | Symbol::Namespace(_))) => Some(self.qualified_name(scope)?),
            _ => namespaces.iter().fold(None, |scope, name| Some(Node::name_in(scope, name.as_str()))),
        };
        // A template with other members than its namesake is to C++ a class template that holds them.
        if let Some(instance) = own_instance
            .take_if(|it| it.name != symbol.name && symbol.as_func().is_some_and(|func| func.kind == FuncKind::Plain))
        {
            let template =
                Node::Name(Named { scope: scope.map(Box::new), name: instance.name.as_str(), tags: Vec::new() });
            scope = Some(Node::Instance(Box::new(template), self.arguments(instance.arguments, |_| Spelling::Fixed)?));
        }
        if let Some(model) = extras.mangled_like {
            own_instance = match model.parent {
                Some(Symbol::Instance(instance)) if !instance.is_mixin => Some(instance),
                _ => None,
            };
        }
        let name = extras.mangled_name.unwrap_or(extras.mangled_like.map_or(symbol.name, |model| model.name).as_str());
        Ok((Named { scope: scope.map(Box::new), name, tags: self.tags(symbol)? }, own_instance))
    }

    fn tags(&mut self, symbol: Symbol) -> Checked<Vec<String>> {
        let mut tags = Vec::new();
        for &attribute in self.checker.user_attributes(symbol)? {
            let value = match attribute {
                Entity::Value(value) => Some(value.0),
                Entity::Symbol(Symbol::Var(var)) if var.kind == VarKind::Constant => self.checker.initial_value(var)?,
                _ => None,
            };
            if let Some(value) = value
                && value.ty.aggregate().is_some_and(|it| {
                    it.name.as_str() == "gnuAbiTag" && Symbol::from(it).module().qualified_name() == "core.attribute"
                })
                && let ExprKind::StructLiteral([Some(list)]) = value.kind
                && let ExprKind::ArrayLiteral(elements) = list.kind
            {
                tags.extend(elements.iter().filter_map(|element| match element.kind {
                    ExprKind::String(text) => Some(String::from_utf8_lossy(text.bytes).into_owned()),
                    _ => None,
                }));
            }
        }
        tags.sort();
        Ok(tags)
    }

    pub fn qualified_name(&mut self, symbol: Symbol) -> Checked<Node> {
        self.type_name(symbol, Spelling::Fixed)
    }

    fn type_name(&mut self, symbol: Symbol, spelling: Spelling) -> Checked<Node> {
        let (named, instance) = self.named(symbol)?;
        let Some(instance) = instance else { return Ok(Node::Name(named)) };
        let parameter = written_name(spelling).and_then(|ident| self.parameter_named(ident));
        let template = parameter.map_or(Node::Name(named), Node::TypeParameter);
        let ident = written_name(spelling).filter(|ident| parameter.is_some() || ident.name == instance.name);
        let arguments = self.arguments(instance.arguments, |index| match ident.and_then(|it| it.args?.get(index)) {
            Some(ast::TypeOrExpr::Type(written)) => Spelling::Written(written),
            Some(ast::TypeOrExpr::Expr(_)) => Spelling::Fixed,
            None => spelling.without_syntax(),
        })?;
        Ok(Node::Instance(Box::new(template), arguments))
    }

    fn parameter_named(&self, ident: &ast::Ident) -> Option<usize> {
        self.template.0.iter().position(|param| param.name == ident.name)
    }

    /// The parameter of the function template that is written in place of `argument`.
    fn parameter_for(&self, argument: Entity, spelling: Spelling) -> Option<usize> {
        match spelling {
            Spelling::Unknown => self.template.1.iter().position(|&other| other == argument),
            _ => self.parameter_named(written_name(spelling).filter(|ident| ident.args.is_none())?),
        }
    }

    fn arguments(&mut self, arguments: &[Entity], spelling: impl Fn(usize) -> Spelling) -> Checked<Vec<Node>> {
        let described = |(index, &argument): (usize, &Entity)| match argument {
            // The elements of a sequence are written one after another, unless one name stands for them all.
            Entity::Sequence(items @ [_, _, ..]) if matches!(spelling(index + 1), Spelling::Written(_)) => {
                let items = items.iter().zip(index..).map(|(&item, at)| self.argument(item, spelling(at)));
                items.collect::<Checked<_>>().map(Node::Pack)
            }
            _ => self.argument(argument, spelling(index)),
        };
        arguments.iter().enumerate().map(described).collect()
    }

    fn argument(&mut self, argument: Entity, spelling: Spelling) -> Checked<Node> {
        Ok(match argument {
            Entity::Type(ty) => self.ty(ty, spelling)?,
            Entity::Sequence(items) => Node::Pack(
                items.iter().map(|&item| self.argument(item, spelling.without_syntax())).collect::<Checked<_>>()?,
            ),
            Entity::Value(_) if let Some(index) = self.parameter_for(argument, spelling) => Node::ValueParameter(index),
            Entity::Value(value) if let Some(bits) = value.0.as_int() => {
                let is_negative = !value.0.ty.is_unsigned() && (bits as i64) < 0;
                let digits = if is_negative { format!("n{}", bits.wrapping_neg()) } else { bits.to_string() };
                Node::Literal(Box::new(self.unqualified(value.0.ty, Spelling::Fixed)?), digits)
            }
            Entity::Symbol(template @ Symbol::Template(_)) => self.qualified_name(template)?,
            Entity::Symbol(func @ Symbol::Func(_)) => Node::Address(Box::new(self.encoding(func)?)),
            Entity::Symbol(symbol @ Symbol::Var(var)) if var.kind == VarKind::Global => {
                Node::Address(Box::new(self.encoding(symbol)?))
            }
            _ => return self.unsupported(argument),
        })
    }

    /// The result and the parameters. `otherwise` is the spelling of what `written` does not give.
    fn signature(
        &mut self,
        signature: &Signature,
        otherwise: Spelling,
        written: Option<&'static ast::Signature>,
    ) -> Checked<Vec<Node>> {
        let result =
            self.ty(signature.result, written.and_then(|it| it.return_type).map_or(otherwise, Spelling::Written))?;
        let mut parts = self.parameters(signature, otherwise, written)?;
        parts.insert(0, if signature.returns_ref() { Node::derived("R", result) } else { result });
        Ok(parts)
    }

    fn parameters(
        &mut self,
        signature: &Signature,
        otherwise: Spelling,
        written: Option<&'static ast::Signature>,
    ) -> Checked<Vec<Node>> {
        let pack = written.and_then(|written| self.final_pack(written));
        let single = &signature.params[..signature.params.len().saturating_sub(pack.as_ref().map_or(0, |pack| pack.1))];
        let written = written.filter(|written| written.params.len() == single.len() + usize::from(pack.is_some()));
        let mut parts = Vec::new();
        for (index, param) in single.iter().enumerate() {
            let spelling = written.and_then(|written| written.params[index].ty).map_or(otherwise, Spelling::Written);
            parts.push(self.parameter(param, spelling)?);
        }
        parts.extend(pack.map(|pack| pack.0));
        match signature.variadic {
            Variadic::None => parts.extend(parts.is_empty().then_some(Node::Builtin("v"))),
            _ => parts.push(Node::Builtin("z")),
        }
        Ok(parts)
    }

    /// If the last parameter is written as a sequence of the template's: its expansion, and how many it stands for.
    fn final_pack(&self, written: &ast::Signature) -> Option<(Node, usize)> {
        let last = written.params.last()?;
        let index = self.parameter_named(written_name(Spelling::Written(last.ty?))?)?;
        let Entity::Sequence(items) = self.template.1.get(index)? else { return None };
        let mut pattern = Node::TypeParameter(index);
        if last.attrs.storage.contains(ast::StorageClasses::CONST) {
            pattern = Node::derived("K", pattern);
        }
        if last.attrs.storage.contains(ast::StorageClasses::REF) {
            pattern = Node::derived("R", pattern);
        }
        Some((Node::derived("Dp", pattern), items.len()))
    }

    fn parameter(&mut self, param: &Param, spelling: Spelling) -> Checked<Node> {
        if param.storage.contains(Storage::LAZY) || param.ty.array_length().is_some() && !param.is_reference() {
            return self.unsupported(param.ty);
        }
        if param.is_reference() {
            Ok(Node::derived("R", self.ty(param.ty, spelling)?))
        } else {
            self.unqualified(param.ty, spelling)
        }
    }

    fn ty(&mut self, ty: Type, spelling: Spelling) -> Checked<Node> {
        if ty.qualifiers.intersects(Qualifiers::SHARED | Qualifiers::IMMUTABLE) {
            return self.unsupported(ty);
        }
        let node = self.unqualified(ty, spelling)?;
        let is_plain = match node {
            Node::TypeParameter(index) => self.template.1[index] == Entity::Type(ty),
            _ => ty.array_length().is_some(),
        };
        Ok(if is_plain || ty.is_mutable() { node } else { Node::derived("K", node) })
    }

    /// The type without its own `const`; what it points to keeps that.
    fn unqualified(&mut self, qualified: Type, spelling: Spelling) -> Checked<Node> {
        let model = self.checker.model();
        let (ty, spelling) = (model.unqualified(qualified), spelling.unqualified());
        if let Some(index) = self.parameter_for(Entity::Type(ty), spelling) {
            return Ok(Node::TypeParameter(index));
        }
        if let Some(code) = builtin_code(ty) {
            return Ok(Node::Builtin(code));
        }
        if let Some(declaration) = declaration_of(ty) {
            let name = self.type_name(declaration, spelling)?;
            return Ok(match ty.kind {
                TypeKind::Class(_) if qualified.is_mutable() => Node::derived("P", name),
                TypeKind::Class(_) => Node::derived("P", Node::derived("K", name)),
                _ => name,
            });
        }
        let (code, inner) = match (qualified.kind, ty.lanes()) {
            (TypeKind::Pointer(pointee), _) => ("P".to_owned(), pointee),
            (TypeKind::Array(element, length), _) => (format!("A{length}_"), element),
            (_, Some((element, length))) => (format!("Dv{length}_"), element),
            (TypeKind::Basic(basic), _) => {
                (if basic.is_complex() { "C" } else { "G" }.to_owned(), model.basic(basic.component()))
            }
            (TypeKind::Function(signature), _) => {
                let written = match spelling {
                    Spelling::Written(&ast::Type { kind: ast::TypeKind::FunctionPointer(written), .. }) => {
                        Some(written)
                    }
                    _ => None,
                };
                return self.signature(signature, spelling.without_syntax(), written).map(Node::Function);
            }
            _ => return self.unsupported(ty),
        };
        let inner = if inner.is_function() {
            self.unqualified(inner, spelling)?
        } else {
            self.ty(inner, spelling.of_element())?
        };
        Ok(Node::derived(code, inner))
    }
}

impl Spelling {
    fn unqualified(self) -> Self {
        let Self::Written(written) = self else { return self };
        match written.kind {
            ast::TypeKind::Qualified(_, inner) => Self::Written(inner).unqualified(),
            ast::TypeKind::Basic(_) | ast::TypeKind::Named(ast::TypeRoot::Scope, [_, _, ..]) => Self::Fixed,
            _ => self,
        }
    }

    fn of_element(self) -> Self {
        match self {
            Self::Written(&ast::Type {
                kind: ast::TypeKind::Pointer(inner) | ast::TypeKind::Index(inner, _), ..
            }) => Self::Written(inner),
            _ => self.without_syntax(),
        }
    }

    /// The spelling of a part that is not written out.
    fn without_syntax(self) -> Self {
        let is_fixed = matches!(self, Self::Fixed) || written_name(self).is_some_and(|ident| ident.args.is_none());
        if is_fixed { Self::Fixed } else { Self::Unknown }
    }
}

fn written_name(spelling: Spelling) -> Option<&'static ast::Ident> {
    let Spelling::Written(written) = spelling else { return None };
    match written.kind {
        ast::TypeKind::Named(ast::TypeRoot::Scope, [ast::Segment::Ident(ident)]) => Some(ident),
        _ => None,
    }
}

fn declaration_of(ty: Type) -> Option<Symbol> {
    match ty.kind {
        TypeKind::Struct(aggregate) | TypeKind::Class(aggregate) => Some(aggregate.into()),
        TypeKind::Enum(declaration) => Some(declaration.into()),
        _ => None,
    }
}

fn builtin_code(ty: Type) -> Option<&'static str> {
    const CODES: [&str; 16] = ["v", "b", "a", "h", "s", "t", "i", "j", "l", "m", "c", "Ds", "Di", "f", "d", "e"];
    match ty.kind {
        TypeKind::Basic(basic) => CODES.get(basic as usize).copied(),
        TypeKind::Null => Some("Dn"),
        TypeKind::Noreturn => Some("v"),
        // The runtime declares these enums to stand for C types that D lacks.
        TypeKind::Enum(declaration) => match declaration.name.as_str() {
            "__c_long" => Some("l"),
            "__c_ulong" => Some("m"),
            "__c_longlong" => Some("x"),
            "__c_ulonglong" => Some("y"),
            "__c_long_double" => Some("e"),
            "__c_wchar_t" => Some("w"),
            "__c_char" => Some("c"),
            "__c_complex_float" => Some("Cf"),
            "__c_complex_double" => Some("Cd"),
            "__c_complex_real" => Some("Ce"),
            _ => None,
        },
        _ => None,
    }
}

/// The C++ operator that an instance of `opUnary`, `opBinary` or `opOpAssign` stands for.
fn operator_code(instance: Instance) -> Option<&'static str> {
    const UNARY: &[(&str, &str)] = &[("*", "de"), ("++", "pp"), ("--", "mm"), ("-", "ng"), ("+", "ps"), ("~", "co")];
    const BINARY: [(&str, &str, &str); 10] = [
        ("+", "pl", "pL"),
        ("-", "mi", "mI"),
        ("*", "ml", "mL"),
        ("/", "dv", "dV"),
        ("%", "rm", "rM"),
        ("&", "an", "aN"),
        ("|", "or", "oR"),
        ("^", "eo", "eO"),
        ("<<", "ls", "lS"),
        (">>", "rs", "rS"),
    ];
    let [Entity::Value(value)] = instance.arguments else { return None };
    let ExprKind::String(text) = value.0.kind else { return None };
    let binary = BINARY.iter().find(|row| row.0.as_bytes() == text.bytes);
    match instance.name.as_str() {
        "opUnary" => UNARY.iter().find(|row| row.0.as_bytes() == text.bytes).map(|row| row.1),
        "opBinary" => binary.map(|row| row.1),
        "opOpAssign" => binary.map(|row| row.2),
        _ => None,
    }
}

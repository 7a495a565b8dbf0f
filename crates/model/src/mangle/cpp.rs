//! `extern (C++)` names, by the Itanium C++ ABI.

use std::fmt::Write;

use crate::{
    Aggregate, Basic, Checked, Checker, Diagnostic, Entity, ExprKind, Func, FuncKind, Instance, Name, Param, Qualifiers, Signature, Span,
    Storage, Symbol, Type, TypeKind, Variadic,
};

pub(super) fn symbol(checker: &mut dyn Checker, symbol: Symbol) -> Checked<String> {
    let mut mangler = Mangler { checker, span: symbol.span, out: "_Z".to_owned(), seen: Vec::new(), template: &[] };
    let path = path_of(symbol);
    match symbol {
        Symbol::Func(func) => mangler.function(func, &path)?,
        _ if matches!(path[..], [Part::Name(_)]) => return Ok(symbol.name.to_string()),
        _ => mangler.name(&path, Qualifiers::MUTABLE, None)?,
    }
    Ok(mangler.out)
}

/// The name of a C++ class's `std::type_info`.
pub fn cpp_type_info(checker: &mut dyn Checker, class: Aggregate) -> Checked<String> {
    let mut mangler = Mangler { checker, span: class.span, out: "_ZTI".to_owned(), seen: Vec::new(), template: &[] };
    mangler.type_name(class.into())?;
    Ok(mangler.out)
}

/// One step of a qualified name.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Name(Name),
    /// The arguments of the template that the step before names.
    Arguments(Instance),
}

/// What a substitution can stand for.
#[derive(PartialEq)]
enum Component {
    Prefix(Vec<Part>),
    Type(Type),
    Const(Type),
    Reference(Type),
    TemplateParameter(usize),
}

/// The scopes that C++ sees around a symbol, and the symbol itself.
fn path_of(symbol: Symbol) -> Vec<Part> {
    let mut parent = symbol.parent;
    let mut arguments = None;
    let mut namespaces = symbol.extras().cpp_namespaces;
    while let Some(Symbol::Instance(instance)) = parent {
        if !instance.is_mixin && arguments.is_none() {
            arguments = Some(Part::Arguments(instance));
            if namespaces.is_empty() {
                namespaces = instance.template.extras().cpp_namespaces;
            }
        }
        parent = instance.parent;
    }
    let mut path = match parent {
        Some(scope @ (Symbol::Aggregate(_) | Symbol::Namespace(_))) => path_of(scope),
        _ => Vec::new(),
    };
    if path.is_empty() {
        path.extend(namespaces.iter().copied().map(Part::Name));
    }
    path.push(Part::Name(symbol.name));
    path.extend(arguments);
    path
}

fn is_std(part: Part) -> bool {
    matches!(part, Part::Name(name) if name.as_str() == "std")
}

struct Mangler<'a> {
    checker: &'a mut dyn Checker,
    span: Span,
    out: String,
    seen: Vec<Component>,
    /// While the signature of a function template is written, its arguments.
    template: &'static [Entity],
}

impl Mangler<'_> {
    fn unsupported<T>(&mut self, what: impl std::fmt::Display) -> Checked<T> {
        let message = format!("`{what}` has no counterpart in C++, so an `extern (C++)` name cannot hold it");
        Err(self.checker.report(Diagnostic::error(self.span, "no-cpp-mangling", message)))
    }

    fn try_substitute(&mut self, component: &Component) -> bool {
        let Some(index) = self.seen.iter().position(|seen| seen == component) else { return false };
        self.out.push('S');
        if let Some(number) = index.checked_sub(1) {
            for place in (0..=number.max(1).ilog(36)).rev() {
                let digit = char::from_digit((number / 36usize.pow(place) % 36) as u32, 36);
                self.out.extend(digit.map(|digit| digit.to_ascii_uppercase()));
            }
        }
        self.out.push('_');
        true
    }

    fn substitutable(&mut self, component: Component, write: impl FnOnce(&mut Self) -> Checked<()>) -> Checked<()> {
        if !self.try_substitute(&component) {
            write(self)?;
            self.seen.push(component);
        }
        Ok(())
    }

    fn function(&mut self, func: Func, path: &[Part]) -> Checked<()> {
        self.checker.function_type(func)?;
        let signature = func.signature();
        let special = match (func.kind, func.name.as_str()) {
            (FuncKind::Constructor, _) => Some("C1"),
            (FuncKind::Destructor, _) | (_, "__aggrDtor" | "__fieldDtor") => Some("D1"),
            (_, "opAssign") => Some("aS"),
            (_, "opEquals") => Some("eq"),
            (_, "opIndex") => Some("ix"),
            (_, "opCall") => Some("cl"),
            _ => None,
        };
        if let [scopes @ .., _, Part::Arguments(instance)] = path
            && let Some(code) = operator_code(*instance)
        {
            let path = [scopes, &[Part::Name(func.name)]].concat();
            self.name(&path, signature.this, Some(code))?;
            return self.parameters(signature);
        }
        self.name(path, signature.this, special.filter(|_| func.this_aggregate().is_some()))?;
        if let Some(Part::Arguments(instance)) = path.last() {
            self.template = instance.arguments;
            if func.kind != FuncKind::Constructor {
                self.maybe_reference(signature.result, signature.returns_ref())?;
            }
        }
        self.parameters(signature)
    }

    /// A function's or a variable's name, which is not itself a candidate for substitution.
    fn name(&mut self, path: &[Part], this: Qualifiers, special: Option<&str>) -> Checked<()> {
        let is_template = matches!(path.last(), Some(Part::Arguments(_)));
        let (scopes, own) = path.split_at(path.len() - 1 - usize::from(is_template));
        let is_nested = !matches!(scopes, []) && !matches!(scopes, [only] if is_std(*only));
        if is_nested {
            self.out.push_str(if this.is_mutable() { "N" } else { "NK" });
        }
        self.prefix(scopes)?;
        match special {
            Some(code) => self.out.push_str(code),
            None => self.part(own[0])?,
        }
        if is_template {
            self.seen.push(Component::Prefix(path[..path.len() - 1].to_vec()));
            self.part(own[1])?;
        }
        self.out.extend(is_nested.then_some('E'));
        Ok(())
    }

    fn prefix(&mut self, path: &[Part]) -> Checked<()> {
        let [outer @ .., last] = path else { return Ok(()) };
        if let Some(code) = self.abbreviation(path) {
            self.out.push_str(code);
            return Ok(());
        }
        self.substitutable(Component::Prefix(path.to_vec()), |this| {
            this.prefix(outer)?;
            this.part(*last)
        })
    }

    fn abbreviation(&self, path: &[Part]) -> Option<&'static str> {
        let [first, rest @ ..] = path else { return None };
        let is_of_char = |instance: &Instance| {
            instance.arguments.first().and_then(|it| it.as_type()).is_some_and(|ty| ty.is(Basic::Char))
        };
        match rest {
            _ if !is_std(*first) => None,
            [] => Some("St"),
            [Part::Name(name)] if name.as_str() == "allocator" => Some("Sa"),
            [Part::Name(name)] if name.as_str() == "basic_string" => Some("Sb"),
            [Part::Name(name), Part::Arguments(instance)] if is_of_char(instance) => match name.as_str() {
                "basic_string" => Some("Ss"),
                "basic_istream" => Some("Si"),
                "basic_ostream" => Some("So"),
                "basic_iostream" => Some("Sd"),
                _ => None,
            },
            _ => None,
        }
    }

    fn part(&mut self, part: Part) -> Checked<()> {
        match part {
            Part::Name(name) => _ = write!(self.out, "{}{name}", name.as_str().len()),
            Part::Arguments(instance) => self.arguments('I', instance.arguments)?,
        }
        Ok(())
    }

    fn arguments(&mut self, open: char, arguments: &[Entity]) -> Checked<()> {
        self.out.push(open);
        for &argument in arguments {
            match argument {
                Entity::Type(ty) => self.ty(ty)?,
                Entity::Sequence(items) => self.arguments('J', items)?,
                Entity::Value(value) => {
                    let Some(bits) = value.0.as_int() else { return self.unsupported(argument) };
                    self.out.push('L');
                    self.unqualified(value.0.ty)?;
                    let is_negative = !value.0.ty.is_unsigned() && (bits as i64) < 0;
                    let _ = if is_negative {
                        write!(self.out, "n{}E", bits.wrapping_neg())
                    } else {
                        write!(self.out, "{bits}E")
                    };
                }
                Entity::Symbol(template @ Symbol::Template(_)) => self.type_name(template)?,
                Entity::Symbol(_) => return self.unsupported(argument),
            }
        }
        self.out.push('E');
        Ok(())
    }

    fn parameters(&mut self, signature: &Signature) -> Checked<()> {
        signature.params.iter().try_for_each(|param| self.parameter(param))?;
        match signature.variadic {
            Variadic::None => self.out.extend(signature.params.is_empty().then_some('v')),
            _ => self.out.push('z'),
        }
        Ok(())
    }

    fn parameter(&mut self, param: &Param) -> Checked<()> {
        if param.storage.contains(Storage::LAZY) || param.ty.array_length().is_some() && !param.is_reference() {
            return self.unsupported(param.ty);
        }
        if param.is_reference() { self.maybe_reference(param.ty, true) } else { self.unqualified(param.ty) }
    }

    fn maybe_reference(&mut self, ty: Type, is_reference: bool) -> Checked<()> {
        if !is_reference {
            return self.ty(ty);
        }
        self.substitutable(Component::Reference(ty), |this| {
            this.out.push('R');
            this.ty(ty)
        })
    }

    fn ty(&mut self, ty: Type) -> Checked<()> {
        if ty.qualifiers.intersects(Qualifiers::SHARED | Qualifiers::IMMUTABLE) {
            return self.unsupported(ty);
        }
        if ty.is_mutable() || ty.array_length().is_some() {
            return self.unqualified(ty);
        }
        let key = if ty.as_class().is_some() { self.checker.model().pointer_to(ty) } else { ty };
        self.substitutable(Component::Const(key), |this| {
            this.out.push('K');
            this.unqualified(ty)
        })
    }

    /// The type without its own `const`; what it points to keeps that.
    fn unqualified(&mut self, qualified: Type) -> Checked<()> {
        let model = self.checker.model();
        let ty = model.unqualified(qualified);
        if let Some(index) = self.template.iter().position(|&argument| argument == Entity::Type(ty)) {
            return self.substitutable(Component::TemplateParameter(index), |this| {
                let _ = if index == 0 { write!(this.out, "T_") } else { write!(this.out, "T{}_", index - 1) };
                Ok(())
            });
        }
        if let Some(code) = builtin_code(ty) {
            self.out.push_str(code);
            return Ok(());
        }
        match ty.kind {
            TypeKind::Struct(aggregate) => self.type_name(aggregate.into()),
            TypeKind::Enum(declaration) => self.type_name(declaration.into()),
            TypeKind::Class(class) => self.substitutable(Component::Type(qualified), |this| {
                this.out.push('P');
                if qualified.is_mutable() {
                    return this.type_name(class.into());
                }
                this.substitutable(Component::Const(qualified), |this| {
                    this.out.push('K');
                    this.type_name(class.into())
                })
            }),
            _ if ty.array_length().is_some() => {
                self.substitutable(Component::Type(qualified), |it| it.compound(qualified))
            }
            _ => self.substitutable(Component::Type(ty), |this| this.compound(ty)),
        }
    }

    fn compound(&mut self, ty: Type) -> Checked<()> {
        let (code, inner) = match (ty.kind, ty.lanes()) {
            (TypeKind::Pointer(pointee), _) => ("P".to_owned(), pointee),
            (TypeKind::Array(element, length), _) => (format!("A{length}_"), element),
            (_, Some((element, length))) => (format!("Dv{length}_"), element),
            (TypeKind::Basic(basic), _) => {
                (if basic.is_complex() { "C" } else { "G" }.to_owned(), self.checker.model().basic(basic.component()))
            }
            (TypeKind::Function(signature), _) => {
                self.out.push('F');
                self.maybe_reference(signature.result, signature.returns_ref())?;
                self.parameters(signature)?;
                self.out.push('E');
                return Ok(());
            }
            _ => return self.unsupported(ty),
        };
        self.out.push_str(&code);
        self.ty(inner)
    }

    fn type_name(&mut self, symbol: Symbol) -> Checked<()> {
        let path = path_of(symbol);
        let scopes = path.iter().skip_while(|&&part| is_std(part)).filter(|part| matches!(part, Part::Name(_))).count();
        let is_nested = scopes > 1 && !self.seen.contains(&Component::Prefix(path.clone()));
        self.out.extend(is_nested.then_some('N'));
        self.prefix(&path)?;
        self.out.extend(is_nested.then_some('E'));
        Ok(())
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

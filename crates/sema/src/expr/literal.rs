//! Literals, the keywords that stand for them, string imports and `typeid`.

use std::path::{Component, Path};

use crate::prelude::*;
use crate::types::basic_of;

impl Sema {
    pub(crate) fn check_literal(&mut self, scope: Scope, syntax: &'static ast::Expr) -> Checked<Expr> {
        let span = syntax.span;
        let basic = |written| basic_of(written).expect("no literal is a `cent`");
        match syntax.kind {
            ast::ExprKind::Null => Ok(self.m.expr(span, self.m.null_type(), ExprKind::Null)),
            ast::ExprKind::Bool(value) => Ok(self.bool_expr(span, value)),
            ast::ExprKind::Integer(value, ty) => Ok(self.int_expr(span, self.m.basic(basic(ty)), value)),
            ast::ExprKind::Float(digits, ty) => self.float_literal(span, digits, basic(ty)),
            ast::ExprKind::String(literal) => {
                Ok(self.string_literal(span, literal.bytes, literal.postfix.map(basic), literal.is_hex))
            }
            ast::ExprKind::Interpolated(parts) => self.interpolation(scope, span, parts),
            ast::ExprKind::Special(keyword) => Ok(self.special_keyword(scope, span, keyword)),
            ast::ExprKind::Array(elements) => {
                let elements = self.check_arguments_of(scope, elements)?;
                let (element, elements) = self.unify_elements(scope, elements)?;
                Ok(self.m.expr(span, self.m.slice_of(element), ExprKind::ArrayLiteral(self.m.slice(&elements))))
            }
            ast::ExprKind::AssocArray(pairs) => self.assoc_literal(scope, span, pairs),
            ast::ExprKind::Import(name) => self.string_import(scope, span, name),
            ast::ExprKind::Typeid(operand) => self.check_typeid(scope, span, operand),
            _ => unreachable!("the expression is a literal"),
        }
    }

    fn float_literal(&mut self, span: Span, digits: &'static str, basic: Basic) -> Checked<Expr> {
        let fits = |value: &Real| match basic.component() {
            Basic::Float => value.to_f32().is_finite(),
            Basic::Double => value.to_f64().is_finite(),
            _ => true,
        };
        let mantissa =
            digits.split(if digits.contains(['x', 'X']) { ['p', 'P'] } else { ['e', 'E'] }).next().unwrap_or_default();
        let vanishes = |value: &Real| {
            mantissa.contains(|digit: char| digit.is_ascii_hexdigit() && digit != '0')
                && if basic.component() == Basic::Float { value.to_f32() == 0.0 } else { value.to_f64() == 0.0 }
        };
        match Real::parse(digits).filter(fits) {
            Some(value) if basic.component() != Basic::Real && vanishes(&value) => {
                fail!(self, span, "number-too-small", "`{digits}` is too small for a `{}`", basic.keyword())
            }
            Some(value) => Ok(self.float_expr(span, self.m.basic(basic), value)),
            None => fail!(self, span, "number-too-large", "`{digits}` is too large for a `{}`", basic.keyword()),
        }
    }

    /// `bytes` are UTF-8. A postfix settles the character type, and transcodes them.
    fn string_literal(&mut self, span: Span, bytes: &'static [u8], postfix: Option<Basic>, is_hex: bool) -> Expr {
        let literal = |sema: &Self, ty, text| sema.m.expr(span, ty, ExprKind::String(sema.m.alloc(text)));
        let plain = literal(self, self.m.string(), Text { bytes, is_committed: postfix == Some(Basic::Char), is_hex });
        match postfix {
            None | Some(Basic::Char) => plain,
            Some(wide) if is_hex => {
                // The digits of each unit are big-endian.
                let units: Vec<u8> =
                    bytes.chunks(wide.bits() as usize / 8).flat_map(|unit| unit.iter().rev().copied()).collect();
                literal(self, self.m.string_of(wide), Text { bytes: self.m.slice(&units), is_committed: true, is_hex })
            }
            Some(wide) => match self.coerce(plain, self.m.string_of(wide)).kind {
                ExprKind::String(text) => literal(self, self.m.string_of(wide), Text { is_committed: true, ..*text }),
                _ => unreachable!("a literal stays one"),
            },
        }
    }

    /// `i"a$(b)"` is a sequence: a header, each piece of text, each expression's text and value, and a footer.
    fn interpolation(&mut self, scope: Scope, span: Span, parts: &'static [ast::InterpolatedPart]) -> Checked<Expr> {
        let path = ["core", "interpolation"].map(|part| self.name(part));
        let module = self.import_path(scope, span, &path)?;
        let marker = |sema: &mut Self, name: &str, text: Option<&'static [u8]>| {
            let name = sema.name(name);
            let mut operand = sema.member(scope, span, Operand::Symbol(module.into()), name)?;
            if let Some(text) = text {
                let text = Entity::value(sema.string_literal(span, text, None, false));
                operand = sema.with_template_arguments(scope, span, operand, &[text])?;
            }
            let ty = sema.to_type(span, operand)?;
            sema.init_expr(span, ty)
        };
        let mut values = vec![marker(self, "InterpolationHeader", None)?];
        for &part in parts {
            match part {
                ast::InterpolatedPart::Text(text) => values.push(marker(self, "InterpolatedLiteral", Some(text))?),
                ast::InterpolatedPart::Code(place, code) => {
                    values.push(marker(self, "InterpolatedExpression", Some(code.as_bytes()))?);
                    let source = self.add_generated_source(place, code.to_owned())?;
                    let syntax = self.parser.parse_expr(source).map_err(|error| self.report_now(error))?;
                    let value = self.check_expr(scope, syntax)?;
                    self.expand_tuple(value, &mut values);
                }
            }
        }
        values.push(marker(self, "InterpolationFooter", None)?);
        Ok(self.tuple_expr(span, &values))
    }

    /// In a default argument, the place of the call that leaves the argument out.
    fn call_site(scope: Scope) -> Option<(Scope, Span)> {
        let mut same_code = scope.chain().take_while(|level| {
            level.function == scope.function && level.members().is_none() && !matches!(level.kind, ScopeKind::AsWritten)
        });
        let &(caller, span) =
            same_code.find_map(|level| if let ScopeKind::CallSite(site) = level.kind { Some(site) } else { None })?;
        Self::call_site(caller).or(Some((caller, span)))
    }

    /// A default argument runs as part of its caller, but is written in the scope above its call site.
    pub(super) fn default_argument_home(scope: Scope) -> Option<Scope> {
        let mut same_code =
            scope.chain().take_while(|level| level.function == scope.function && level.members().is_none());
        same_code.find(|level| matches!(level.kind, ScopeKind::CallSite(_)))?.parent()
    }

    /// The scope for template arguments and the text of mixins, which do not depend on who calls.
    pub(crate) fn as_written(&self, scope: Scope) -> Scope {
        Self::call_site(scope).map_or(scope, |_| scope.child(self.m, ScopeKind::AsWritten))
    }

    fn special_keyword(&mut self, scope: Scope, span: Span, keyword: ast::SpecialKeyword) -> Expr {
        let site = Self::call_site(scope);
        self.instances.call_site_uses += u32::from(site.is_some());
        let (scope, place) = site.unwrap_or((scope, span));
        let location = self.m.sources.location(place);

        let owner = Self::default_argument_home(scope).unwrap_or(scope).owner;
        let function = || std::iter::once(owner).chain(owner.ancestors()).find_map(Symbol::as_func);
        let text = match keyword {
            ast::SpecialKeyword::Line => return self.int_expr(span, self.m.int(), location.line.into()),
            ast::SpecialKeyword::File => location.file.to_owned(),
            ast::SpecialKeyword::FileFullPath => std::path::absolute(location.file)
                .map_or_else(|_| location.file.into(), |path| path.display().to_string()),
            ast::SpecialKeyword::Module => scope.module.qualified_name(),
            ast::SpecialKeyword::Function => {
                function().map(|func| Symbol::from(func).qualified().to_string()).unwrap_or_default()
            }
            ast::SpecialKeyword::PrettyFunction => {
                function().and_then(|func| func.ty.get()).into_iter().for_each(|ty| self.prepare_spelling(scope, ty));
                function().map(pretty_name).unwrap_or_default()
            }
        };
        self.string_expr(span, &text)
    }

    /// The type that all of `elements` convert to, and the elements converted. It is `void` if there are none, or if one
    /// is a function literal that waits for a type.
    fn unify_elements(&mut self, scope: Scope, mut elements: Vec<Expr>) -> Checked<(Type, Vec<Expr>)> {
        let Some(mut common) =
            elements.first().copied().filter(|_| !elements.iter().any(|&element| is_waiting(element)))
        else {
            return Ok((self.m.void(), elements));
        };
        for &element in &elements {
            if element.ty.is_void() {
                fail!(self, element.span, "not-a-value", "`{element}` has no value to put in a literal");
            }
            if element.ty != common.ty {
                let so_far = common.ty;
                common = match self.common_type(scope, common, element) {
                    Some((_, converted)) => converted,
                    None => fail!(
                        self,
                        element.span,
                        "no-common-type",
                        "`{so_far}` and `{}` have no common type",
                        element.ty
                    ),
                };
            }
        }
        for element in &mut elements {
            *element = self.pass_value(scope, *element, common.ty)?;
        }
        Ok((common.ty, elements))
    }

    fn assoc_literal(&mut self, scope: Scope, span: Span, pairs: &'static [(ast::Expr, ast::Expr)]) -> Checked<Expr> {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (key, value) in pairs {
            for (syntax, out) in [(key, &mut keys), (value, &mut values)] {
                let checked = self.check_expr(scope, syntax)?;
                self.expand_tuple(checked, out);
            }
        }
        let (key_count, value_count) = (keys.len(), values.len());
        if key_count != value_count {
            fail!(self, span, "bad-literal", "the literal has {key_count} keys, but {value_count} values");
        }
        let ((key, keys), (value, values)) = (self.unify_elements(scope, keys)?, self.unify_elements(scope, values)?);
        let ty = if key.is_void() || value.is_void() {
            self.m.assoc_of(key, value)
        } else {
            self.assoc_type(span, key, value)?
        };
        Ok(self.m.expr(span, ty, ExprKind::AssocLiteral(self.m.collect(keys.into_iter().zip(values)))))
    }

    /// Only files inside the folders of `-J` can be read.
    fn string_import(&mut self, scope: Scope, span: Span, name: &'static ast::Expr) -> Checked<Expr> {
        let operand = self.check_operand(scope.with(ScopeFlags::COMPILE_TIME), name)?;
        let name = self.evaluate_text(scope, span, operand)?;
        if !Path::new(&name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            fail!(self, span, "bad-string-import", "`{name}` must be a relative path without `..`");
        }
        let folders = &self.m.options.string_import_paths;
        let Some(path) = folders.iter().map(|folder| folder.join(&name)).find(|path| path.is_file()) else {
            fail!(self, span, "bad-string-import", "`{name}` is not in any folder given with `-J`");
        };
        let bytes = match std::fs::read(&path) {
            Ok(bytes) => &*bytes.leak(),
            Err(problem) => fail!(self, span, "bad-string-import", "cannot read `{}`: {problem}", path.display()),
        };
        let path = self.m.text(&path.to_string_lossy());
        if !self.modules.files.iter().any(|&(_, known)| known == path) {
            self.modules.files.push((None, path));
        }
        Ok(self.string_literal(span, bytes, None, true))
    }

    /// Of a class object it is the dynamic type. Any other value is evaluated only for its effects.
    fn check_typeid(&mut self, scope: Scope, span: Span, syntax: ast::TypeOrExpr) -> Checked<Expr> {
        if self.m.options.better_c
            && scope.function.is_some_and(|func| func.instance().is_none() && func.kind == FuncKind::Plain)
            && !scope.is(ScopeFlags::NOT_RUN)
            && !scope.module.is_runtime.get()
            && !scope.is_compile_time_branch()
        {
            fail!(self, span, "needs-runtime", "`typeid` needs the runtime, which `-betterC` leaves out");
        }
        let operand = self.resolve_operand(scope, syntax)?;
        let is_type = |entity: &Entity| entity.as_type().is_some();
        if matches!(operand, Operand::Type(_))
            || matches!(operand, Operand::Sequence(elements) if elements.iter().all(is_type))
        {
            let ty = self.to_type(span, operand)?;
            return self.type_info_expr(span, ty);
        }
        let ty = self.operand_type(scope.with(ScopeFlags::UNEVALUATED), span, operand)?;
        match (ty.as_class(), operand) {
            (Some(class), _) if class.is_cpp() => {
                fail!(self, span, "no-type-info", "an object of the C++ class `{ty}` does not know its type")
            }
            (Some(_), _) => {
                let object = self.to_value(scope, span, operand)?;
                Ok(self.m.expr(span, self.object_class("TypeInfo_Class", span)?.ty(), ExprKind::ClassInfoOf(object)))
            }
            (None, Operand::Value(value))
                if !is_constant(value) && !matches!(value.kind, ExprKind::Var(_) | ExprKind::Tuple(_)) =>
            {
                let (effect, info) =
                    (self.m.expr(span, self.m.void(), ExprKind::Cast(value)), self.type_info_expr(span, ty)?);
                Ok(self.after(Some(effect), info))
            }
            (None, _) => self.type_info_expr(span, ty),
        }
    }
}

/// Whether it is, or is a literal that holds, a function literal that waits for a type.
fn is_waiting(element: Expr) -> bool {
    match element.kind {
        ExprKind::Unresolved(_) => true,
        ExprKind::ArrayLiteral(inner) => {
            element.ty.next().is_some_and(Type::is_void) && inner.iter().any(|&it| is_waiting(it))
        }
        _ => false,
    }
}

/// `void p.S.m(int a) const pure`
fn pretty_name(func: Func) -> String {
    let name = Symbol::from(func).qualified();
    let Some(signature) = func.ty.get().and_then(Type::signature) else { return name.to_string() };
    let linkage = if signature.linkage == Linkage::D {
        String::new()
    } else {
        format!("extern ({}) ", signature.linkage.spelling())
    };
    let result =
        if signature.result.kind == TypeKind::Inferred { String::new() } else { format!("{} ", signature.result) };
    format!("{linkage}{result}{name}{signature}")
}

//! The properties that the language gives to types and values.

use crate::prelude::*;

impl Sema {
    /// `sizeof`, `alignof` and `mangleof`, which no member can hide.
    pub(crate) fn fixed_property(
        &mut self,
        scope: Scope,
        span: Span,
        operand: Operand,
        name: &str,
    ) -> Checked<Option<Expr>> {
        if !matches!(name, "sizeof" | "alignof" | "mangleof") {
            return Ok(None);
        }
        let scope = scope.with(ScopeFlags::UNEVALUATED);
        if name == "mangleof" {
            let text = match operand {
                Operand::Type(ty) => mangle::ty(self, ty)?,
                Operand::Value(value) if !matches!(value.kind, ExprKind::Field(..)) => mangle::ty(self, value.ty)?,
                _ => match self.to_entity(scope, span, operand)? {
                    Entity::Symbol(symbol @ Symbol::Overloads(set)) => match self.overloads(symbol)?[..] {
                        [first, ..] if first.linkage.get() != Linkage::D => mangle::symbol(self, first)?,
                        [only] => mangle::symbol(self, only)?,
                        _ => {
                            let head = Head::new(self.m, set.name, span, set.parent.map(crate::decl::past_mixins));
                            let name = Alias(self.m.alloc(AliasData { head }));
                            mangle::qualified_name(self, name.into())?
                        }
                    },
                    Entity::Symbol(Symbol::Func(func))
                        if scope.function == Some(func)
                            && self.is_unfinished(func)
                            && !func.signature().attributes.contains(Storage::INFERABLE)
                            && !scope.module.is_runtime.get() =>
                    {
                        fail!(
                            self,
                            span,
                            "circular-reference",
                            "the mangled name of `{}` depends on its body, which asks for it",
                            func.name
                        )
                    }
                    // A function literal stands for its value.
                    Entity::Symbol(Symbol::Func(func)) if func.kind == FuncKind::Literal => {
                        let ty = self.to_value(scope, span, operand)?.ty;
                        mangle::ty(self, ty)?
                    }
                    Entity::Symbol(symbol) => mangle::symbol(self, symbol)?,
                    _ => return Ok(None),
                },
            };
            return Ok(Some(self.string_expr(span, &text)));
        }
        let (ty, variable) = match operand {
            Operand::Type(ty) => (ty, None),
            Operand::Symbol(Symbol::Var(var)) => (self.type_of_variable(var)?, Some(var)),
            _ => (self.to_value(scope, span, operand)?.ty, None),
        };
        let (size, align) =
            if ty.is_function() && name == "sizeof" { (1, 1) } else { self.size_and_alignment(span, ty)? };
        let align = if ty.is_noreturn() { 0 } else { variable.and_then(|var| var.extras().align).unwrap_or(align) };
        Ok(Some(self.size_expr(span, if name == "sizeof" { size } else { align.into() })))
    }

    /// `offsetof`, `bitoffsetof` and `bitwidth`.
    pub(crate) fn field_property(&mut self, span: Span, field: Var, name: &str) -> Checked<Option<Expr>> {
        let has_width =
            |state: &VarState| matches!(state.syntax, VarSyntax::Declared(ast::Variable { bit_width: Some(_), .. }));
        let is_bound = matches!(name, "min" | "max") && self.var_state(field).is_some_and(has_width);
        let Some(Symbol::Aggregate(aggregate)) =
            field.owner().filter(|_| is_bound || matches!(name, "offsetof" | "bitoffsetof" | "bitwidth"))
        else {
            return Ok(None);
        };
        self.layout_of(aggregate)?;
        if let Some(bits) = field.bit_field.get().filter(|_| is_bound) {
            let is_signed = !field.ty().is_unsigned();
            let max = ((1u128 << (bits.width - u8::from(is_signed))) - 1) as u64;
            let value = if name == "max" {
                max
            } else if is_signed {
                !max
            } else {
                0
            };
            return Ok(Some(self.int_expr(span, field.ty(), value)));
        }
        if name.starts_with("bit") && field.bit_field.get().is_none() {
            let error = Diagnostic::error(
                span,
                "no-such-member",
                format!("`{}` is not a bit field, so it has no `{name}`", field.name),
            );
            return Err(self.report_now(error.with_note(field.span, "it is declared here")));
        }
        let value = match name {
            "offsetof" => Some(field.offset.get()),
            "bitoffsetof" => field.bit_field.get().map(|bits| bits.shift.into()),
            _ => field.bit_field.get().map(|bits| bits.width.into()),
        };
        Ok(value.map(|value| self.size_expr(span, value)))
    }

    /// What `T.name` and `value.name` have in common.
    pub(crate) fn type_property(&mut self, scope: Scope, span: Span, ty: Type, name: &str) -> Checked<Option<Expr>> {
        Ok(Some(match (name, ty.kind) {
            // Unlike a nested struct's own `init`, an array's has the context.
            ("init", TypeKind::Array(..))
                if scope.function.is_some()
                    && !scope.is(ScopeFlags::NOT_RUN)
                    && let Some(blank) = self.attempt(|sema| sema.blank_value(scope, span, ty)) =>
            {
                blank
            }
            ("init", TypeKind::Struct(_)) if self.has_literal_default(scope, ty)? => {
                self.expanded_init(ty).map(|literal| self.m.expr(span, ty, literal.kind))?
            }
            ("init", _) => self.init_expr(span, ty)?,
            ("min" | "max", TypeKind::Enum(declaration)) if !declaration.name.as_str().starts_with("__c_") => {
                self.enum_extreme(scope, span, ty, declaration, name == "max")?
            }
            ("min" | "max", TypeKind::Basic(basic)) if basic.is_integral() => {
                let (min, max) = basic.range();
                self.int_expr(span, ty, if name == "min" { min } else { max } as u64)
            }
            (_, TypeKind::Basic(basic)) if basic.is_floating() => {
                return Ok(self.floating_property(span, ty, basic, name));
            }
            ("length", TypeKind::Array(_, length)) => self.size_expr(span, length),
            ("length", TypeKind::Vector(array)) => return self.type_property(scope, span, array, name),
            ("classinfo", TypeKind::Class(class)) => {
                let info = self.object_class("TypeInfo_Class", span)?.ty();
                let type_info = self.type_info_expr(span, class.ty())?;
                if class.is_interface() {
                    let name = self.name("info");
                    let member = self.member(scope, span, Operand::Value(type_info), name)?;
                    self.to_value(scope, span, member)?
                } else {
                    self.m.expr(span, info, type_info.kind)
                }
            }
            (_, TypeKind::Vector(array)) => {
                let lane = self.type_property(scope, span, array.element().expect("a vector holds an array"), name)?;
                return Ok(lane.map(|lane| self.m.expr(span, ty, ExprKind::ArrayFill(lane))));
            }
            (_, TypeKind::Enum(declaration)) if let Some(base) = declaration.base.get() => {
                return self.type_property(scope, span, base, name);
            }
            _ => return Ok(None),
        }))
    }

    fn floating_property(&mut self, span: Span, ty: Type, basic: Basic, name: &str) -> Option<Expr> {
        let precision = match basic.component() {
            Basic::Float => Precision::Float,
            Basic::Real if self.m.options.target.real_size > 8 => Precision::Real,
            _ => Precision::Double,
        };
        let integer = |value: i32| Some(self.int_expr(span, self.m.int(), value as u64));
        let value = match name {
            "dig" => return integer(precision.dig()),
            "mant_dig" => return integer(precision.mant_dig()),
            "max_exp" => return integer(precision.max_exp()),
            "min_exp" => return integer(precision.min_exp()),
            "max_10_exp" => return integer(precision.max_10_exp()),
            "min_10_exp" => return integer(precision.min_10_exp()),
            "max" => precision.max_value(),
            "min_normal" => precision.min_normal(),
            "epsilon" => precision.epsilon(),
            "nan" => Real::NAN,
            "infinity" => Real::INFINITY,
            _ => return None,
        };
        Some(if basic.is_complex() {
            self.m.expr(span, ty, ExprKind::Complex(self.m.alloc([value; 2])))
        } else {
            self.float_expr(span, ty, value)
        })
    }

    fn enum_extreme(&mut self, scope: Scope, span: Span, ty: Type, declaration: Enum, is_max: bool) -> Checked<Expr> {
        if ty.as_class().is_some() {
            fail!(
                self,
                span,
                "no-such-member",
                "the members of `{ty}` are objects, so none is the least or the greatest"
            );
        }
        let op = if is_max { ast::BinaryOp::Greater } else { ast::BinaryOp::Less };
        let mut extreme: Option<Expr> = None;
        for &member in self.enum_members(declaration)? {
            let value = self.value_of_variable(member)?.expect("an enum member has a value");
            let beats = |sema: &mut Self, best| {
                sema.binary(scope.with(ScopeFlags::COMPILE_TIME), span, op, value, best)
                    .and_then(|test| sema.evaluate(test))
            };
            if extreme.map(|best| beats(self, best)).transpose()?.is_none_or(|test| test.as_int() == Some(1)) {
                extreme = Some(value);
            }
        }
        let extreme = extreme.ok_or_else(|| error!(self, span, "no-such-member", "`{ty}` has no members"))?;
        Ok(self.m.expr(span, ty, extreme.kind))
    }

    /// The properties that need a value.
    pub(crate) fn value_property(
        &mut self,
        scope: Scope,
        span: Span,
        value: Expr,
        name: &str,
    ) -> Checked<Option<Expr>> {
        let (ty, kind) = match (name, value.ty.base_kind()) {
            ("length", TypeKind::Slice(_) | TypeKind::Assoc { .. }) => (self.m.size_t(), ExprKind::Length(value)),
            ("ptr", TypeKind::Slice(element) | TypeKind::Array(element, _)) => {
                if value.ty.array_length().is_none_or(|length| length == 0)
                    && !matches!(value.kind, ExprKind::String(_))
                {
                    self.unsafe_operation(scope, span, "taking `.ptr` of an array that may be empty")?;
                }
                (
                    self.m.pointer_to(element),
                    if let ExprKind::String(_) = value.kind
                        && value.ty.is_slice()
                    {
                        value.kind
                    } else {
                        ExprKind::Cast(value)
                    },
                )
            }
            ("array", TypeKind::Vector(array)) => (self.m.qualify(array, value.ty.qualifiers), ExprKind::Cast(value)),
            ("ptr", TypeKind::Vector(_)) if !value.is_lvalue() => {
                fail!(self, span, "not-an-lvalue", "`{value}` has no address, because it is not an lvalue")
            }
            ("ptr", TypeKind::Vector(array)) => {
                let array = self.m.expr(span, self.m.qualify(array, value.ty.qualifiers), ExprKind::Cast(value));
                return self.value_property(scope, span, array, name);
            }
            ("ptr", TypeKind::Delegate(_)) => (self.m.void_pointer(), ExprKind::DelegateContext(value)),
            ("funcptr", TypeKind::Delegate(function)) => {
                self.unsafe_operation(scope, span, "taking a delegate's `.funcptr`")?;
                (self.m.pointer_to(function), ExprKind::DelegateFunction(value))
            }
            ("re" | "im", TypeKind::Basic(basic)) if basic.is_floating() => {
                let part = self.m.basic(basic.component());
                if !basic.is_complex() {
                    let is_present = (name == "im") == basic.is_imaginary();
                    return Ok(Some(if is_present {
                        self.fold(self.paint(value, part))
                    } else {
                        self.float_expr(span, part, Real::ZERO)
                    }));
                }
                (part, ExprKind::Unary(if name == "re" { UnaryOp::RealPart } else { UnaryOp::ImaginaryPart }, value))
            }
            ("classinfo", TypeKind::Class(_)) => {
                (self.object_class("TypeInfo_Class", span)?.ty(), ExprKind::ClassInfoOf(value))
            }
            ("__vptr" | "__monitor", TypeKind::Class(_)) => {
                if name == "__monitor" {
                    self.unsafe_operation(scope, span, "using an object's monitor")?;
                }
                let word = self.m.void_pointer();
                let slot = if name == "__vptr" {
                    self.m.pointer_to(self.m.qualify(word, Qualifiers::IMMUTABLE))
                } else {
                    word
                };
                let header = self.m.expr(span, self.m.pointer_to(slot), ExprKind::Cast(value));
                (slot, ExprKind::Index(header, self.size_expr(span, (name == "__monitor").into())))
            }
            ("outer", TypeKind::Class(class)) => return self.outer_of(scope, span, value, class),
            ("tupleof", TypeKind::Struct(_) | TypeKind::Class(_) | TypeKind::Array(..)) => {
                return self.tuple_of(scope, span, value).map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(self.fold(self.m.expr(span, ty, kind))))
    }

    fn outer_of(&mut self, scope: Scope, span: Span, value: Expr, class: Aggregate) -> Checked<Option<Expr>> {
        let Some(field) = self.context_field(class)? else { return Ok(None) };
        // A class inside a method reaches that method's object.
        if let Context::Frame(function) = class.context.get()
            && let Some(outer) =
                std::iter::successors(Some(function), |func| func.owner()?.as_func()).find_map(Func::this_aggregate)
            && outer.is_reference()
            && let Some(this) = self.this_for(scope, span, outer)?
        {
            return Ok(Some(this));
        }
        let outer = self.field_expr(span, value, field);
        // The field may be inherited from a class that is nested in a base of this one's outer class.
        Ok(Some(match class.owner().and_then(Symbol::as_aggregate).zip(outer.ty.as_class()) {
            Some((own, base)) if own != base && own.derives_from(base) => {
                self.paint(outer, self.m.qualify(own.ty(), outer.ty.qualifiers))
            }
            _ => outer,
        }))
    }

    /// The fields that `.tupleof` lists: a struct's context is among them.
    pub(crate) fn listed_fields(&mut self, aggregate: Aggregate) -> Checked<Vec<Var>> {
        let mut fields = self.fields(aggregate)?.to_vec();
        if !aggregate.is_reference() && !self.is_incomplete(aggregate) {
            fields.extend(self.context_field(aggregate)?);
        }
        Ok(fields)
    }

    fn tuple_of(&mut self, scope: Scope, span: Span, value: Expr) -> Checked<Expr> {
        let (prefix, value) = self.evaluate_once(scope, value);
        let parts: Vec<Expr> = match value.ty.base_kind() {
            TypeKind::Array(element, length) => (0..length)
                .map(|index| self.fold(self.m.expr(span, element, ExprKind::Index(value, self.size_expr(span, index)))))
                .collect(),
            _ => {
                let fields = self.listed_fields(value.ty.aggregate().expect("it is an aggregate"))?;
                fields.iter().try_for_each(|&field| self.check_system_variable(scope, span, field))?;
                if let Some(body) = scope.body().filter(|_| !scope.is(ScopeFlags::NOT_RUN | ScopeFlags::DEBUG)) {
                    let overlapping = fields.iter().filter(|&&field| self.is_overlapped_use(scope, span, value, field));
                    body.listed_overlaps.borrow_mut().extend(overlapping.map(|&field| (span, field)));
                }
                fields.into_iter().map(|field| self.field_expr(span, value, field)).collect()
            }
        };
        Ok(self.after(prefix, self.tuple_expr(span, &parts)))
    }

    /// `typeid(T)`.
    pub(crate) fn type_info_expr(&mut self, span: Span, ty: Type) -> Checked<Expr> {
        let class = match ty.kind {
            _ if ty.qualifiers.contains(Qualifiers::SHARED) => "TypeInfo_Shared",
            _ if ty.qualifiers.contains(Qualifiers::CONST) => "TypeInfo_Const",
            _ if ty.qualifiers.contains(Qualifiers::IMMUTABLE) => "TypeInfo_Invariant",
            _ if ty.qualifiers.contains(Qualifiers::INOUT) => "TypeInfo_Inout",
            TypeKind::Pointer(_) => "TypeInfo_Pointer",
            TypeKind::Slice(_) => "TypeInfo_Array",
            TypeKind::Array(..) => "TypeInfo_StaticArray",
            TypeKind::Assoc { .. } => "TypeInfo_AssociativeArray",
            TypeKind::Vector(_) => "TypeInfo_Vector",
            TypeKind::Struct(_) => "TypeInfo_Struct",
            TypeKind::Class(class) if class.is_interface() => "TypeInfo_Interface",
            TypeKind::Class(_) => "TypeInfo_Class",
            TypeKind::Enum(_) => "TypeInfo_Enum",
            TypeKind::Function(_) => "TypeInfo_Function",
            TypeKind::Delegate(_) => "TypeInfo_Delegate",
            TypeKind::Tuple(_) => "TypeInfo_Tuple",
            _ => "TypeInfo",
        };
        Ok(self.m.expr(span, self.object_class(class, span)?.ty(), ExprKind::TypeInfo(ty)))
    }
}

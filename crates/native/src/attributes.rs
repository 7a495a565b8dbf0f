//! The pragmas, and the attributes of `ldc.attributes`, that change how a definition is emitted.

use martite_machine::{Body, Definition, FunctionAttributes, Inlining, Linkage};
use martite_model::{Checked, Entity, Expr, ExprKind, FuncKind, LinkingKind, Symbol};

use crate::emitter::Emitter;

/// One of `ldc.attributes`: the name of its struct, and its first two fields if they are strings.
pub(crate) struct Attribute {
    name: &'static str,
    texts: [String; 2],
}

impl Attribute {
    fn of(entity: &Entity) -> Option<Attribute> {
        let Entity::Value(value) = entity else { return None };
        let aggregate = value.0.ty.as_struct()?;
        let module = Symbol::from(aggregate).module();
        if module.name.as_str() != "attributes" || module.qualified_name() != "ldc.attributes" {
            return None;
        }
        let fields = if let ExprKind::StructLiteral(fields) = value.0.kind { fields } else { &[] };
        let text = |index: usize| fields.get(index).copied().flatten().and_then(constant_text).unwrap_or_default();
        Some(Attribute { name: aggregate.name.as_str(), texts: [text(0), text(1)] })
    }

    pub fn is_naked(&self) -> bool {
        self.name == "llvmAttr" && self.texts[0] == "naked"
    }

    /// Whether something that the compiler cannot see may refer to the definition.
    pub fn pins_definition(&self) -> bool {
        matches!(self.name, "_assumeUsed" | "section" | "_weak")
    }
}

pub(crate) fn constant_text(expr: Expr) -> Option<String> {
    match expr.kind {
        ExprKind::String(text) => Some(String::from_utf8_lossy(text.bytes).into()),
        ExprKind::Paint(inner) => constant_text(inner),
        _ => None,
    }
}

impl Emitter<'_> {
    pub fn attributes_of(&mut self, symbol: Symbol) -> Checked<Vec<Attribute>> {
        Ok(self.checker.user_attributes(symbol)?.iter().filter_map(Attribute::of).collect())
    }

    pub fn apply_attributes(&mut self, symbol: Symbol, definition: &mut Definition) -> Checked<()> {
        let linking = symbol.extras().linking;
        definition.hidden = linking.is_hidden || symbol.as_func().is_some_and(|func| func.kind == FuncKind::Literal);
        (definition.retained, definition.section) = (linking.is_retained, linking.section.map(Into::into));
        if linking.kind == LinkingKind::Weak && definition.linkage == Linkage::Strong {
            definition.linkage = Linkage::Replaceable;
        }
        if let Body::Function(function) = &mut definition.body {
            function.attributes.naked |= linking.is_naked;
            function.attributes.fast_math |= self.settings.fast_math;
            // Only the runtime calls it, and saying so lets what it calls be inlined more freely.
            if symbol.as_func().is_some_and(|func| func.is_d_main()) {
                function.attributes.inlining = Inlining::Never;
            }
        }
        if let (Body::Function(function), Some(inline)) = (&mut definition.body, symbol.extras().inline) {
            function.attributes.inlining = if inline { Inlining::Always } else { Inlining::Never };
        }
        if let (Body::Function(function), Some(("LDC_never_inline", _))) =
            (&mut definition.body, symbol.extras().ldc_pragma)
        {
            function.attributes.inlining = Inlining::Never;
        }
        for Attribute { name, texts: [first, second] } in self.attributes_of(symbol)? {
            match (name, &mut definition.body) {
                ("_weak", _) if definition.linkage == Linkage::Strong => definition.linkage = Linkage::Replaceable,
                ("_hidden", _) => definition.hidden = true,
                ("_assumeUsed", _) => definition.retained = true,
                ("section", _) => definition.section = Some(first.into()),
                ("callingConvention", _) if first != "default" => {
                    return Err(self.error("unsupported-attribute", "`@callingConvention` is not supported"));
                }
                (_, Body::Function(function)) => apply_to_function(&mut function.attributes, name, first, second),
                (_, Body::Data(_) | Body::Taken(_)) => {}
            }
        }
        Ok(())
    }
}

/// The attributes that it leaves alone only permit optimisations or steer instrumentation.
fn apply_to_function(attributes: &mut FunctionAttributes, name: &str, first: String, second: String) {
    match (name, first.as_str()) {
        ("optStrategy", "none") => attributes.never_optimize = true,
        ("llvmFastMathFlag", flag) => attributes.fast_math = flag == "fast" || attributes.fast_math && flag != "clear",
        ("llvmAttr", "naked") => attributes.naked = true,
        ("llvmAttr", "cold") => attributes.cold = true,
        ("llvmAttr", "noinline") => attributes.inlining = Inlining::Never,
        ("llvmAttr", "alwaysinline") => attributes.inlining = Inlining::Always,
        ("llvmAttr", _) => attributes.llvm.push((first, second)),
        ("target", specifier) => {
            let (cpus, features): (Vec<_>, Vec<_>) =
                specifier.split(',').map(str::trim).partition(|it| it.contains('='));
            let signed = |name: &&str| name.strip_prefix("no-").map_or(format!("+{name}"), |name| format!("-{name}"));
            let cpu = cpus.iter().find_map(|part| part.strip_prefix("arch="));
            attributes.llvm.extend(cpu.map(|cpu| ("target-cpu".into(), cpu.into())));
            if !features.is_empty() {
                attributes
                    .llvm
                    .push(("target-features".into(), features.iter().map(signed).collect::<Vec<_>>().join(",")));
            }
        }
        _ => {}
    }
}

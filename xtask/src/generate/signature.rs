//! Random signatures, called between code from each back end, from ldc2 and from the C compiler.
//!
//! Each side defines `take`, which checks its arguments and gives a known result, and `call`, which calls any side's
//! `take` and checks the result. Even seeds are `extern(C)`. Odd ones also use what only D has.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::{output_in, pick};
use crate::compiler;

const OURS: [&str; 2] = ["x64", "llvm"];
const D_TYPES: &str = "module types;\npublic import core.stdc.stdarg;\nextern (C) __gshared int faults;\n\
                       alias Lanes = __vector(float[4]);\n";
const C_TYPES: &str =
    "#include <stdarg.h>\nextern int faults;\ntypedef float Lanes __attribute__((vector_size(16)));\n";

/// A scalar's names in D and in C.
type Scalar = (&'static str, &'static str);

/// Those that a C variadic call does not promote come first.
const SCALARS: [Scalar; 13] = [
    ("int", "int"),
    ("uint", "unsigned"),
    ("long", "long"),
    ("double", "double"),
    ("real", "long double"),
    ("void*", "void*"),
    ("float", "float"),
    ("float", "float"),
    ("bool", "_Bool"),
    ("byte", "signed char"),
    ("ubyte", "unsigned char"),
    ("short", "short"),
    ("ushort", "unsigned short"),
];
const UNPROMOTED: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Language {
    C,
    D,
}

#[derive(Clone)]
enum Type {
    Scalar(Scalar),
    Vector,
    Slice,
    Delegate,
    Array(Box<Type>, usize),
    /// Its name, and the fields that hold values.
    Record(String, Vec<Type>),
}

/// A scalar within a value: the way to it, its type, and what it holds.
struct Leaf(String, Scalar, String);

impl Type {
    /// `name` may be empty.
    fn declare(&self, name: &str, language: Language) -> String {
        match (self, language) {
            (Type::Scalar((ty, _)), Language::D) | (Type::Scalar((_, ty)), Language::C) => format!("{ty} {name}"),
            (Type::Vector, _) => format!("Lanes {name}"),
            (Type::Slice, _) => format!("char[] {name}"),
            (Type::Delegate, _) => format!("void delegate() {name}"),
            (Type::Array(element, length), Language::C) => element.declare(&format!("{name}[{length}]"), language),
            (Type::Array(element, length), Language::D) => element.declare(&format!("[{length}] {name}"), language),
            (Type::Record(record, _), _) => format!("{record} {name}"),
        }
    }

    fn holds(&self, test: &dyn Fn(&Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::Array(element, _) => element.holds(test),
                Type::Record(_, fields) => fields.iter().any(|field| field.holds(test)),
                _ => false,
            }
    }

    fn leaves(&self, path: String, random: &mut Rng, out: &mut Vec<Leaf>) {
        match self {
            &Type::Scalar(scalar) => {
                let value = match scalar.0 {
                    "bool" => random.u8(..2).to_string(),
                    "float" | "double" | "real" => format!("{}.25", random.i16(..)),
                    _ => random.i64(-i64::MAX..).to_string() + "L",
                };
                out.push(Leaf(path, scalar, value));
            }
            Type::Vector => (0..4)
                .for_each(|index| Type::Scalar(("float", "float")).leaves(format!("{path}[{index}]"), random, out)),
            Type::Slice | Type::Delegate => {
                (0..2).for_each(|index| {
                    Type::Scalar(("long", "long")).leaves(format!("(cast(long*) &{path})[{index}]"), random, out)
                });
            }
            Type::Array(element, length) => {
                (0..*length).for_each(|index| element.leaves(format!("{path}[{index}]"), random, out))
            }
            Type::Record(_, fields) => {
                fields.iter().zip(0..).for_each(|(field, index)| field.leaves(format!("{path}.f{index}"), random, out))
            }
        }
    }
}

impl Leaf {
    /// The leaf, then `operator`, then its value.
    fn with(&self, operator: &str, language: Language) -> String {
        let Leaf(path, (d, c), value) = self;
        if language == Language::D {
            format!("{path} {operator} cast({d}) {value}")
        } else {
            format!("{path} {operator} ({c}) {value}")
        }
    }
}

struct Case {
    seed: u64,
    random: Rng,
    is_c: bool,
    d_types: String,
    c_types: String,
    records: usize,
    parameters: Vec<Type>,
    /// How many of them come before `...`, if there is one.
    fixed: Option<usize>,
    result: Option<Type>,
}

impl Case {
    fn new(seed: u64) -> Case {
        let (random, is_c) = (Rng::with_seed(seed), seed.is_multiple_of(2));
        let (d_types, c_types, parameters) = Default::default();
        let mut case = Case { seed, random, is_c, d_types, c_types, records: 0, parameters, fixed: None, result: None };
        let count = case.random.usize(..16);
        case.fixed = (is_c && count != 0 && case.random.u8(..5) == 0).then(|| case.random.usize(1..=count));
        for index in 0..count {
            let is_variadic = case.fixed.is_some_and(|fixed| index + 1 >= fixed);
            let ty = if is_variadic {
                Type::Scalar(pick(&mut case.random, &SCALARS[..UNPROMOTED]))
            } else {
                case.any_type(2, !is_c)
            };
            case.parameters.push(ty);
        }
        case.result = (case.random.u8(..8) != 0).then(|| case.any_type(2, !is_c));
        case
    }

    fn any_type(&mut self, depth: u32, may_be_array: bool) -> Type {
        match self.random.u8(..40) {
            0 => Type::Vector,
            1 | 2 if !self.is_c => Type::Slice,
            3 if !self.is_c => Type::Delegate,
            4..9 if may_be_array && depth != 0 => {
                Type::Array(Box::new(self.any_type(depth - 1, false)), self.random.usize(1..5))
            }
            9..14 if depth != 0 => self.record(depth - 1),
            14..24 if depth == 2 => self.record(depth - 1),
            _ => Type::Scalar(pick(&mut self.random, &SCALARS)),
        }
    }

    fn record(&mut self, depth: u32) -> Type {
        let count = if self.random.u8(..30) == 0 { 30 } else { self.random.usize(usize::from(self.is_c)..4) };
        let mut fields: Vec<Type> = (0..count).map(|_| self.any_type(depth, true)).collect();
        self.records += 1;
        let (name, flavor) = (format!("S{}_{}", self.seed, self.records), self.random.u8(..16));
        let members = |language| -> String {
            fields.iter().zip(0..).map(|(ty, index)| ty.declare(&format!("f{index}"), language) + "; ").collect()
        };
        // ldc2 and gcc pass some unions of a `real` and a struct differently, so no compiler can match both.
        let is_disputed = fields.iter().any(|ty| ty.holds(&|it| matches!(it, Type::Scalar(("real", _)))))
            && fields.iter().any(|ty| ty.holds(&|it| matches!(it, Type::Record(..))));
        let (keyword, extra) = match flavor {
            _ if self.is_c && is_disputed => ("struct", ""),
            0 | 1 if self.is_c => ("union", ""),
            0 => ("struct", "~this() {} "),
            1 => ("struct", "this(this) {} "),
            _ => ("struct", ""),
        };
        self.d_types += &format!("{keyword} {name} {{ {}{extra}}}\n", members(Language::D));
        if self.is_c {
            self.c_types += &format!("typedef {keyword} {{ {}}} {name};\n", members(Language::C));
        }
        fields.truncate(if keyword == "union" { 1 } else { count });
        Type::Record(name, fields)
    }

    /// Statements that fill the variable `name`, and statements that check it.
    fn fill_and_check(ty: &Type, name: &str, random: &mut Rng, language: Language) -> (String, String) {
        let mut leaves = Vec::new();
        ty.leaves(name.into(), random, &mut leaves);
        let fill: String = leaves.iter().map(|leaf| leaf.with("=", language) + "; ").collect();
        let check = leaves.iter().map(|leaf| format!("faults += {}; ", leaf.with("!=", language))).collect();
        (format!("{}; {fill}\n", ty.declare(name, language)), check)
    }

    fn head(&self, name: &str, language: Language) -> String {
        let fixed = self.parameters[..self.fixed.unwrap_or(self.parameters.len())].iter().zip(0..);
        let mut list: Vec<_> = fixed.map(|(ty, index)| ty.declare(&format!("a{index}"), language)).collect();
        list.extend(self.fixed.map(|_| "...".into()));
        let list = if list.is_empty() && language == Language::C { "void".into() } else { list.join(", ") };
        format!("{}{name}({list})", self.result.as_ref().map_or("void ".into(), |ty| ty.declare("", language)))
    }

    fn linkage(&self) -> &'static str {
        if self.is_c { "extern (C) " } else { "" }
    }

    fn functions(&self, side: &str, language: Language) -> String {
        let (seed, mut random) = (self.seed, Rng::with_seed(self.seed));
        let (mut fills, mut checks) = (String::new(), String::new());
        if let Some(fixed) = self.fixed {
            checks += &format!("va_list list; va_start(list, a{});\n", fixed - 1);
        }
        for (ty, index) in self.parameters.iter().zip(0..) {
            let (name, spelled) = (format!("a{index}"), ty.declare("", language));
            let (fill, check) = Self::fill_and_check(ty, &name, &mut random, language);
            if self.fixed.is_some_and(|fixed| index >= fixed) {
                let next = if language == Language::D {
                    format!("va_arg!({spelled})(list)")
                } else {
                    format!("va_arg(list, {spelled})")
                };
                checks += &format!("{spelled} {name} = {next}; ");
            }
            (fills, checks) = (fills + &fill, checks + &check + "\n");
        }
        let arguments = (0..self.parameters.len()).map(|index| format!("a{index}")).collect::<Vec<_>>().join(", ");
        let (give, receive) = match &self.result {
            Some(ty) => {
                let (fill, check) = Self::fill_and_check(ty, "r", &mut random, language);
                (fill + "return r;", format!("{} = callee({arguments}); {check}", ty.declare("r", language)))
            }
            None => (String::new(), format!("callee({arguments});")),
        };
        let take = format!("{side}_take{seed}");
        let (linkage, pointer) = match language {
            Language::D => (self.linkage(), format!("typeof(&{take}) callee")),
            Language::C => ("", self.head("(*callee)", language)),
        };
        format!(
            "{linkage}{} {{\n{checks}{give}\n}}\n{linkage}void {side}_call{seed}({pointer}) {{\n{fills}{receive}\n}}\n",
            self.head(&take, language)
        )
    }

    /// Calls between each two sides of which one is ours.
    fn checks(&self) -> String {
        let (seed, mut text) = (self.seed, String::new());
        let sides = ["x64", "llvm", "ldc2"].into_iter().chain(self.is_c.then_some("cc"));
        if self.is_c {
            text += &format!("extern (C) {};\n", self.head(&format!("cc_take{seed}"), Language::D));
            text += &format!("extern (C) void cc_call{seed}(typeof(&cc_take{seed}));\n");
        }
        text += &format!("void check{seed}() {{\n");
        for (caller, callee) in sides.clone().flat_map(|caller| sides.clone().map(move |callee| (caller, callee))) {
            if OURS.contains(&caller) || OURS.contains(&callee) {
                text += &format!(
                    "{caller}_call{seed}(&{callee}_take{seed}); report(\"{seed}: {caller} calling {callee}\");\n"
                );
            }
        }
        text + "}\n"
    }
}

pub fn check(martite: &Path, seeds: Range<u64>, folder: &Path) -> Result<()> {
    let cases: Vec<Case> = seeds.map(Case::new).collect();
    let write = |name: &str, head: &str, part: &dyn Fn(&Case) -> String| {
        std::fs::write(folder.join(name), head.to_owned() + &cases.iter().map(part).collect::<String>())
    };
    write("types.d", D_TYPES, &|case| case.d_types.clone())?;
    write("by_cc.c", C_TYPES, &|case| {
        if case.is_c { case.c_types.clone() + &case.functions("cc", Language::C) } else { String::new() }
    })?;
    for side in ["x64", "llvm", "ldc2"] {
        write(&format!("by_{side}.d"), "import types;\n", &|case| case.functions(side, Language::D))?;
    }
    let calls: String = cases.iter().map(|case| format!("check{}(); ", case.seed)).collect();
    let main = format!(
        "import types, by_x64, by_llvm, by_ldc2, core.stdc.stdio : puts;\n\
         void report(const char* pair) {{ if (faults) puts(pair); faults = 0; }}\n\
         void main() {{ {calls}puts(\"done\"); }}\n"
    );
    write("main.d", &main, &Case::checks)?;

    output_in(folder, "cc", &["-c", "-w", "-Wno-psabi", "by_cc.c"])?;
    output_in(folder, compiler::runtime_imports(martite)?.join("../../bin/ldc2"), &["-c", "by_ldc2.d"])?;
    for side in OURS {
        output_in(folder, martite, &["-c", &format!("--backend={side}"), &format!("by_{side}.d")])?;
    }
    output_in(folder, martite, &["main.d", "types.d", "by_x64.o", "by_llvm.o", "by_ldc2.o", "by_cc.o"])?;
    let output = output_in(folder, folder.join("main"), &[])?;
    ensure!(output == "done\n", "wrong values arrived:\n{output}");
    Ok(())
}

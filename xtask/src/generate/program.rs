//! Random D programs, run by the VM and by each back end: their types, functions and expressions.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::{output_in, pick};

const PRELUDE: &str = include_str!("program.d");
const BUILDS: [&[&str]; 4] = [&["--backend=x64"], &["--backend=x64", "-g"], &["--backend=llvm"], &["-O2"]];

pub const INTEGERS: [&str; 8] = ["byte", "ubyte", "short", "ushort", "int", "uint", "long", "ulong"];
pub const FLOATS: [&str; 3] = ["float", "double", "real"];
pub const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
/// Calls in loops in calls multiply, so each function makes few.
const CALLS_PER_FUNCTION: usize = 3;

pub fn check(martite: &Path, seeds: Range<u64>, folder: &Path) -> Result<()> {
    let programs: String = seeds.clone().map(Generator::program).collect();
    let reports: String = seeds.clone().map(|seed| format!("    report!(P{seed}.run)({seed});\n")).collect();
    std::fs::write(folder.join("generated.d"), format!("{PRELUDE}\n{programs}\nvoid main()\n{{\n{reports}}}\n"))?;
    let mut first = None;
    for flags in BUILDS {
        output_in(folder, martite, &[flags, &["generated.d"]].concat())?;
        let output = output_in(folder, folder.join("generated"), &[])?;
        ensure!(output.lines().count() == seeds.clone().count(), "{flags:?}: some programs did not report");
        for (line, expected) in output.lines().zip(first.get_or_insert_with(|| output.clone()).lines()) {
            ensure!(line.contains("agrees"), "{flags:?} against the VM: {line}");
            ensure!(line == expected, "{flags:?} gives `{line}`, and {:?} `{expected}`", BUILDS[0]);
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Bool,
    Integer(&'static str),
    Float(&'static str),
    Struct(usize),
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Type::Bool => f.write_str("bool"),
            Type::Integer(name) | Type::Float(name) => f.write_str(name),
            Type::Struct(index) => write!(f, "S{index}"),
        }
    }
}

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Type>,
    pub result: Type,
}

pub struct Generator {
    pub random: Rng,
    /// For each struct, its fields' types, and their lengths if they are arrays.
    structs: Vec<Vec<(Type, Option<usize>)>>,
    pub functions: Vec<Function>,
    pub variables: Vec<(String, Type)>,
    pub calls_left: usize,
    pub result: Type,
    names: usize,
}

impl Generator {
    fn program(seed: u64) -> String {
        let random = Rng::with_seed(seed);
        let mut this = Generator {
            random,
            structs: Vec::new(),
            functions: Vec::new(),
            variables: Vec::new(),
            calls_left: 0,
            result: Type::Bool,
            names: 0,
        };
        let structs: String = (0..this.random.usize(1..4)).map(|_| this.declare_struct()).collect();
        let functions: String = (0..this.random.usize(2..5)).map(|_| this.declare_function("static ", 3)).collect();
        let calls: String = this
            .functions
            .clone()
            .iter()
            .map(|function| format!("try log.add({}); catch (Minor) {{}}\n", this.call(function, 1)))
            .collect();
        format!("struct P{seed}\n{{\n{structs}{functions}static void run(ref Log log)\n{{\n{calls}}}\n}}\n\n")
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn integer_type(&mut self) -> Type {
        Type::Integer(pick(&mut self.random, &INTEGERS))
    }

    pub fn number_type(&mut self) -> Type {
        if self.random.u8(..3) == 0 { Type::Float(pick(&mut self.random, &FLOATS)) } else { self.integer_type() }
    }

    pub fn any_type(&mut self) -> Type {
        match self.random.u8(..10) {
            0 => Type::Bool,
            1..4 if !self.structs.is_empty() => Type::Struct(self.random.usize(..self.structs.len())),
            _ => self.number_type(),
        }
    }

    fn declare_struct(&mut self) -> String {
        let count = self.random.usize(1..5);
        let fields: Vec<_> = (0..count)
            .map(|_| (self.any_type(), (self.random.u8(..5) == 0).then(|| self.random.usize(1..4))))
            .collect();
        let declare = |(index, &(ty, length)): (usize, &(Type, Option<usize>))| {
            format!("{ty}{} f{index}; ", length.map_or(String::new(), |length| format!("[{length}]")))
        };
        let text = format!(
            "static struct S{} {{ {}}}\n",
            self.structs.len(),
            fields.iter().enumerate().map(declare).collect::<String>()
        );
        self.structs.push(fields);
        text
    }

    /// A nested function sees the variables around it.
    pub fn declare_function(&mut self, storage: &str, depth: u32) -> String {
        let count = if self.random.u8(..4) == 0 { self.random.usize(6..14) } else { self.random.usize(1..5) };
        let function = Function {
            name: self.name("f"),
            parameters: (0..count).map(|_| self.any_type()).collect(),
            result: self.any_type(),
        };
        let outer = (self.variables.len(), self.calls_left, self.result);
        (self.calls_left, self.result) = (if storage.is_empty() { 0 } else { CALLS_PER_FUNCTION }, function.result);
        let mut parameters = String::new();
        for &ty in &function.parameters {
            let name = self.name("p");
            parameters += &format!(", {ty} {name}");
            self.variables.push((name, ty));
        }
        let (body, result) = (self.block(depth), self.expression(function.result, 3));
        let text = format!(
            "{storage}{} {}(ref Log log{parameters})\n{{\n{body}return {result};\n}}\n",
            function.result, function.name
        );
        self.variables.truncate(outer.0);
        (self.calls_left, self.result) = (outer.1, outer.2);
        self.functions.push(function);
        text
    }

    pub fn call(&mut self, function: &Function, depth: u32) -> String {
        let arguments: String =
            function.parameters.iter().map(|&ty| format!(", {}", self.expression(ty, depth))).collect();
        let callee =
            if self.random.u8(..4) == 0 { format!("opaque(&{})", function.name) } else { function.name.clone() };
        format!("{callee}(log{arguments})")
    }

    /// A variable, or a part of one.
    pub fn place(&mut self) -> Option<(String, Type)> {
        let (mut text, mut ty) = self.random.choice(&self.variables)?.clone();
        while let (Type::Struct(index), 0..4) = (ty, self.random.u8(..5)) {
            let field = self.random.usize(..self.structs[index].len());
            let length;
            (ty, length) = self.structs[index][field];
            text += &format!(".f{field}");
            if let Some(length) = length {
                text += &format!("[opaque({}) % {length}]", self.random.u8(..));
            }
        }
        Some((text, ty))
    }

    fn literal(&mut self, ty: Type) -> String {
        match ty {
            Type::Bool => self.random.bool().to_string(),
            Type::Integer(_) => {
                let power = 1u64 << self.random.u32(..64);
                let (small, any) = (self.random.u64(..20), self.random.u64(..));
                format!(
                    "cast({ty}) {:#x}UL",
                    pick(&mut self.random, &[small, small.wrapping_neg(), power, power - 1, any, any / power])
                )
            }
            Type::Float(_) if self.random.u8(..30) == 0 => {
                format!("opaque({ty}.{})", pick(&mut self.random, &["nan", "infinity", "max"]))
            }
            // Folding keeps more precision than the type has, so the value is one that every type holds exactly.
            Type::Float(_) => format!(
                "opaque!{ty}({}p{})",
                hexadecimal(self.random.i32(-0xFFFF..0xFFFF)),
                self.random.i32(-24..50).min(self.random.i32(-12..50))
            ),
            Type::Struct(_) => self.struct_literal(ty, 0),
        }
    }

    fn struct_literal(&mut self, ty: Type, depth: u32) -> String {
        let Type::Struct(index) = ty else { unreachable!("it is a struct") };
        let fields = self.structs[index].clone();
        let field = |(ty, length): (Type, Option<usize>)| {
            let values: Vec<_> = (0..length.unwrap_or(1)).map(|_| self.expression(ty, depth)).collect();
            if length.is_some() { format!("[{}]", values.join(", ")) } else { values.concat() }
        };
        format!("{ty}({})", fields.into_iter().map(field).collect::<Vec<_>>().join(", "))
    }

    fn convert(text: &str, from: Type, to: Type) -> Option<String> {
        match (from, to) {
            _ if from == to => Some(text.into()),
            (Type::Struct(_), _) | (_, Type::Struct(_)) => None,
            (Type::Float(_), Type::Integer(_)) => Some(format!("integer!{to}({text})")),
            _ => Some(format!("(cast({to}) {text})")),
        }
    }

    fn leaf(&mut self, ty: Type) -> String {
        let tries = if self.random.u8(..4) == 0 { 0 } else { 4 };
        let found = (0..tries).find_map(|_| self.place().and_then(|(text, from)| Self::convert(&text, from, ty)));
        found.unwrap_or_else(|| format!("({})", self.literal(ty)))
    }

    /// Has exactly the type `ty`, and can be an operand.
    pub fn expression(&mut self, ty: Type, depth: u32) -> String {
        let Some(below) = depth.checked_sub(1) else { return self.leaf(ty) };
        match (self.random.u8(..12), ty) {
            (0, _) => self.leaf(ty),
            (1, _) => format!(
                "({} ? {} : {})",
                self.expression(Type::Bool, below),
                self.expression(ty, below),
                self.expression(ty, below)
            ),
            (2 | 3, _) if self.calls_left != 0 && !self.functions.is_empty() => {
                self.calls_left -= 1;
                let function = pick(&mut self.random, &self.functions);
                let call = self.call(&function, below.min(1));
                Self::convert(&call, function.result, ty).unwrap_or_else(|| format!("after({call}, {})", self.leaf(ty)))
            }
            (_, Type::Struct(_)) => self.struct_literal(ty, below.min(1)),
            (4, _) => {
                let from = self.number_type();
                Self::convert(&self.expression(from, below), from, ty).expect("numbers convert")
            }
            (_, Type::Bool) => self.condition(below),
            (5, Type::Float(_)) => format!("(-{})", self.expression(ty, below)),
            (5, _) => format!("(cast({ty}) {}{})", pick(&mut self.random, &["-", "~"]), self.expression(ty, below)),
            _ => format!("(cast({ty}) ({} {}))", self.expression(ty, below), self.operation(ty, "", below)),
        }
    }

    /// An operator, then `suffix`, then a right operand for a left one of type `ty`.
    pub fn operation(&mut self, ty: Type, suffix: &str, depth: u32) -> String {
        let operators: &[_] = match ty {
            Type::Float(_) => &["+", "-", "*", "/", "+", "-", "*", "%"],
            _ => &["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>"],
        };
        let (operator, right) = (pick(&mut self.random, operators), self.expression(ty, depth));
        let right = match (operator, ty) {
            ("/" | "%", Type::Integer(_)) if self.random.bool() => format!("divisor({right})"),
            ("/" | "%", Type::Integer(_)) => pick(&mut self.random, &["1", "2", "7", "8", "10", "64"]).into(),
            ("<<" | ">>" | ">>>", Type::Integer(name)) => {
                let limit = [("byte", 7), ("short", 15), ("int", 31), ("long", 63)]
                    .into_iter()
                    .find(|(it, _)| name.ends_with(it))
                    .map_or(7, |it| it.1);
                if self.random.bool() { format!("({right} & {limit})") } else { self.random.u8(..=limit).to_string() }
            }
            _ => right,
        };
        format!("{operator}{suffix} {right}")
    }

    fn condition(&mut self, depth: u32) -> String {
        match self.random.u8(..6) {
            0 => format!("(!{})", self.expression(Type::Bool, depth)),
            1 => format!(
                "({} {} {})",
                self.expression(Type::Bool, depth),
                pick(&mut self.random, &["&&", "||", "^", "&"]),
                self.expression(Type::Bool, depth)
            ),
            _ => {
                let ty = self.number_type();
                format!(
                    "({} {} {})",
                    self.expression(ty, depth),
                    pick(&mut self.random, &COMPARISONS),
                    self.expression(ty, depth)
                )
            }
        }
    }
}

fn hexadecimal(value: i32) -> String {
    format!("{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
}

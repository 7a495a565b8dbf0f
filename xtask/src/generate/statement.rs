//! The statements of random programs: control flow, destructors and throws.

use super::pick;
use super::program::{Generator, Type};

const LONG: Type = Type::Integer("long");

impl Generator {
    /// Its variables and functions end with it, and it logs the variables.
    pub fn block(&mut self, depth: u32) -> String {
        let outer = (self.variables.len(), self.functions.len());
        let mut text: String =
            (0..self.random.usize(1..=2 + depth as usize)).map(|_| self.statement(depth) + "\n").collect();
        text.extend(self.variables.drain(outer.0..).map(|(name, _)| format!("log.add({name});\n")));
        self.functions.truncate(outer.1);
        text
    }

    fn braced(&mut self, depth: u32) -> String {
        format!("{{\n{}}}", self.block(depth))
    }

    fn statement(&mut self, depth: u32) -> String {
        let Some(below) = depth.checked_sub(1).filter(|_| self.random.u8(..5) < 2) else {
            return self.simple_statement();
        };
        match self.random.u8(..8) {
            0 | 1 => {
                format!("if ({}) {} else {}", self.expression(Type::Bool, 3), self.braced(below), self.braced(below))
            }
            2 | 3 => {
                let (counter, exit) = (self.name("i"), pick(&mut self.random, &["break", "continue"]));
                let (first, condition, second) = (self.block(below), self.expression(Type::Bool, 2), self.block(0));
                format!(
                    "foreach ({counter}; 0 .. {}) {{\n{first}if ({condition}) {exit};\nlog.add({counter});\n{second}}}",
                    self.random.u8(..4)
                )
            }
            4 => self.switch(),
            5 => self.declare_function("", below),
            _ => {
                let (body, caught) = (self.braced(below), self.name("e"));
                let (class, handler) = (pick(&mut self.random, &["Minor", "Major"]), self.block(0));
                let rest = pick(&mut self.random, &["", " catch (Fault) log.add(2);", " finally log.add(3);"]);
                format!("try {body} catch ({class} {caught}) {{ log.add({caught}.code);\n{handler}}}{rest}")
            }
        }
    }

    fn switch(&mut self) -> String {
        let (ty, step) = (self.integer_type(), pick(&mut self.random, &[1, 1, 2, 9]));
        let (start, mut cases) = (self.random.i64(-8..8), String::new());
        for index in 0..self.random.i64(1..12) {
            let end = pick(&mut self.random, &["break", "break", "goto default"]);
            cases += &format!("case cast({ty}) {}: log.add({index}); {end};\n", start + index * step);
        }
        let (value, default) = (self.expression(LONG, 2), self.braced(0));
        format!("switch (cast({ty}) ({value} % 12 * {step})) {{\n{cases}default: {default}\n}}")
    }

    fn simple_statement(&mut self) -> String {
        match (self.random.u8(..20), self.place()) {
            (0..3, Some((place, ty))) => format!("{place} = {};", self.expression(ty, 3)),
            (3..6, Some((place, ty @ (Type::Integer(_) | Type::Float(_))))) => {
                format!("{place} {};", self.operation(ty, "=", 2))
            }
            (6, Some((place, Type::Integer(_)))) => {
                format!("log.add({place}{});", pick(&mut self.random, &["++", "--"]))
            }
            (7, _) => format!("auto {} = Guard(&log, {});", self.name("g"), self.random.u8(..)),
            (8, _) => format!("log.add(relay(Guard(&log, {}), {}).id);", self.random.u8(..), self.expression(LONG, 2)),
            (9, _) => format!(
                "scope ({}) log.add({});",
                pick(&mut self.random, &["exit", "success", "failure"]),
                self.random.u8(..)
            ),
            (10, _) => {
                let (value, class) = (self.expression(LONG, 2), pick(&mut self.random, &["Minor", "Minor", "Major"]));
                format!("if ({value} % 3 == 1) throw new {class}({});", self.expression(LONG, 1))
            }
            (11, _) => {
                format!("if ({} % 4 == 1) return {};", self.expression(LONG, 2), self.expression(self.result, 2))
            }
            (12, _) => self.native_statement(),
            _ => {
                let (name, ty) = (self.name("v"), self.any_type());
                let text = format!("{ty} {name} = {};", self.expression(ty, 4));
                self.variables.push((name, ty));
                text
            }
        }
    }

    /// One that the VM skips. Its operands make no calls, which would log.
    fn native_statement(&mut self) -> String {
        let (function, ty, operators, count): (_, _, &[_], _) = match self.random.u8(..4) {
            0 => ("vectors", Type::Float(pick(&mut self.random, &["float", "double"])), &["+", "-", "*", "/"], 3),
            1 => ("vectors", self.integer_type(), &["+", "-", "*", "&", "|", "^"], 3),
            2 => ("atomics", self.integer_type(), &["+", "-", "&", "|", "^"], 2),
            _ => ("intrinsics", Type::Integer(pick(&mut self.random, &["uint", "ulong"])), &[], 2),
        };
        let operator = self.random.choice(operators).map_or(String::new(), |operator| format!(", \"{operator}\""));
        let operands: String = (0..count).map(|_| format!(", {}", self.expression(ty, 0))).collect();
        format!("if (!__ctfe) {function}!({ty}{operator})(log{operands});")
    }
}

//! Traits of the machine that the program is compiled for.

use super::{Answer, Query};
use crate::prelude::*;

/// The value of `__cplusplus` that `extern (C++)` names are mangled for.
const CPP_STANDARD: u64 = 201_103;

impl Sema {
    pub(super) fn target_trait(&mut self, query: Query) -> Answer {
        let target = &self.m.options.target;
        if query.name == "targetCPU" {
            return self.exactly(query).and_then(|[]| self.text_answer(query, &target.cpu));
        }
        if !matches!(query.name, "targetHasFeature" | "getTargetInfo") {
            return Ok(None);
        }
        let [key] = self.exactly(query)?;
        match self.text_argument(query, key)?.as_str() {
            feature if query.name == "targetHasFeature" => {
                self.verdict(query, target.features.iter().any(|enabled| enabled == feature))
            }
            "cppRuntimeLibrary" => self.text_answer(query, ""),
            "cppStd" => Ok(Some(Operand::Value(self.int_expr(
                query.span,
                self.m.int(),
                self.m.options.cpp_standard.unwrap_or(CPP_STANDARD),
            )))),
            "CET" => Ok(Some(Operand::Value(self.int_expr(query.span, self.m.int(), 0)))),
            "floatAbi" => self.text_answer(query, "hard"),
            "objectFormat" => self.text_answer(query, if target.triple.starts_with("wasm") { "wasm" } else { "elf" }),
            _ => self.wrong_argument(
                query,
                "one of the keys `CET`, `cppRuntimeLibrary`, `cppStd`, `floatAbi` and `objectFormat`",
            ),
        }
    }
}

//! The code that `-cov` and `-fdmd-trace-functions` add.

use martite_ir::Probe;
use martite_machine::{Address, AtomicOp, Instruction, Ordering, Type};
use martite_model::{Checked, Span};

use super::{Held, Translator};
use crate::coverage::COUNTER_SIZE;
use crate::item::Item;

impl Translator<'_, '_> {
    pub(super) fn probe(&mut self, probe: Probe, span: Span) -> Checked<Held> {
        match probe {
            Probe::Line(module) => {
                if let Some(line) = self.emitter.cover(module, span) {
                    let builder = &mut self.builder;
                    let counters = Address::from(builder.address_of(self.emitter.covered[&module].counters));
                    let address = builder.pointer(counters.plus(line * COUNTER_SIZE));
                    let (op, operand, ordering) = (AtomicOp::Add, builder.constant(Type::I32, 1), Ordering::Relaxed);
                    builder.compute(Type::I32, |result| Instruction::AtomicUpdate {
                        result,
                        op,
                        address,
                        operand,
                        ordering,
                    });
                }
                Ok(Held::Nothing)
            }
            Probe::Entry => {
                let name = self.emitter.symbol(Item::Function(self.func))?.name();
                let (length, text) = (self.builder.word(name.len() as u64), self.emitter.text(name));
                let text = self.builder.address_of(text);
                self.call_runtime("_c_trace_pro", &[length.into(), text.into()], None)
            }
            Probe::Exit => self.call_runtime("_c_trace_epi", &[], None),
        }
    }
}

//! The table in which the personality routine looks up a call's landing pad, in the format of the Itanium C++ ABI.

use std::ops::Range;

use gimli::constants::{DW_EH_PE_indirect, DW_EH_PE_omit, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DW_EH_PE_uleb128};
use martite_machine::{BlockId, Instruction, Symbol};
use rustc_hash::FxHashMap;

use super::Compiler;
use crate::bytes::Bytes;
use crate::code::{Field, Handlers, Target};
use crate::encode::Label;

#[derive(Default)]
pub(super) struct HandlerTable {
    /// Runs of calls that share a landing pad.
    sites: Vec<(Range<u32>, BlockId)>,
    /// Whether the last call was in the last of them.
    is_in_site: bool,
    /// What is caught, in the order of their selectors.
    types: Vec<Symbol>,
}

impl HandlerTable {
    pub fn note_call(&mut self, code: Range<u32>, landing: Option<BlockId>) {
        match (self.sites.last_mut(), landing) {
            (Some((site, pad)), Some(landing)) if self.is_in_site && *pad == landing => site.end = code.end,
            (_, landing) => self.sites.extend(landing.map(|landing| (code, landing))),
        }
        self.is_in_site = landing.is_some();
    }

    pub fn selector(&mut self, symbol: Symbol) -> u32 {
        let index = self.types.iter().position(|&known| known == symbol).unwrap_or_else(|| {
            self.types.push(symbol);
            self.types.len() - 1
        });
        index as u32 + 1
    }

    /// Appends the chain of actions of a pad, and gives the number by which a call site names it.
    fn add_actions(&mut self, actions: &mut Vec<u8>, catches: &[Symbol]) -> u32 {
        let start = actions.len() as u32;
        for &symbol in catches {
            actions.put_signed(self.selector(symbol));
            // The distance from this byte to the next action.
            actions.push(1);
        }
        // The last action takes any exception, as a cleanup.
        actions.extend([0, 0]);
        start + 1
    }
}

impl Compiler<'_> {
    /// `size` is that of the function's instructions.
    pub(super) fn write_handlers(&mut self, size: u32) -> Option<Handlers> {
        let personality = self.function.personality.filter(|_| !self.handlers.sites.is_empty())?;
        let (mut sites, mut actions) = (Vec::new(), Vec::new());
        let mut add_site = |code: Range<u32>, pad: u32, action: u32| {
            if !code.is_empty() {
                [code.start, code.len() as u32, pad, action].into_iter().for_each(|field| sites.put_unsigned(field));
            }
        };
        // A call that no entry covers may end the program, so the gaps are listed too.
        let mut covered = 0;
        let mut action_of = FxHashMap::default();
        for (code, pad) in std::mem::take(&mut self.handlers.sites) {
            let action = *action_of.entry(pad).or_insert_with(|| {
                match self.function.blocks[pad.0 as usize].instructions.first() {
                    Some((Instruction::Landing { catches, .. }, _)) if !catches.is_empty() => {
                        self.handlers.add_actions(&mut actions, catches)
                    }
                    _ => 0,
                }
            });
            add_site(covered..code.start, 0, 0);
            covered = code.end;
            add_site(code, self.asm.offset_of(Label(pad.0)), action);
        }
        add_site(covered..size, 0, 0);

        let mut body = vec![DW_EH_PE_uleb128.0];
        body.put_unsigned(sites.len() as u64);
        body.extend(sites.into_iter().chain(actions));
        let (table, types) = (self.asm.here(), std::mem::take(&mut self.handlers.types));
        // Landing pads are relative to the function's start.
        self.asm.raw(&[DW_EH_PE_omit.0, DW_EH_PE_indirect.0 | DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0]);
        self.asm.bytes.put_unsigned((body.len() + 4 * types.len()) as u64);
        self.asm.raw(&body);
        for symbol in types.into_iter().rev() {
            self.asm.bytes.put_u32(0);
            self.refer(Field::Indirect, Target::Symbol(symbol));
        }
        Some(Handlers { personality, table })
    }
}

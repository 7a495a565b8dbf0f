//! One thread's table of the words that it has seen: a single probe interns a word and tells if it is a keyword.

use hashbrown::HashTable;

use crate::ast::BasicType;
use crate::name::hash_text;
use crate::token::Tok;
use crate::{Interner, Name};

#[derive(Clone, Copy)]
pub(crate) struct Word {
    pub name: Name,
    pub kind: Tok,
    /// For `Tok::BasicType`, the index in [`BasicType::ALL`].
    pub basic_type: u8,
    /// Kept so that growing the table need not read the texts.
    hash: u32,
}

pub(crate) struct Words {
    interner: &'static Interner,
    table: HashTable<Word>,
}

/// The table uses a hash's lowest and highest bits.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Words {
    pub fn new(interner: &'static Interner) -> Words {
        let mut words = Words { interner, table: HashTable::with_capacity(1024) };
        for &keyword in Tok::KEYWORDS {
            words.insert(keyword.spelling(), keyword, 0);
        }
        for (index, basic) in BasicType::ALL.iter().enumerate() {
            words.insert(basic.spelling(), Tok::BasicType, index as u8);
        }
        words
    }

    #[inline]
    pub fn get(&mut self, text: &str) -> Word {
        let hash = hash_text(text) as u32;
        match self.table.find(widen(hash), |word| word.hash == hash && word.name.as_str() == text) {
            Some(&word) => word,
            None => self.insert(text, Tok::Identifier, 0),
        }
    }

    #[inline(never)]
    fn insert(&mut self, text: &str, kind: Tok, basic_type: u8) -> Word {
        let hash = hash_text(text);
        let word = Word { name: self.interner.intern_hashed(text, hash), kind, basic_type, hash: hash as u32 };
        self.table.insert_unique(widen(word.hash), word, |word| widen(word.hash));
        word
    }
}

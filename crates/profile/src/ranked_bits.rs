//! A set of positions that can say how many members precede one.

#[derive(Clone, Debug, Default)]
pub struct RankedBits {
    words: Vec<u64>,
    /// For each word, the members in the words before it.
    ranks: Vec<u32>,
    members: u32,
}

impl RankedBits {
    /// Position `i` is a member when bit `i % 64` of word `i / 64` is set.
    pub fn from_words(words: Vec<u64>) -> Self {
        let mut members = 0;
        let ranks = words.iter().map(|word| {
            let rank = members;
            members += word.count_ones();
            rank
        });
        Self { ranks: ranks.collect(), words, members }
    }

    /// Adds a position beyond every member.
    #[inline]
    pub fn push(&mut self, position: usize) {
        self.words.resize(position / 64 + 1, 0);
        self.ranks.resize(position / 64 + 1, self.members);
        self.words[position / 64] |= 1 << (position % 64);
        self.members += 1;
    }

    #[inline]
    pub fn contains(&self, position: usize) -> bool {
        self.words.get(position / 64).is_some_and(|word| word >> (position % 64) & 1 == 1)
    }

    /// How many members precede `member`.
    #[inline]
    pub fn rank(&self, member: usize) -> usize {
        let before = self.words[member / 64] & ((1 << (member % 64)) - 1);
        (self.ranks[member / 64] + before.count_ones()) as usize
    }

    pub fn count(&self) -> usize {
        self.members as usize
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.words.iter().enumerate().flat_map(|(index, word)| {
            let without_lowest = |bits: &u64| Some(bits & (bits - 1)).filter(|bits| *bits != 0);
            std::iter::successors(Some(*word).filter(|bits| *bits != 0), without_lowest)
                .map(move |bits| index * 64 + bits.trailing_zeros() as usize)
        })
    }
}

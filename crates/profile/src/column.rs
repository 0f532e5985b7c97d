//! A column that takes no memory while all its rows are alike, as most columns of most kinds are.

#[derive(Clone, Debug, Default)]
pub(crate) struct Column<T> {
    /// Every row's value, while `values` is empty.
    common: T,
    values: Vec<T>,
}

impl<T: Copy + PartialEq> Column<T> {
    /// Sets the row after the last, which is number `row`.
    #[inline]
    pub fn push(&mut self, row: usize, value: T) {
        if row == 0 {
            self.common = value;
        } else if !self.values.is_empty() || value != self.common {
            self.values.resize(row, self.common);
            self.values.push(value);
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> T {
        self.values.get(row).copied().unwrap_or(self.common)
    }

    /// Also frees the spare capacity, as a column is mapped once it is complete.
    pub fn map(&mut self, mut change: impl FnMut(T) -> T) {
        if self.values.is_empty() {
            self.common = change(self.common);
        }
        self.values.iter_mut().for_each(|value| *value = change(*value));
        self.values.shrink_to_fit();
    }
}

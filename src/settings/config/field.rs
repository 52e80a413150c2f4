//! The three kinds of field that options have: a switch, one value, or a list.

use std::fmt::Display;

pub trait OptionField {
    type Item;

    fn add(&mut self, value: Self::Item);

    /// Adds what a parser gave, or passes on its objection.
    fn add_parsed(&mut self, parsed: Result<Self::Item, impl Display>) -> Result<(), String> {
        self.add(parsed.map_err(|hint| hint.to_string())?);
        Ok(())
    }
}

impl OptionField for bool {
    type Item = bool;

    fn add(&mut self, on: bool) {
        *self = on;
    }
}

impl<T> OptionField for Option<T> {
    type Item = T;

    fn add(&mut self, value: T) {
        *self = Some(value);
    }
}

impl<T> OptionField for Vec<T> {
    type Item = T;

    fn add(&mut self, value: T) {
        self.push(value);
    }
}

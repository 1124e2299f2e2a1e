//! Operations with constant work for each element.

pub(super) mod formulas;
pub(super) mod map;
pub(super) mod reduce;

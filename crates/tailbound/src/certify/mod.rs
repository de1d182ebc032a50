//! Proofs of a model's constants.

//! A check of draws as text.

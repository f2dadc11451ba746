//! Reference implementations and the cases that every pointmill backend must match.

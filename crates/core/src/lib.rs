//! Traits, parameters, validation and errors shared by pointmill's backends.

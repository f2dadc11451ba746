//! The CPU backend of pointmill.

//! What a command did, as aligned lines for people or as one JSON object.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::HumanCount;
use pointmill::Engine;
use serde_json::{Value, json};

#[derive(Default)]
pub struct Summary {
    entries: Vec<(&'static str, Value)>,
    warnings: Vec<String>,
}

impl Summary {
    pub fn add(&mut self, key: &'static str, value: impl Into<Value>) -> &mut Self {
        self.entries.push((key, value.into()));
        self
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Warns that `names` were left out for some `reason`, if there are any.
    pub fn warn_of(&mut self, names: &[String], reason: &str) {
        if !names.is_empty() {
            self.warn(format!("{reason}: {}", names.join(", ")));
        }
    }

    /// The entries that end the summary of every command that writes a file.
    pub fn wrote(&mut self, output: &Path, engine: &Engine) -> &mut Self {
        let device = engine.device();
        self.add("backend", device.backend.to_string())
            .add("device", device.name.as_str())
            .add("output", output.to_string_lossy())
    }

    pub fn print(&self, as_json: bool) -> Result<()> {
        for warning in &self.warnings {
            // A closed standard error is no reason to withhold the summary.
            let _ = writeln!(io::stderr(), "warning: {}", printable(warning));
        }
        if as_json {
            let entries = self.entries.iter().cloned().chain([("warnings", json!(self.warnings))]);
            return print(&format!("{}\n", entries.collect::<Value>()));
        }
        let row =
            |(key, value): &(&str, Value)| Some(vec![key.replace('_', " "), in_words(value)?]);
        print(&table(&self.entries.iter().filter_map(row).collect::<Vec<_>>()))
    }
}

/// `None` for a value that is not worth a line.
fn in_words(value: &Value) -> Option<String> {
    let join = |parts: Vec<String>| (!parts.is_empty()).then(|| parts.join(", "));
    match value {
        Value::Null => None,
        Value::Bool(yes) => Some(if *yes { "yes" } else { "no" }.into()),
        Value::Number(number) => Some(match number.as_u64() {
            Some(count) => HumanCount(count).to_string(),
            None => short_number(number.as_f64()?),
        }),
        Value::String(text) => Some(text.clone()),
        Value::Array(items) if items.iter().all(Value::is_u64) => {
            join(items.iter().map(Value::to_string).collect())
        }
        Value::Array(items) => {
            let item = |item: &Value| match item {
                Value::Array(_) => Some(format!("[{}]", in_words(item)?)),
                _ => in_words(item),
            };
            join(items.iter().filter_map(item).collect())
        }
        Value::Object(counts) => {
            let count = |(cause, count): (&String, &Value)| {
                Some(format!("{} {}", in_words(count)?, cause.replace('_', " ")))
            };
            join(counts.iter().filter(|(_, count)| **count != 0).filter_map(count).collect())
        }
    }
}

/// Without the noise that arithmetic leaves in the last digits.
fn short_number(number: f64) -> String {
    let rounded: f64 = format!("{number:.11e}").parse().unwrap_or(number);
    format!("{rounded:?}").trim_end_matches(".0").into()
}

/// Rows with their columns aligned.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        let cells = rows.iter().filter(|row| column + 1 < row.len());
        cells.map(|row| row[column].chars().count()).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cell =
            |(column, text): (usize, &String)| format!("{:1$}  ", printable(text), width(column));
        format!("{}\n", row.iter().enumerate().map(cell).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

/// Names in a file must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Writes to standard output. A reader that has had enough, such as `head`, is no failure.
pub fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

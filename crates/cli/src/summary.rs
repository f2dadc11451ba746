//! What a command did, as aligned lines for people or as one JSON object.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::HumanCount;
use pointmill::Engine;
use serde_json::{Value, json};

#[derive(Default)]
pub struct Summary {
    /// Each with the words that people see for it, unless it is not worth a line.
    entries: Vec<(&'static str, Value, Option<String>)>,
    /// Those of several files, which the entries then sum up.
    files: Vec<Summary>,
    warnings: Vec<String>,
}

impl Summary {
    pub fn add(&mut self, key: &'static str, value: impl Into<Value>) -> &mut Self {
        let value = value.into();
        let words = in_words(&value);
        self.add_as(key, value, words)
    }

    /// An entry that people see in other words, or not at all.
    pub fn add_as(
        &mut self,
        key: &'static str,
        value: impl Into<Value>,
        words: Option<String>,
    ) -> &mut Self {
        self.entries.push((key, value.into(), words.filter(|words| !words.is_empty())));
        self
    }

    pub fn add_file(&mut self, file: Self) {
        self.warn_all(file.warnings.clone());
        self.files.push(file);
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn warn_all(&mut self, warnings: impl IntoIterator<Item = String>) {
        warnings.into_iter().for_each(|warning| self.warn(warning));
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
        print(&if as_json { format!("{}\n", self.to_json()) } else { self.to_lines() })
    }

    fn to_json(&self) -> Value {
        let entries = self.entries.iter().map(|(key, value, _)| (*key, value.clone()));
        let files = (!self.files.is_empty())
            .then(|| ("files", self.files.iter().map(Self::to_json).collect()));
        entries.chain(files).chain([("warnings", json!(self.warnings))]).collect()
    }

    fn to_lines(&self) -> String {
        let row = |(key, _, words): &(&str, Value, Option<String>)| {
            Some(vec![key.replace('_', " "), words.clone()?])
        };
        let count = self.files.len();
        let heading = (count > 0).then(|| vec!["files".into(), count.to_string()]);
        let rows: Vec<_> = heading.into_iter().chain(self.entries.iter().filter_map(row)).collect();
        self.files.iter().map(|file| file.to_lines() + "\n").chain([table(&rows)]).collect()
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

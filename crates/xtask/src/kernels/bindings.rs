//! For each kernel, a struct of its named and typed arguments.

use anyhow::{Context, Result, ensure};
use heck::ToUpperCamelCase;
use regex::Regex;

use super::source::{Source, rust_type};

/// A field of the struct, and the expression that passes it.
struct Parameter {
    field: String,
    argument: String,
}

/// `shared` is the path of the crate that has the ABI.
pub fn of(source: &Source, shared: &str) -> Result<String> {
    let signature = Regex::new(
        r"(?m)^KERNEL(?:_OF\((?<threads>\w+), [^)]*\)|_FOR\([^)]*\))?\s(?<name>\w+)\((?<list>[^{]*)\) \{",
    )?;
    let one_parameter = Regex::new(r"(?:SCALAR\([^)]*\)|[^,])+")?;
    let flags = source.flags();
    let mut code = format!(
        "//! The kernels of `{}`.\n\nuse {shared}::launch;\n\n\
         pub const MODULE: launch::Module = launch::Module::new({:?}, &{flags:?});\n\n",
        source.name, source.name
    );
    let flags: Vec<String> = flags.iter().map(|flag| flag.to_lowercase()).collect();
    let flag_fields: String = flags.iter().map(|flag| format!("pub {flag}: bool,\n")).collect();
    let chosen: String = flags.iter().map(|flag| format!("self.{flag},")).collect();
    let module =
        if flags.is_empty() { "MODULE".into() } else { format!("MODULE.with(&[{chosen}])") };

    let kernels: Vec<_> = signature.captures_iter(&source.text).collect();
    let declared = source.text.matches("\nKERNEL").count();
    ensure!(kernels.len() == declared, "a kernel's signature was not understood");
    for kernel in kernels {
        let (name, mut fields, mut arguments) =
            (&kernel["name"], flag_fields.clone(), String::new());
        for text in one_parameter.find_iter(&kernel["list"]) {
            let Parameter { field, argument } = parameter(text.as_str().trim(), shared)?;
            fields += &format!("pub {field},\n");
            arguments += &format!("launch::Argument::{argument},");
        }
        let threads = (kernel.name("threads"))
            .map_or("None".into(), |threads| format!("Some(super::tuning::{})", threads.as_str()));
        let (binding, comment) =
            (name.to_upper_camel_case(), source.comment_before(kernel.get_match().start()));
        code += &format!(
            "{comment}pub struct {binding}<'a> {{\n{fields}}}\n\n\
             impl launch::Binding for {binding}<'_> {{\n\
             fn kernel(&self) -> launch::Kernel {{\n\
             launch::Kernel {{ module: {module}, name: {name:?}, threads: {threads} }}\n}}\n\n\
             fn arguments(&self) -> impl AsRef<[launch::Argument<'_>]> {{ [{arguments}] }}\n}}\n\n"
        );
    }
    Ok(code)
}

fn parameter(text: &str, shared: &str) -> Result<Parameter> {
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let words: Vec<&str> = words.into_iter().filter(|word| !word.is_empty()).collect();
    let &[.., c_type, name] = words.last_chunk::<2>().with_context(|| format!("`{text}`"))?;
    let element = match c_type {
        "void" => "launch::Untyped".into(),
        "real" => "launch::Real".into(),
        other => rust_type(other, &format!("{shared}::abi::")),
    };
    let (rust, argument) = match (words[0], text.contains('*')) {
        ("SCALAR", _) => (format!("&'a launch::Slot<{element}>"), format!("slot(self.{name})")),
        ("OPTIONAL", true) => {
            (format!("Option<&'a launch::Memory<{element}>>"), format!("optional(self.{name})"))
        }
        (_, true) => (format!("&'a launch::Memory<{element}>"), format!("memory(self.{name})")),
        ("Flag", _) => ("bool".into(), format!("flag(self.{name})")),
        _ => (element, format!("value(&self.{name})")),
    };
    Ok(Parameter { field: format!("{name}: {rust}"), argument })
}

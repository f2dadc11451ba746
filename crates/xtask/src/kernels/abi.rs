//! The Rust side of a header's constants, enums and structs.

use anyhow::{Context, Result};
use heck::ToUpperCamelCase;
use regex::{Captures, Regex};

use super::source::{Source, rust_type};

pub fn of(header: &Source) -> Result<String> {
    let item = Regex::new(concat!(
        r"(?m)^(?:#define (?<constant>\w+) (?<value>[^\n/]+)",
        r"|ENUM\((?<enum>\w+)\) \{(?<variants>[^}]*)\}",
        r"|typedef struct \{\n(?<fields>[^}]*)\} (?<struct>\w+);)"
    ))?;
    let mut enums = Vec::new();
    let mut code = format!("//! What `{}` defines.\n\n", header.name);
    for found in item.captures_iter(&header.text) {
        code += &header.comment_before(found.get_match().start());
        if let Some(name) = found.name("constant") {
            let value = found["value"].trim().trim_end_matches('u');
            code += &format!("pub const {}: u32 = {value};\n", name.as_str());
        } else if let Some(name) = found.name("enum") {
            enums.push(name.as_str());
            code += &enumeration(name.as_str(), &found["variants"]);
        } else {
            code += &structure(&found, &enums)?;
        }
    }
    Ok(code)
}

fn enumeration(name: &str, variants: &str) -> String {
    let variants: Vec<String> = (variants.split(','))
        .map(|variant| variant.trim().to_upper_camel_case().replacen(name, "", 1))
        .collect();
    format!(
        "#[repr(u32)]\n#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::NoUninit)]\n\
         pub enum {name} {{ #[default] {} }}\n\n",
        variants.join(", ")
    )
}

fn structure(found: &Captures<'_>, enums: &[&str]) -> Result<String> {
    let field = Regex::new(r"^ +(\w+) (\w+)(?:\[(\d+)\])?; *(?://(.*))?$")?;
    let (mut fields, mut has_enum) = (String::new(), false);
    for line in found["fields"].lines() {
        let parts = field.captures(line).with_context(|| format!("`{line}` is not one field"))?;
        has_enum |= enums.contains(&&parts[1]);
        let element = rust_type(&parts[1], "");
        let rust = parts.get(3).map_or(element.clone(), |n| format!("[{element}; {}]", n.as_str()));
        fields.extend(parts.get(4).map(|comment| format!("///{}\n", comment.as_str())));
        fields += &format!("pub {}: {rust},\n", &parts[2]);
    }
    // Either derive refuses a struct with padding, where C's layout could differ from Rust's.
    let bytes = if has_enum { "bytemuck::NoUninit" } else { "bytemuck::Pod, bytemuck::Zeroable" };
    Ok(format!(
        "#[repr(C)]\n#[derive(Clone, Copy, Debug, Default, {bytes})]\npub struct {} {{\n{fields}}}\n\n",
        &found["struct"]
    ))
}

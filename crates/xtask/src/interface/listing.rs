//! Naming items as a program does, and ordering them, so that nothing shows of the files behind them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use public_api::PublicItem;

/// Of the automatic traits, programs depend only on `Send` and `Sync`.
const INCIDENTAL: [&str; 3] = ["Freeze for ", "Unpin for ", "UnwindSafe for "];

/// A line, after those of the items that it lies in: a method follows its type and its `impl`.
type Nested = Vec<String>;

/// The listing of a library's `own` items, and of those `behind` it that it re-exports from the
/// crate `inner`.
pub fn listing(own: &[PublicItem], inner: &str, behind: &[PublicItem]) -> String {
    let mut lines = nested(own);
    let exported = lines.iter().filter_map(|nested| nested[0].strip_prefix("pub use "));
    let exports: BTreeMap<_, _> =
        exported.map(|path| (last_name(path).to_owned(), path.to_owned())).collect();
    for nested in nested(behind) {
        if let Some(path) = exports.get(last_name(subject(&nested[0]))) {
            lines.remove(&vec![format!("pub use {path}")]);
            lines.insert(nested);
        }
    }
    let rename = |nested: Nested| {
        let nested: Nested = nested.iter().map(|line| renamed(line, inner, &exports)).collect();
        (subject(&nested[0]).to_owned(), nested)
    };
    let ordered: BTreeSet<_> = lines.into_iter().map(rename).collect();
    let innermost = ordered.iter().filter_map(|(_, nested)| nested.last());
    innermost.map(|line| format!("{line}\n")).collect()
}

fn nested(items: &[PublicItem]) -> BTreeSet<Nested> {
    let by_id: HashMap<_, _> = items.iter().map(|item| (item.id(), item)).collect();
    let nest = |item: &PublicItem| {
        let outward = std::iter::successors(Some(item), |item| {
            let parent = by_id.get(&item.parent_id()?).copied();
            parent.filter(|parent| !parent.to_string().starts_with("pub mod "))
        });
        let mut lines: Nested = outward.map(PublicItem::to_string).collect();
        lines.reverse();
        lines
    };
    let matters = |nested: &Nested| {
        !nested.iter().any(|line| INCIDENTAL.iter().any(|name| line.contains(name)))
    };
    items.iter().map(nest).filter(matters).collect()
}

/// The length of the path that `text` starts with.
fn path_length(text: &str) -> usize {
    let end = text.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
    text[..end.unwrap_or(text.len())].trim_end_matches(':').len()
}

/// The path of the item that `line` declares.
fn subject(line: &str) -> &str {
    let path = &line[line.find("pointmill").unwrap_or(0)..];
    &path[..path_length(path)]
}

fn last_name(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path)
}

/// `line` with each path into the crate `inner` as `exports` has it. An item that is not
/// exported, such as the trait that seals another, keeps only its name.
fn renamed(line: &str, inner: &str, exports: &BTreeMap<String, String>) -> String {
    let mut parts = line.split(inner);
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (path, rest) = part.split_at(path_length(part));
        let mut names: Vec<_> = path.split("::").collect();
        let item = names.iter().position(|name| name.starts_with(char::is_uppercase));
        let item = item.unwrap_or(names.len() - 1);
        names[item] = exports.get(names[item]).map_or(names[item], String::as_str);
        text += &(names[item..].join("::") + rest);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_does_not_show_the_file_of_its_item() {
        let exports = BTreeMap::from([("View".to_owned(), "outer::backend::View".to_owned())]);
        let line = |file: &str| {
            let view = format!("inner::{file}View");
            renamed(
                &format!("fn {view}::new<T: inner::{file}Seal>() -> {view}<'_>"),
                "inner",
                &exports,
            )
        };
        let expected = "fn outer::backend::View::new<T: Seal>() -> outer::backend::View<'_>";
        assert_eq!([line(""), line("view::"), line("arrays::view::")], [expected; 3]);
    }
}

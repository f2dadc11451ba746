//! Reading a crate's modules, with the names that each defines, imports and mentions.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The segments of a path, such as `crate`, `grid` and `Cells`.
pub type Names = Vec<String>;

/// Each module by its path from the crate's root.
pub type Modules = BTreeMap<Names, Module>;

const DEFINING: [&str; 7] = ["const", "enum", "fn", "static", "struct", "trait", "type"];

#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    pub defined: BTreeSet<String>,
    /// The path behind each name that a `use` brings in.
    pub imported: BTreeMap<String, Names>,
    /// The modules whose every name it brings in.
    pub globs: Vec<Names>,
    /// The paths that it depends on. Re-exporting a name is not depending on it.
    pub mentioned: BTreeSet<Names>,
}

/// The modules of the crate whose root is `file`. Unit tests are left out.
pub fn modules(file: &Path) -> Modules {
    let mut modules = Modules::new();
    let folder = file.parent().unwrap();
    add_module(&mut modules, folder, Names::new(), file, tokens_of(file));
    modules
}

fn tokens_of(file: &Path) -> TokenStream {
    fs::read_to_string(file).unwrap_or_else(|why| panic!("{file:?}: {why}")).parse().unwrap()
}

fn add_module(modules: &mut Modules, root: &Path, path: Names, file: &Path, tokens: TokenStream) {
    let (mut module, mut children) =
        (Module { file: file.into(), ..Module::default() }, Vec::new());
    module.read(tokens, &mut children);
    for (name, body) in children {
        let path = [path.clone(), vec![name]].concat();
        let folder = root.join(path.join("/"));
        let beside = Some(folder.with_extension("rs")).filter(|file| file.exists());
        let own_file = beside.unwrap_or_else(|| folder.join("mod.rs"));
        match body {
            Some(body) => add_module(modules, root, path, file, body),
            // A module with a `#[path]` is a file that is borrowed from elsewhere.
            None if !own_file.exists() => {}
            None => add_module(modules, root, path, &own_file, tokens_of(&own_file)),
        }
    }
    modules.insert(path, module);
}

/// An identifier or a punctuation mark as text; anything else is empty.
fn word(token: &TokenTree) -> String {
    match token {
        TokenTree::Ident(_) | TokenTree::Punct(_) => token.to_string(),
        TokenTree::Group(_) | TokenTree::Literal(_) => String::new(),
    }
}

impl Module {
    /// Also lists the `children` that it declares, with their bodies if they are inline.
    fn read(&mut self, stream: TokenStream, children: &mut Vec<(String, Option<TokenStream>)>) {
        let tokens: Vec<_> = stream.into_iter().collect();
        let words: Vec<_> = tokens.iter().map(word).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let mut at = 0;
        while at < tokens.len() {
            at += match (&words[at..], &tokens[at..]) {
                (["mod", "tests", ..], _) => 3,
                (["mod", name, ..], [_, _, body, ..]) => {
                    let body =
                        if let TokenTree::Group(body) = body { Some(body.stream()) } else { None };
                    children.push((name.to_string(), body));
                    3
                }
                (["use", next, ..], _) if *next != "<" => {
                    let end = words[at..].iter().position(|&word| word == ";").unwrap();
                    let is_public = words[at.saturating_sub(2)..at].contains(&"pub");
                    self.read_use(&tokens[at + 1..at + end], Names::new(), is_public);
                    end
                }
                ([keyword, name, ..], _)
                    if DEFINING.contains(keyword) && !DEFINING.contains(name) =>
                {
                    self.defined.insert(name.to_string());
                    2
                }
                // Attributes, and then fields and methods, name no item.
                (["#", "", ..], _) => 2,
                ([".", ".", ..], _) => 2,
                ([".", _, ..], [_, TokenTree::Ident(_), ..]) => 2,
                ([_, ":", next, ..], [TokenTree::Ident(_), ..]) if *next != ":" => 2,
                (_, [TokenTree::Ident(_), ..]) => {
                    let (mut names, mut length) = (vec![words[at].to_owned()], 1);
                    while let [":", ":", next, ..] = words[at + length..]
                        && matches!(tokens[at + length + 2], TokenTree::Ident(_))
                    {
                        names.push(next.to_owned());
                        length += 3;
                    }
                    self.mentioned.insert(names);
                    length
                }
                (_, [TokenTree::Group(group), ..]) => {
                    self.read(group.stream(), children);
                    1
                }
                _ => 1,
            };
        }
    }

    /// One tree of a `use` declaration, which continues `path`.
    fn read_use(&mut self, tree: &[TokenTree], mut path: Names, is_public: bool) {
        let mut alias = None;
        for (position, token) in tree.iter().enumerate() {
            match (token, word(token).as_str()) {
                (TokenTree::Group(group), _) if group.delimiter() == Delimiter::Brace => {
                    let tokens: Vec<_> = group.stream().into_iter().collect();
                    let trees =
                        tokens.split(|token| word(token) == ",").filter(|tree| !tree.is_empty());
                    return trees.for_each(|tree| self.read_use(tree, path.clone(), is_public));
                }
                (_, "*") => return self.globs.push(path),
                (_, "as") => {
                    alias = tree.get(position + 1).map(word);
                    break;
                }
                (_, "self") if !path.is_empty() => {}
                (TokenTree::Ident(_), name) => path.push(name.to_owned()),
                _ => {}
            }
        }
        if !is_public {
            self.mentioned.insert(path.clone());
        }
        if let Some(name) = alias.or(path.last().cloned()).filter(|name| path != [name.as_str()]) {
            self.imported.insert(name, path);
        }
    }
}

//! Which files of a crate depend on which, and the circles among them.
//!
//! A file depends on the one that defines a name, and on each that re-exports it on the way.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use crate::scan::{Modules, Names};

/// More re-exports in a row than this are a name that refers to itself.
const MOST_HOPS: usize = 8;

enum Found {
    Module(Names),
    Item,
}

/// Follows paths, and notes the files that it must read to do so.
struct Walk<'a> {
    modules: &'a Modules,
    files: BTreeSet<&'a Path>,
}

impl Walk<'_> {
    /// What `path` means in `module`, if that is part of the crate.
    fn resolve(&mut self, module: &Names, path: &[String], hops: usize) -> Option<Found> {
        let mut here = module.clone();
        for (position, name) in path.iter().enumerate() {
            here = match name.as_str() {
                "crate" => Names::new(),
                "super" => here.split_last()?.1.to_vec(),
                "self" => here,
                _ => match self.look_up(&here, name, position + 1 == path.len(), hops)? {
                    Found::Module(next) => next,
                    Found::Item => return Some(Found::Item),
                },
            };
        }
        Some(Found::Module(here))
    }

    fn look_up(&mut self, at: &Names, name: &str, is_last: bool, hops: usize) -> Option<Found> {
        let (module, hops) = (&self.modules[at], hops.checked_sub(1)?);
        let child = [at.clone(), vec![name.into()]].concat();
        let is_child = self.modules.contains_key(&child);
        match module.imported.get(name) {
            // A function may have the name of its module.
            Some(path) if is_last || !is_child => {
                self.files.insert(&module.file);
                self.resolve(at, path, hops)
            }
            _ if is_child => Some(Found::Module(child)),
            _ if module.defined.contains(name) => {
                self.files.insert(&module.file);
                Some(Found::Item)
            }
            _ => module.globs.iter().find_map(|glob| match self.resolve(at, glob, hops)? {
                Found::Module(other) => self.look_up(&other, name, is_last, hops),
                Found::Item => None,
            }),
        }
    }
}

type Graph<'a> = BTreeMap<&'a Path, BTreeSet<&'a Path>>;

fn graph(modules: &Modules) -> Graph<'_> {
    let mut graph = Graph::new();
    for (path, module) in modules {
        let mut walk = Walk { modules, files: BTreeSet::new() };
        for mentioned in &module.mentioned {
            walk.resolve(path, mentioned, MOST_HOPS);
        }
        walk.files.remove(module.file.as_path());
        graph.entry(&module.file).or_default().extend(walk.files);
    }
    graph
}

/// The shortest circle through each file that is in one. Each starts at its least file.
pub fn circles(modules: &Modules) -> BTreeSet<Vec<&Path>> {
    let graph = graph(modules);
    let through = |start| {
        let (mut walks, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
        while let Some(mut walk) = walks.pop_front() {
            let next = &graph[walk[walk.len() - 1]];
            if next.contains(start) {
                let least = (0..walk.len()).min_by_key(|&n| walk[n])?;
                walk.rotate_left(least);
                return Some(walk);
            }
            let unseen = next.iter().filter(|&&file| seen.insert(file));
            walks.extend(unseen.map(|&file| [&walk[..], &[file]].concat()));
        }
        None
    };
    graph.keys().copied().filter_map(through).collect()
}

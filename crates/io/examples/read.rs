//! Reads a whole point file into memory, and prints what it holds.

use pointmill_io::{ReadOptions, read_points};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("give the name of a point file")?;
    let cloud = read_points(path, &ReadOptions::default())?;
    println!("{} points", cloud.len());
    for attribute in cloud.attributes().iter() {
        println!("{}: {}", attribute.name, attribute.values.type_name());
    }
    Ok(())
}

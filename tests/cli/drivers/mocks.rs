//! Building a mock, and running the program or a test with it.

use std::process::Command;
use std::{env, thread};

use serde_json::Value;

use crate::support::{Folder, PROGRAM};

const IS_CHILD: &str = "POINTMILL_TEST_HAS_MOCKS";

/// A folder that comes first on the library path, and the variables that its mocks read.
pub struct Mocks {
    pub folder: Folder,
    variables: Vec<(&'static str, &'static str)>,
}

impl Mocks {
    pub fn new(variables: &[(&'static str, &'static str)]) -> Self {
        Self { folder: Folder::new(), variables: variables.to_vec() }
    }

    pub fn compile(self, source: &str, file: &str, flags: &[&str]) -> Self {
        self.folder.write("mock.c", source);
        let mut compiler = self.folder.command("cc");
        compiler.args(["-shared", "-fPIC", "mock.c", "-o", file]).args(flags);
        assert!(compiler.status().unwrap().success());
        self
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = self.folder.command(program);
        command.env("LD_LIBRARY_PATH", self.folder.path("")).envs(self.variables.iter().copied());
        command
    }

    /// What `pointmill devices` prints, as text and as JSON.
    pub fn devices(&self, backend: &str) -> (String, Value) {
        let print = |flags: &[&str]| {
            let mut command = self.command(PROGRAM);
            let output =
                command.args(["devices", "--backend", backend]).args(flags).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        (print(&[]), serde_json::from_str(&print(&["--json"])).unwrap())
    }
}

/// Runs the calling test again in a process of its own, where `test` finds the mocks as its drivers.
pub fn with(mocks: impl FnOnce() -> Mocks, test: impl FnOnce()) {
    if env::var_os(IS_CHILD).is_some() {
        return test();
    }
    let (mocks, this) = (mocks(), thread::current());
    let mut child = mocks.command(env::current_exe().unwrap().to_str().unwrap());
    child.args(["--exact", this.name().unwrap(), "--include-ignored"]).env(IS_CHILD, "1");
    let output = child.output().unwrap();
    let [report, errors] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success() && report.contains(" 1 passed"), "{report}{errors}");
}

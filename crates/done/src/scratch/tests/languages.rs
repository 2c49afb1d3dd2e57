//! Each language's own ways back to the real tree.

use runners::Status;

use super::Fixture;
use crate::scratch::forget_builds;

/// What setuptools installs for a project whose packages are not all in one folder.
const FINDER: &str = "import sys, importlib.util as util
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name == \"pkg\":
            return util.spec_from_file_location(name, \"TOP/src/pkg/__init__.py\")
sys.meta_path.append(Finder)";

#[test]
#[ignore = "needs Python"]
fn an_editable_install_leads_to_the_copy() {
    let by_path = r#"echo "$PWD/src" > "$site/pkg.pth""#.to_owned();
    let by_finder = format!(
        r#"echo '{FINDER}' | sed "s|TOP|$PWD|" > "$site/finder.py"
        echo 'import finder' > "$site/pkg.pth""#
    );
    for (environment, install) in [(".venv", &by_path), ("env", &by_finder), ("../v", &by_path)] {
        let fixture = Fixture::new(
            r"put src/pkg/__init__.py ''; put src/pkg/a.py 'print(111)'; put .gitignore '*env'",
            &format!(
                r#"put src/pkg/a.py 'print(222)'; python3 -m venv --without-pip {environment}
                site=$(echo {environment}/lib/*/site-packages); put "$site/dep.py" ''; {install}
                put ../own/sitecustomize.py 'print("theirs")'"#
            ),
        );
        let python = fixture.tree.root.join(environment).join("bin/python");
        let python = python.with_file_name("").canonicalize().unwrap().join("python");
        // As the first line of a console script does, this names the real environment.
        fixture.sh(&format!("put ../script \"exec '{}' \\\"\\$@\\\"\"", python.display()));
        let before = fixture.everything();
        let script = fixture.outside("script");
        let command = format!("sh '{}' -c 'import dep, pkg.a'", script.display());
        assert_eq!(fixture.old_output(&command), "111\n", "{environment}");
        let own = fixture.outside("own");
        let with_own_path = format!("PYTHONPATH='{}' {command}", own.display());
        assert_eq!(fixture.old_output(&with_own_path), "theirs\n111\n", "{environment}");
        assert_eq!(fixture.everything(), before);
    }
}

#[test]
#[ignore = "needs Node"]
fn an_npm_workspace_tests_the_copys_packages() {
    let fixture = Fixture::new(
        r#"put package.json '{"workspaces": ["packages/*"]}'; put .gitignore node_modules
        put packages/lib/package.json '{"name": "@x/lib", "version": "1.0.0"}'
        put packages/lib/index.js 'module.exports = 1'
        put packages/app/package.json '{"name": "app", "scripts": {"test": "node --test"}}'
        put packages/app/a.test.js 'require("assert").equal(require("@x/lib"), 42)'
        npm install --offline --no-audit"#,
        "put packages/lib/index.js 'module.exports = 42'",
    );
    let ran = fixture.confirm_old("npm test -w app").unwrap();
    assert!(ran.result.status == Status::Failed && ran.output.contains("1 == 42"), "{ran:?}");
}

#[test]
fn cargo_builds_the_copys_crates_in_a_folder_of_our_own() {
    let fixture = Fixture::new(
        r#"put Cargo.toml '[package]\nname = "app"\n[dependencies]\ndep.path = "../dep"'
        put ../dep/Cargo.toml '[package]\nname = "dep"'; put ../dep/src/lib.rs ''
        put src/main.rs 'fn main() { println!("old") }'; put .gitignore 'target\nCargo.lock'"#,
        r#"put src/main.rs 'fn main() { println!("new") }'; cargo build -q"#,
    );
    let before = fixture.everything();
    let command = "cargo build -q 2>/dev/null && target/debug/app";
    assert_eq!(fixture.old_output(command), "old\n");
    assert_eq!(fixture.everything(), before);

    // The next stop builds only the project's own crate, and does not take it for built.
    let mut next = fixture;
    next.old = next.tree.snapshot().unwrap();
    let output = next.old_output("cargo build && target/debug/app");
    assert!(output.ends_with("new\n") && !output.contains("Compiling dep"), "{output}");

    let builds = next.tree.user_state().folder("builds");
    assert_eq!(builds.list().len(), 1);
    forget_builds(next.tree.user_state()).unwrap();
    assert!(builds.list().is_empty());
}

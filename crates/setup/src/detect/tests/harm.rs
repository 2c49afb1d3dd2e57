//! What would rewrite files, reach real data or always fail, though its name does not say so.

use super::{File, found, package, workflow};

fn script(name: &str, code: &str, others: &[File]) -> Vec<String> {
    let package = package(&format!(r#""{name}": "{code}""#));
    found(&[&[("package.json", &*package)], others].concat())
}

fn is_off(checks: &[String]) -> bool {
    let [check] = checks else { panic!("{checks:?}") };
    check.ends_with("(off)")
}

#[test]
fn a_script_in_another_language_is_read() {
    for (run, file, code, writes) in [
        ("node tools/style.js", "tools/style.js", "fs.writeFileSync(f, tidy)", true),
        ("node tools/style", "tools/style.js", "execSync('eslint --fix .')", true),
        ("python3 style.py", "style.py", "with open(f, 'w') as out:\r\n", true),
        ("python -m tools.style", "tools/style.py", "path.write_text(tidy)", true),
        ("./bin/style", "bin/style", "#!/usr/bin/env ruby\nFile.write(f, tidy)", true),
        ("node style.js", "style.js", "// No writeFileSync.\nfs.readFileSync(f)", false),
        ("python3 style.py", "style.py", "sys.stdout.write(open(f, 'r').read())", false),
        ("node style.js", "style.js", "if (argv.includes('--fix')) writeFileSync(f)", false),
        ("node style.js --check", "style.js", "if (!check) writeFileSync(f)", false),
        ("node style.js", "style.js", "writeFileSync(join(os.tmpdir(), f))", false),
    ] {
        assert_eq!(is_off(&script("lint", run, &[(file, code)])), writes, "{code}");
    }
    let files = [("t/a.mjs", "import { save } from './b.mjs'"), ("t/b.mjs", "writeFile(f)")];
    assert!(is_off(&script("lint", "node t/a.mjs", &files)));
    let tests = [("test.js", "require('./index.js')"), ("index.js", "writeFile(f)")];
    assert!(!is_off(&script("test", "node test.js", &tests)));
    let beside = script("lint", "tsc --noEmit && node t/a.mjs", &files);
    assert_eq!(beside, ["types: npx --no-install tsc --noEmit"]);
}

#[test]
fn the_options_of_a_plugin_that_only_tox_installs_are_left_out() {
    let tox = "[testenv]\ndeps =\n  pytest-mypy\n  pytest-xdist>=3\n\
        commands = pytest --mypy tests -n auto --mypy-ignore-missing-imports";
    let files = [("tox.ini", tox), ("tests/test_a.py", "")];
    let pytest = "test: python3 -m pytest --continue-on-collection-errors tests";
    assert_eq!(found(&files), [pytest]);
    let installed = [files[0], files[1], ("requirements.txt", "pytest-xdist")];
    assert_eq!(found(&installed), [format!("{pytest} -n auto")]);
}

#[test]
fn a_suite_with_secrets_or_a_deployments_settings_is_off() {
    for (name, is_secret) in [("STRIPE_KEY", true), ("CODECOV_TOKEN", false)] {
        let job = workflow("steps:\n- run: go test ./...");
        let text = format!("env:\n  {name}: ${{{{ secrets.KEY }}}}\n{job}");
        assert_eq!(is_off(&found(&[(".github/workflows/ci.yml", &text)])), is_secret);
    }
    for (run, is_real) in [
        ("dotenv -e .env.production -- node --test", true),
        ("dotenv -c staging -- node --test", true),
        ("node --env-file=.env.prod --test", true),
        ("dotenv -e .env.test -- node --test", false),
        ("NODE_ENV=production node --test", false),
    ] {
        assert_eq!(is_off(&script("test", run, &[])), is_real, "{run}");
    }
}

#[test]
fn a_build_by_tsc_is_a_check_only_if_it_leaves_the_sources_alone() {
    let top = r#"{"files": [], "references": [{"path": "./app"}]} // Only refers."#;
    for (settings, emits) in [
        (r#"{"compilerOptions": {"composite": true}}"#, true),
        (r#"{"compilerOptions": {"outDir": "lib"}}"#, true),
        (r#"{"compilerOptions": {"outDir": "./dist"}}"#, false),
        (r#"{"compilerOptions": {"noEmit": true}}"#, false),
        (r#"{"extends": "../base"}"#, false),
    ] {
        let files = [
            ("tsconfig.json", top),
            ("app/tsconfig.json", settings),
            ("base.json", r#"{"compilerOptions": {"noEmit": true}}"#),
            (".gitignore", "dist/\n"),
        ];
        assert_eq!(is_off(&script("typecheck", "tsc -b", &files)), emits, "{settings}");
    }
}

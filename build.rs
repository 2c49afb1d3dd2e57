use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(setting("OUT_DIR"));
    link_lean(&out)?;
    embed_templates(&out)
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Loading shared libraries is most of a hook's start. It is not worth their 800 KB to the binaries that wait for git.
const STATIC_HOOKS: [&str; 4] = ["guard-bash", "guard-files", "check-test-result", "loop-detector"];
/// What rustc asks the linker for.
const C_LIBRARIES: [&str; 7] = ["c", "m", "dl", "rt", "util", "pthread", "gcc_s"];

/// For releases built on Linux with the default linker. `cargo install` takes no compiler flags from a package, so this
/// is done with the linker's alone.
fn link_lean(out: &Path) -> io::Result<()> {
    let native_glibc =
        setting("TARGET") == setting("HOST") && setting("TARGET").ends_with("-linux-gnu");
    let flags = setting("CARGO_ENCODED_RUSTFLAGS");
    let own_linking = ["link", "crt-static", "-L"].iter().any(|it| flags.contains(it))
        || !setting("RUSTC_LINKER").is_empty();
    if !native_glibc || own_linking || setting("PROFILE") != "release" {
        return Ok(());
    }
    // A panic aborts, so the tables for unwinding our code, a tenth of a binary, are never read. Only GNU ld drops them.
    let script = out.join("lean.ld");
    fs::write(&script, "SECTIONS { /DISCARD/ : { *.rcgu.o(.eh_frame) } } INSERT AFTER .text;")?;
    let lean = ["-fuse-ld=bfd".into(), "-no-pie".into(), format!("-T{}", script.display())];
    if !links(out, &lean)? {
        return Ok(());
    }
    lean.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));

    // A folder that is searched first answers each shared library's name with the static one.
    for name in C_LIBRARIES {
        let archive = if name == "gcc_s" { "gcc_eh" } else { name };
        fs::write(
            out.join(format!("lib{name}.so")),
            format!("GROUP(-l:lib{archive}.a -lgcc -lgcc_eh)"),
        )?;
    }
    let statically = ["-static".into(), format!("-L{}", out.display())];
    if links(out, &[&lean[..], &statically].concat())? {
        for hook in STATIC_HOOKS {
            statically
                .iter()
                .for_each(|argument| println!("cargo::rustc-link-arg-bin={hook}={argument}"));
        }
    }
    Ok(())
}

/// Whether a program linked this way runs here. Some distributions ship no static C library.
fn links(out: &Path, arguments: &[String]) -> io::Result<bool> {
    fs::write(out.join("probe.rs"), "fn main() { std::thread::spawn(|| ()).join().unwrap() }")?;
    let mut rustc = Command::new(setting("RUSTC"));
    rustc.arg(out.join("probe.rs")).arg("-Cpanic=abort").arg("--out-dir").arg(out);
    let built = rustc
        .args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")))
        .output()?
        .status
        .success();
    Ok(built && Command::new(out.join("probe")).status().is_ok_and(|status| status.success()))
}

/// Every file under `templates/`, so that a new routine or agent needs no line of code.
fn embed_templates(out: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-changed=templates");
    let root = Path::new(&setting("CARGO_MANIFEST_DIR")).join("templates");
    let (mut pending, mut entries) = (vec![root.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(
                fs::read_dir(path)?
                    .map(|entry| Ok(entry?.path()))
                    .collect::<io::Result<Vec<_>>>()?,
            );
        } else if path.extension().is_some_and(|end| end == "md" || end == "toml" || end == "json")
        {
            entries.push(format!(
                "({:?}, include_str!({path:?}))",
                path.strip_prefix(&root).unwrap_or(&path)
            ));
        }
    }
    entries.sort();
    fs::write(out.join("templates.rs"), format!("&[{}]", entries.join(",\n")))
}

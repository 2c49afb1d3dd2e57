//! How `install.sh` links, seen through a stand-in cargo and rustc.

use crate::support::Sandbox;

const GLIBC: &str = "x86_64-unknown-linux-gnu";
const STATIC: &str = "-C target-feature=+crt-static";

/// What the stand-in rustc makes of a request for a static program.
enum Linker {
    StaticPie,
    FixedAddress,
    NoStaticLibc,
}

/// The target and the flags that cargo gets. `command` runs `./install.sh`.
fn cargo_gets(host: &str, linker: Linker, command: &str) -> String {
    // The program is a script whose byte 16 stands for the type of an ELF file.
    let program =
        |elf_type: u8| format!(r#"printf '#!/bin/sh\n#.....\00{elf_type}\n' >"$2"; chmod +x "$2""#);
    let link = match linker {
        Linker::StaticPie => program(3),
        Linker::FixedAddress => program(2),
        Linker::NoStaticLibc => "echo 'cannot find -lc' >&2; exit 1".into(),
    };
    let rustc = format!(
        "#!/bin/sh\n[ $1 != --print ] || exec echo {host}\n\
         while [ $1 != -o ]; do shift; done\n{link}\n"
    );
    let cargo = r#"#!/bin/sh
while [ $# -gt 0 ]; do [ "$1" != --target ] || echo "target: $2"; shift; done >~/got
[ -z "${RUSTFLAGS+set}" ] || echo "RUSTFLAGS:" $RUSTFLAGS >>~/got
[ -z "${CARGO_BUILD_RUSTFLAGS+set}" ] || echo "added:" $CARGO_BUILD_RUSTFLAGS >>~/got
"#;
    let sandbox = Sandbox::empty();
    sandbox.write("install.sh", include_str!("../../install.sh"));
    sandbox.write("../bin/rustc", &rustc);
    sandbox.write("../bin/cargo", cargo);
    sandbox.sh("chmod +x install.sh ~/bin/rustc ~/bin/cargo");
    sandbox.sh(&format!("{command} >/dev/null && cat ~/got")).trim().to_owned()
}

#[test]
fn glibc_gets_static_binaries_with_a_target_that_spares_the_macros() {
    let got = cargo_gets(GLIBC, Linker::StaticPie, "./install.sh --target-dir out");
    assert_eq!(got, format!("target: {GLIBC}\nadded: {STATIC}"));
}

#[test]
fn the_users_flags_hold() {
    let got = cargo_gets(GLIBC, Linker::StaticPie, "RUSTFLAGS=-Dwarnings ./install.sh");
    assert_eq!(got, format!("target: {GLIBC}\nRUSTFLAGS: {STATIC} -Dwarnings"));
    // Given both, rustc would link statically whichever comes last.
    let dynamic = "-Ctarget-feature=-crt-static";
    let got = cargo_gets(GLIBC, Linker::StaticPie, &format!("RUSTFLAGS={dynamic} ./install.sh"));
    assert_eq!(got, format!("RUSTFLAGS: {dynamic}"));
}

#[test]
fn the_users_target_is_left_alone() {
    let got = cargo_gets(GLIBC, Linker::StaticPie, "./install.sh --target other");
    assert_eq!(got, "target: other");
    assert_eq!(cargo_gets(GLIBC, Linker::StaticPie, "CARGO_BUILD_TARGET=other ./install.sh"), "");
}

#[test]
fn a_machine_that_cannot_link_a_static_pie_installs_as_cargo_would() {
    assert_eq!(cargo_gets(GLIBC, Linker::NoStaticLibc, "./install.sh"), "");
    assert_eq!(cargo_gets(GLIBC, Linker::FixedAddress, "./install.sh"), "");
    assert_eq!(cargo_gets("aarch64-apple-darwin", Linker::StaticPie, "./install.sh"), "");
}

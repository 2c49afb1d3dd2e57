#!/bin/sh
# Install Tenterhooks from this checkout. Arguments go to `cargo install`, such as `--root DIR`.
set -eu

cargo_home=${CARGO_HOME:-$HOME/.cargo}
cargo=$(PATH="$PATH:$cargo_home/bin" command -v cargo) || {
    echo "Rust is missing: there is no cargo on PATH. Install it from https://rustup.rs, then run this again." >&2
    exit 1
}

root=${CARGO_INSTALL_ROOT:-$cargo_home}
previous=
for argument in "$@"; do
    case $previous$argument in
        --root=*) root=${argument#--root=} ;;
        --root?*) root=$argument ;;
    esac
    if [ "$argument" = --root ]; then previous=--root; else previous=; fi
done

case " $* " in
    *" --root"*) ;;
    *) set -- --root "$root" "$@" ;;
esac

# A hook starts afresh on every tool call, and loading shared libraries is much of its start.
static="-C target-feature=+crt-static"
rustc=${RUSTC:-$(PATH="$PATH:$cargo_home/bin" command -v rustc || true)}

# Whether a static program links here, and keeps address randomisation. Some systems ship no libc.a,
# and on some processors Rust links static programs at a fixed address.
links_static_pie() (
    scratch=$(mktemp -d) || exit
    trap 'rm -rf "$scratch"' EXIT
    # shellcheck disable=SC2086 # Each of these holds several words.
    echo 'fn main() {}' | "$rustc" $static ${RUSTFLAGS:-} -o "$scratch/probe" - &&
        "$scratch/probe" &&
        # Byte 16 of an ELF file is 3 if the program can be loaded at any address.
        [ "$(od -An -tu1 -j16 -N1 "$scratch/probe")" -eq 3 ]
)

host=$("$rustc" --print host-tuple 2>/dev/null || true)
# Whoever names a target, or turns crt-static off, has chosen how to build.
case " $* ${CARGO_BUILD_TARGET:+--target }" in
    *" --target "* | *" --target="*) host= ;;
esac
case "${RUSTFLAGS:-} ${CARGO_BUILD_RUSTFLAGS:-}" in
    *-crt-static*) host= ;;
esac
if [ "${host%-linux-gnu}" != "$host" ] && links_static_pie 2>/dev/null; then
    # Without a target the flag would reach the procedural macros, which cannot be static.
    set -- --target "$host" "$@"
    # Cargo reads RUSTFLAGS in place of its config, but adds CARGO_BUILD_RUSTFLAGS to it.
    if [ -n "${RUSTFLAGS+set}" ]; then
        export RUSTFLAGS="$static $RUSTFLAGS"
    else
        export CARGO_BUILD_RUSTFLAGS="$static ${CARGO_BUILD_RUSTFLAGS:-}"
    fi
fi
"$cargo" install --locked --force --path "$(dirname "$0")" "$@"

echo
case ":$PATH:" in
    *":$root/bin:"* | *":$root/bin/:"*) ;;
    *) printf '%s\n  %s\n' "$root/bin is not on PATH. Add this line to your shell's profile, and run it now:" \
        "export PATH=\"$root/bin:\$PATH\"" ;;
esac
echo "Installed. Next, in your project: tenter init"

fn main() {
    // `include_dir!` cannot tell Cargo to watch the folder, so a new template would go unnoticed.
    println!("cargo::rerun-if-changed=templates");
}

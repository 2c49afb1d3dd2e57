//! Files that running a check leaves behind.

pub fn is_litter(path: &str) -> bool {
    [".lock", "-lock.json", "-lock.yaml", ".sum", ".tsbuildinfo"]
        .iter()
        .any(|end| path.ends_with(end))
        || path.contains(".egg-info/")
}

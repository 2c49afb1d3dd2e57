//! What the name of a host, a database or a context says about it.

use text::listed;

const PRODUCTION: &str = "prod production prd live proddb";
const THROWAWAY: &str = "test tests testing testdb tmp temp scratch throwaway e2e ci";
/// Clusters that run on this machine, for trying things out.
const TRIAL_CLUSTERS: &[&str] = &["kind-", "k3d-", "minikube"];

/// The parts of a name, in lower case and without their numbers: `db.prod2` has `db` and `prod`.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase()) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    let parts = spaced.split(|c: char| !c.is_ascii_alphanumeric());
    let parts = parts.map(|part| part.trim_end_matches(|c: char| c.is_ascii_digit()));
    parts.filter(|part| !part.is_empty()).map(str::to_ascii_lowercase).collect()
}

pub fn has_word(name: &str, wanted: &str) -> bool {
    words(name).iter().any(|word| listed(wanted, word))
}

pub fn says_production(name: &str) -> bool {
    has_word(name, PRODUCTION) && !has_word(name, "non pre nonprod preprod")
}

pub fn says_throwaway(name: &str) -> bool {
    has_word(name, THROWAWAY)
        || name.contains(":memory:")
        || name == "sqlite://"
        || TRIAL_CLUSTERS.iter().any(|start| name.starts_with(start))
}

/// An address without its user, password and options, which say nothing of where it leads.
pub fn bare(address: &str) -> String {
    if let Some((scheme, rest)) = address.split_once("://") {
        let rest = rest.rsplit('@').next().unwrap_or(rest);
        return format!("{scheme}://{}", rest.split('?').next().unwrap_or(rest));
    }
    if !address.contains('=') {
        return address.rsplit('@').next().unwrap_or(address).to_owned();
    }
    let settings = address.split([' ', ';']).filter_map(|setting| setting.split_once('='));
    let places = settings.filter(|(key, _)| has_word(key, "host server dbname database service"));
    places.map(|(_, value)| value).collect::<Vec<_>>().join(" ")
}

/// The `host:port` of a URL.
pub fn authority(url: &str) -> &str {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default()
}

/// Whether a URL or a host is on this machine.
pub fn is_loopback(url: &str) -> bool {
    let host = authority(url).split(':').next().unwrap_or_default();
    listed("localhost 0.0.0.0 [ host.docker.internal localstack minio", host)
        || host.starts_with("127.")
        || host.ends_with(".localhost")
        || host.ends_with(".test")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_word_counts() {
        assert!(["db.prod2.example.com", "$PROD_URL", "shopProd"].into_iter().all(says_production));
        assert!(!["products", "non-prod", "reproduce", "olive"].into_iter().any(says_production));
        assert!(!["latest", "contest", "templates"].into_iter().any(says_throwaway));
    }

    #[test]
    fn a_user_or_a_password_is_no_part_of_an_address() {
        assert_eq!(bare("postgres://test:prod@db/shop?application_name=ci"), "postgres://db/shop");
        assert_eq!(bare("host=db user=test dbname=shop"), "db shop");
        assert_eq!(bare("test@web"), "web");
    }
}

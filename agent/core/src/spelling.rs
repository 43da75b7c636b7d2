//! What a person or a model may have meant by a name that does not exist.

/// The nearest of the known names, or else the first of them.
pub fn did_you_mean(name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST_LISTED: usize = 20;
    let known: Vec<_> = known.into_iter().take(2_000).collect();
    let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
    match nearest(name, &known) {
        Some(candidate) => format!("did you mean `{candidate}`?"),
        None if known.is_empty() => "there are none".into(),
        None if known.len() > MOST_LISTED => format!("expected one of: {}, …", known[..MOST_LISTED].join(", ")),
        None => format!("expected one of: {}", known.join(", ")),
    }
}

/// The name that a slip of the hand would turn into this one.
pub fn nearest<'k>(name: &str, known: &[&'k str]) -> Option<&'k str> {
    let name: String = name.to_lowercase().chars().take(100).collect();
    let allowed = name.len().div_ceil(3);
    let alike = known.iter().take(2_000).filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed);
    let nearest = alike.map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), *candidate)).min();
    nearest.filter(|(distance, _)| *distance <= allowed).map(|(_, candidate)| candidate)
}

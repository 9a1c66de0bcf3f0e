//! Quoting the user's text in a message.

/// The user's text, shortened for a message and with no control characters.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 80;
    let mut shown = String::new();
    for letter in text.chars().take(LONGEST) {
        match letter {
            '"' | '\'' | '\\' => shown.push(letter),
            _ => shown.extend(letter.escape_debug()),
        }
    }
    if text.chars().nth(LONGEST).is_some() { shown + "…" } else { shown }
}

/// "; did you mean …?", if one of `known` is near `unknown`.
pub(crate) fn suggestion<'a>(
    unknown: &str,
    known: impl Iterator<Item = &'a str>,
) -> Option<String> {
    const LONGEST: usize = 64;
    let unknown: String = unknown.to_lowercase().replace('-', "_").chars().take(LONGEST).collect();
    let known = known.filter(|name| name.len() <= LONGEST).take(10_000);
    let scored = known.map(|name| (strsim::jaro_winkler(&unknown, &name.to_lowercase()), name));
    let (score, name) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (score > 0.8).then(|| format!("; did you mean `{}`?", excerpt(name)))
}

//! Shell patterns: `*`, `?` and `[...]`. Compiling each to a regular expression would cost more
//! than the rest of the analysis.

/// Whether `pattern` can match anything but its own text.
pub fn is_pattern(pattern: &str) -> bool {
    let mut letters = pattern.chars();
    let mut open = false;
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '*' | '?' => return true,
            '[' => open = true,
            ']' if open => return true,
            _ => {}
        }
    }
    false
}

/// Appends the pattern that matches only `text`.
pub fn push_escaped(pattern: &mut String, text: &str) {
    for letter in text.chars() {
        if matches!(letter, '\\' | '*' | '?' | '[' | ']' | '{' | '}' | ',' | '~') {
            pattern.push('\\');
        }
        pattern.push(letter);
    }
}

/// `pattern` without its escapes.
pub fn literal(pattern: &str) -> String {
    let mut letters = pattern.chars();
    std::iter::from_fn(|| letters.next().and_then(|c| if c == '\\' { letters.next() } else { Some(c) }))
        .collect()
}

/// Whether `pattern` matches all of `text`. Here `*` also matches `/`.
pub fn matches(mut pattern: &str, mut text: &str) -> bool {
    // Only the latest star is ever retried, which keeps the time polynomial.
    let mut retry: Option<(&str, &str)> = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            retry = Some((pattern, text));
            continue;
        }
        let mut letters = text.chars();
        let Some(letter) = letters.next() else { return pattern.is_empty() };
        if let Some(rest) = step(pattern, letter) {
            (pattern, text) = (rest, letters.as_str());
            continue;
        }
        let Some((after_star, from)) = retry else { return false };
        let mut letters = from.chars();
        letters.next();
        (pattern, text) = (after_star, letters.as_str());
        retry = Some((pattern, text));
    }
}

/// The rest of `pattern`, if its first element matches `letter`.
fn step(pattern: &str, letter: char) -> Option<&str> {
    let mut rest = pattern.chars();
    let fits = match rest.next()? {
        '?' => true,
        '\\' => rest.next()? == letter,
        '[' if let Some((fits, after)) = class(rest.as_str(), letter) => return fits.then_some(after),
        other => other == letter,
    };
    fits.then_some(rest.as_str())
}

/// Whether the class that `pattern` continues holds `letter`, and what follows it.
fn class(pattern: &str, letter: char) -> Option<(bool, &str)> {
    let members = pattern.strip_prefix(['!', '^']).unwrap_or(pattern);
    let (mut rest, mut found) = (members, false);
    loop {
        if rest.len() < members.len() && rest.starts_with(']') {
            return Some((found == (members.len() == pattern.len()), &rest[1..]));
        }
        if let Some((name, after)) = rest.strip_prefix("[:").and_then(|named| named.split_once(":]")) {
            found |= match name {
                "digit" => letter.is_ascii_digit(),
                "alpha" => letter.is_alphabetic(),
                "upper" => letter.is_uppercase(),
                "lower" => letter.is_lowercase(),
                "space" | "blank" => letter.is_whitespace(),
                "punct" => letter.is_ascii_punctuation(),
                _ => letter.is_alphanumeric(),
            };
            rest = after;
            continue;
        }
        let mut letters = rest.strip_prefix('\\').unwrap_or(rest).chars();
        let low = letters.next()?;
        let ranged = letters.as_str().starts_with('-') && !letters.as_str().starts_with("-]");
        let high = if ranged { letters.nth(1)? } else { low };
        found |= (low..=high).contains(&letter);
        rest = letters.as_str();
    }
}

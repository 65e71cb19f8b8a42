//! Brace expansion: `a.{py,txt}` and `{1..3}`.

/// The most words that one word is expanded to.
const MOST_WORDS: usize = 4096;
/// The most text that is built on the way.
const MOST_BYTES: usize = 1 << 19;

/// The words that `pattern` stands for, or `None` if they are too many. A backslash protects the
/// next character. `work` grows by the bytes handled.
pub fn expand(pattern: &str, work: &mut usize) -> Option<Vec<String>> {
    let (mut done, mut open) = (Vec::new(), vec![pattern.to_owned()]);
    while let Some(word) = open.pop() {
        let Some((start, end, choices)) = first_group(&word) else {
            done.push(word);
            continue;
        };
        *work += word.len() * choices.len();
        if *work > MOST_BYTES || done.len() + open.len() + choices.len() > MOST_WORDS {
            return None;
        }
        open.extend(choices.iter().rev().map(|choice| [&word[..start], choice, &word[end + 1..]].concat()));
    }
    Some(done)
}

/// The bounds and the choices of the leftmost group.
fn first_group(word: &str) -> Option<(usize, usize, Vec<String>)> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut first: Option<(Vec<usize>, Option<Sequence>)> = None;
    let mut bytes = word.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'{' => open.push(vec![at]),
            b',' if let Some(cuts) = open.last_mut() => cuts.push(at),
            b'}' if let Some(mut cuts) = open.pop() => {
                let sequence = Sequence::parse(&word[cuts[0] + 1..at]);
                if (cuts.len() > 1 || sequence.is_some())
                    && first.as_ref().is_none_or(|(f, _)| cuts[0] < f[0])
                {
                    cuts.push(at);
                    first = Some((cuts, sequence));
                }
            }
            _ => {}
        }
    }
    let (cuts, sequence) = first?;
    let listed = || cuts.windows(2).map(|cut| word[cut[0] + 1..cut[1]].to_owned()).collect();
    Some((cuts[0], cuts[cuts.len() - 1], sequence.map_or_else(listed, Sequence::words)))
}

struct Sequence {
    from: i32,
    to: i32,
    step: usize,
    /// The width that numbers are padded to, or `None` for letters.
    width: Option<usize>,
}

impl Sequence {
    fn parse(text: &str) -> Option<Self> {
        let (from, rest) = Some(text).filter(|text| text.len() < 40)?.split_once("..")?;
        let (to, step) = rest.split_once("..").unwrap_or((rest, "1"));
        let step = step.parse::<isize>().ok()?.unsigned_abs().max(1);
        if let ([from], [to]) = (from.as_bytes(), to.as_bytes())
            && from.is_ascii_alphabetic()
            && to.is_ascii_alphabetic()
        {
            return Some(Self { from: (*from).into(), to: (*to).into(), step, width: None });
        }
        let padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
        let width = Some(if padded { from.len().max(to.len()) } else { 0 });
        Some(Self { from: from.parse().ok()?, to: to.parse().ok()?, step, width })
    }

    fn words(self) -> Vec<String> {
        let (from, sign) = (i64::from(self.from), if self.to < self.from { -1 } else { 1 });
        let offsets = (0..=i64::from(self.from.abs_diff(self.to))).step_by(self.step).take(MOST_WORDS + 1);
        let word = |number: i64| match self.width {
            Some(width) => format!("{number:0width$}"),
            None => char::from(number as u8).into(),
        };
        offsets.map(|offset| word(from + sign * offset)).collect()
    }
}

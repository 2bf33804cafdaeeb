//! Slurm's lists of host names, in which `gpu[01-03,07],login` stands for five hosts.

use crate::base::error::excerpt;

/// No real host's number is padded further, and `format!` panics on a width over 65,535.
const MOST_DIGITS: usize = 32;

/// The names that `list` stands for, in order. It refuses a list of more than `most`.
pub(crate) fn expand(list: &str, most: usize) -> Result<Vec<String>, String> {
    let (mut names, mut is_in_brackets) = (Vec::new(), false);
    let terms = list.split(|letter| {
        is_in_brackets = (is_in_brackets || letter == '[') && letter != ']';
        letter == ',' && !is_in_brackets
    });
    for term in terms.map(str::trim).filter(|term| !term.is_empty()) {
        let expanded = expand_term(term, most - names.len())?;
        names.extend(expanded);
    }
    Ok(names)
}

/// Several pairs of brackets multiply, and the last one counts fastest.
fn expand_term(term: &str, most: usize) -> Result<Vec<String>, String> {
    let malformed =
        || format!("`{}` is not a list of hosts. Write one such as gpu[01-08,12].", excerpt(term));
    let too_many = || "this names more hosts than the cluster has. Remove some.".to_owned();
    let (mut names, mut rest) = (vec![String::new()], term);
    while let Some((before, after)) = rest.split_once('[') {
        let (ranges, after) = after.split_once(']').ok_or_else(malformed)?;
        let mut numbers = Vec::new();
        for range in ranges.split(',').map(str::trim) {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let (Ok(from), Ok(to)) = (first.parse::<u32>(), last.parse::<u32>()) else {
                return Err(malformed());
            };
            if first.len() > MOST_DIGITS {
                return Err(malformed());
            }
            let count = u64::from(to.checked_sub(from).ok_or_else(malformed)?) + 1;
            if (numbers.len() as u64 + count) * names.len() as u64 > most as u64 {
                return Err(too_many());
            }
            numbers.extend((from..=to).map(|number| format!("{number:00$}", first.len())));
        }
        let longer = |name| numbers.iter().map(move |number| format!("{name}{before}{number}"));
        (names, rest) = (names.iter().flat_map(longer).collect(), after);
    }
    if names[0].contains(']') || rest.contains(']') {
        return Err(malformed());
    } else if names.len() > most {
        return Err(too_many());
    }
    Ok(names.into_iter().map(|name| name + rest).collect())
}

/// A list that [`expand`] turns back into `names`. `None` if a name has a character of the syntax.
pub(crate) fn compress(names: &[String]) -> Option<String> {
    if names.iter().any(|name| name.is_empty() || name.contains(['[', ']', ','])) {
        return None;
    }
    let parts: Vec<(&str, &str)> = names.iter().map(|name| stem_and_number(name)).collect();
    let is_numbered_alike =
        |a: &(&str, &str), b: &(&str, &str)| a.0 == b.0 && !a.1.is_empty() && !b.1.is_empty();
    let terms = parts.chunk_by(is_numbered_alike).map(|alike| match alike {
        [(stem, number)] => format!("{stem}{number}"),
        _ => {
            let runs = alike.chunk_by(|a, b| follows(a.1, b.1)).map(|run| match run {
                [(_, first), .., (_, last)] => format!("{first}-{last}"),
                _ => run[0].1.to_owned(),
            });
            format!("{}[{}]", alike[0].0, runs.collect::<Vec<_>>().join(","))
        }
    });
    Some(terms.collect::<Vec<_>>().join(","))
}

/// The number is empty unless the name ends in one that a range can hold.
fn stem_and_number(name: &str) -> (&str, &str) {
    let (stem, number) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let fits = number.len() <= MOST_DIGITS && number.parse::<u32>().is_ok();
    if fits { (stem, number) } else { (name, "") }
}

fn follows(number: &str, next: &str) -> bool {
    number.parse::<u64>().is_ok_and(|value| format!("{:01$}", value + 1, number.len()) == next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_expands_as_scontrol_shows_hostnames() {
        let names = expand("gpu[08-10,3], login,r[1-2]n[1-2]-ib", 9).unwrap();
        assert_eq!(names.join(" "), "gpu08 gpu09 gpu10 gpu3 login r1n1-ib r1n2-ib r2n1-ib r2n2-ib");
    }

    #[test]
    fn compressing_is_undone_by_expanding() {
        let names = ["n8", "n9", "n10", "n011", "a", "a", "b7", "c99999999999"].map(String::from);
        let list = compress(&names).unwrap();
        assert_eq!(list, "n[8-10,011],a,a,b7,c99999999999");
        assert_eq!(expand(&list, 8).unwrap(), names);
    }

    #[test]
    fn a_faulty_or_vast_list_is_refused() {
        let padded = format!("n[{}1-2]", "0".repeat(70_000));
        for list in ["n[1-", "n[3-1]", "n[a]", "n]", "n][1]", &padded] {
            assert!(expand(list, 9).unwrap_err().contains("not a list of hosts"), "{list}");
        }
        for list in ["n[0-4294967295]", "a[1-3]b[1-4]", "n[1-9],one"] {
            assert!(expand(list, 9).unwrap_err().contains("more hosts"), "{list}");
        }
    }
}

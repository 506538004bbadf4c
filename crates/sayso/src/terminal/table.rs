//! Lists in aligned columns. On a terminal the widest columns are cut to fit; in a pipe nothing is.

use super::line::{Line, Tone};

const GAP: usize = 2;
/// Ids and states are narrower than this, and so are never cut.
const NARROWEST_CUT: usize = 14;

pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [Line; N]>,
    width: usize,
) -> Vec<Line> {
    let rows: Vec<_> = std::iter::once(headings.map(|heading| Line::of(Tone::Dim, heading))).chain(rows).collect();
    let mut widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(width));
    while widths.iter().sum::<usize>() + GAP * (N - 1) > width {
        // The last column says the most, so it gives way last.
        let claim = |column: &usize| if *column == N - 1 { widths[*column] } else { widths[*column] * 2 };
        let Some(widest) = (0..N).filter(|column| widths[*column] > NARROWEST_CUT).max_by_key(claim) else { break };
        widths[widest] -= 1;
    }
    let join = |row: [Line; N]| {
        row.into_iter().enumerate().fold(Line::default(), |line, (column, cell)| {
            let cell = cell.cut(widths[column]);
            let padding = if column == N - 1 { 0 } else { widths[column].saturating_sub(cell.width()) + GAP };
            line.then(cell).then(Line::blank(padding))
        })
    };
    rows.into_iter().map(join).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terminal::line::text_of;

    #[test]
    fn a_long_cell_is_cut_and_says_so() {
        let rows = [["ab", "one\ntwo"], ["日本", "a title that is much too long"]].map(|row| row.map(Line::plain));
        assert_eq!(
            text_of(&table(["ID", "TITLE"], rows, 24)),
            "ID    TITLE\nab    one\\ntwo\n日本  a title that is m…\n"
        );
    }
}

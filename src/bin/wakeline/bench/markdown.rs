//! The rows as a Markdown table, for a pull request.

use std::io::{self, Write};

use super::gate;
use super::report::{Budget, Report, Row};
use super::table::{Columns, legend, legend_of_ratios};
use crate::console::{counted, escaped, grouped};

/// A user's names stand only outside the table, where a `|` in them means nothing.
pub fn write(report: &Report, budget: Option<Budget>, sink: &mut dyn Write) -> io::Result<()> {
    let Report { machine, build, rows, .. } = report;
    let scene = code(&rows[0].scene);
    let cpu = code(&machine.cpu);
    let cores = counted(machine.cores, "core");
    writeln!(sink, "Scene {scene} on {cpu}, {cores}, {} build.", build.profile)?;
    writeln!(sink, "{}", legend(&rows[0], code))?;
    let mut columns = Columns::of(rows);
    columns.add("row", Row::setting);
    columns.add("alive", |row| grouped(row.alive));
    columns.add_times();
    if let Some(against) = &report.against {
        writeln!(sink, "{}", legend_of_ratios(against, code))?;
        columns.add_ratios();
    }
    if let Some(budget) = budget {
        columns.add(&format!("{} ms for a {}", budget.ms, budget.figure.noun()), |row| {
            let verdict = if gate::is_over(row, budget) { "**over**" } else { "within" };
            if row.empty { "**empty**" } else { verdict }.to_owned()
        });
    }
    writeln!(sink, "\n| {} |", columns.titles.join(" | "))?;
    writeln!(sink, "|---|{}", "--:|".repeat(columns.titles.len() - 1))?;
    columns.lines.iter().try_for_each(|line| writeln!(sink, "| {} |", line.join(" | ")))?;
    report.findings.iter().try_for_each(|finding| writeln!(sink, "\n{finding}"))?;
    if report.interrupted {
        writeln!(sink, "\nThe run was interrupted, so rows may be missing.")?;
    }
    Ok(())
}

/// `text` as a code span. Backslashes would stop markup too, but not a forge's links and mentions.
fn code(text: &str) -> String {
    let text = escaped(text);
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let pad = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_can_end_its_code_span() {
        assert_eq!(code("<b>@all|*"), "`<b>@all|*`");
        assert_eq!(code("`a``b\n# c"), "``` `a``b\\n# c ```");
    }
}

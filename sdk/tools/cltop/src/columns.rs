//! The two tables, as cells and as plain text.

use crate::process::{Count, Process, Queue};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    Short,
    Exact,
}

#[derive(Clone, Copy)]
pub struct Column {
    pub title: &'static str,
    pub is_number: bool,
    /// A narrow screen loses the lowest first.
    pub priority: u8,
}

/// The last column is free text, which takes what room is left.
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

const fn number(title: &'static str, priority: u8) -> Column {
    Column { title, is_number: true, priority }
}

const fn text(title: &'static str, priority: u8) -> Column {
    Column { title, is_number: false, priority }
}

pub fn processes(processes: &[Process], numbers: Numbers) -> Table {
    let columns = vec![
        number("PID", 9),
        text("USERNAME", 1),
        text("STATE", 7),
        number("GMEM", 6),
        number("NDEV", 0),
        number("CMDS/Q", 5),
        number("KRNS/Q", 4),
        number("ERRS/ERR", 3),
        number("TWAIT", 2),
        text("COMMAND", 10),
    ];
    let row = |Process { pid, user, command, state, counters }: &Process| {
        vec![
            pid.to_string(),
            user.clone(),
            state.letter().into(),
            numbers.show(counters.memory_bytes),
            counters.devices.to_string(),
            numbers.count(counters.commands),
            numbers.count(counters.kernels),
            format!("{}/{}", numbers.show(counters.errors), counters.last_error),
            format!("{:.2}", counters.waited_milliseconds as f64 / 1e3),
            command.clone(),
        ]
    };
    Table { columns, rows: processes.iter().map(row).collect() }
}

pub fn queues(processes: &[Process], numbers: Numbers) -> Table {
    let columns = vec![
        number("PID", 0),
        number("QUEUE", 4),
        text("ORDER", 1),
        number("CMDS/Q", 3),
        number("KRNS/Q", 2),
        text("DEVICE", 5),
    ];
    let row = |pid: u32, queue: &Queue| {
        vec![
            pid.to_string(),
            queue.number.to_string(),
            if queue.is_out_of_order { "out" } else { "in" }.into(),
            numbers.count(queue.commands),
            numbers.count(queue.kernels),
            queue.device.clone(),
        ]
    };
    let rows = processes
        .iter()
        .flat_map(|process| process.counters.queues.iter().map(|queue| row(process.pid, queue)));
    Table { columns, rows: rows.collect() }
}

impl Table {
    pub fn width(&self, column: usize) -> usize {
        let cells = self.rows.iter().map(|row| row[column].chars().count());
        cells.fold(self.columns[column].title.len(), usize::max)
    }

    /// The titles and then each row, with the columns lined up.
    pub fn lines(&self) -> Vec<String> {
        let widths: Vec<_> = (0..self.columns.len()).map(|column| self.width(column)).collect();
        let titles = self.columns.iter().map(|column| column.title.to_owned()).collect();
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&self.columns).zip(&widths).enumerate();
            let cells = cells.map(|(index, ((cell, column), &width))| match column.is_number {
                _ if index + 1 == widths.len() => cell.clone(),
                true => format!("{cell:>width$}"),
                false => format!("{cell:width$}"),
            });
            cells.collect::<Vec<_>>().join("  ")
        };
        [&titles].into_iter().chain(&self.rows).map(line).collect()
    }

    /// Drops columns until the last has some room in a line of this width.
    pub fn fit(mut self, width: usize) -> Self {
        const ROOM_FOR_LAST: usize = 10;
        while self.columns.len() > 2 {
            let fixed = 0..self.columns.len() - 1;
            if fixed.clone().map(|column| self.width(column) + 2).sum::<usize>() + ROOM_FOR_LAST
                <= width
            {
                break;
            }
            let least = fixed.min_by_key(|&column| self.columns[column].priority).unwrap_or(0);
            self.columns.remove(least);
            self.rows.iter_mut().for_each(|row| drop(row.remove(least)));
        }
        self
    }
}

impl Numbers {
    pub fn show(self, mut number: u64) -> String {
        let mut units = ["", "K", "M", "G", "T"].into_iter().peekable();
        while self == Self::Short
            && number >= 10_000
            && units.next_if(|&unit| unit != "T").is_some()
        {
            number /= 1000;
        }
        format!("{number}{}", units.next().unwrap_or_default())
    }

    fn count(self, count: Count) -> String {
        format!("{}/{}", self.show(count.total), self.show(count.queued))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_have_at_most_four_digits_and_decimal_units() {
        let shown = [0, 9999, 10_000, 9_999_999, 10_000_000, 17_179_869_184]
            .map(|number| Numbers::Short.show(number));
        assert_eq!(shown, ["0", "9999", "10K", "9999K", "10M", "17G"]);
        assert_eq!(Numbers::Short.show(u64::MAX), "18446744T");
        assert_eq!(Numbers::Exact.show(10_000_001), "10000001");
    }
}

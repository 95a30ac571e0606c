//! A table of the installer's database, in the text form that `msibuild` imports.

pub struct Table {
    pub name: &'static str,
    /// Words such as `*Dialog:s72`. A star marks the primary key. The type is `s` for a string,
    /// `l` for one to translate or `i` for an integer, in capitals if it may be null, and a size.
    columns: &'static str,
    rows: Vec<String>,
}

impl Table {
    pub fn new(name: &'static str, columns: &'static str) -> Self {
        Self { name, columns, rows: Vec::new() }
    }

    pub fn with<const N: usize>(mut self, rows: &[[&str; N]]) -> Self {
        rows.iter().for_each(|row| self.add(row));
        self
    }

    /// An empty value is null.
    pub fn add(&mut self, values: &[&str]) {
        assert_eq!(values.len(), self.columns().count(), "a row of {}", self.name);
        assert!(!values.concat().contains(['\t', '\r', '\n']), "a row of {}", self.name);
        self.rows.push(values.join("\t"));
    }

    pub fn archive(&self) -> String {
        let (names, types): (Vec<_>, Vec<_>) = self.columns().unzip();
        let keys = Vec::from_iter(names.iter().filter_map(|name| name.strip_prefix('*')));
        let heading = [
            names.join("\t").replace('*', ""),
            types.join("\t"),
            format!("{}\t{}", self.name, keys.join("\t")),
        ];
        heading.iter().chain(&self.rows).map(|line| format!("{line}\r\n")).collect()
    }

    fn columns(&self) -> impl Iterator<Item = (&str, &str)> {
        self.columns.split_whitespace().filter_map(|column| column.split_once(':'))
    }
}

//! The `_Validation` table, which says what each column may hold. Editors and validators need it.

use super::Database;
use super::table::Table;
use anyhow::{Result, ensure};
use msi::{Column, ColumnType, Select, Value};
use std::collections::BTreeSet;

const NAME: &str = "_Validation";
const COLUMNS: &str = "*Table:s32 *Column:s32 Nullable:s4 MinValue:I4 MaxValue:I4 KeyTable:S255 \
    KeyColumn:I2 Category:S32 Set:S255 Description:S255";

/// The categories of text columns, by `Table.Column` or else by `Column`. A column that is not
/// here holds identifiers if it is a key, and otherwise any text.
const CATEGORIES: [(&str, &str); 15] = [
    ("Cabinet", "Cabinet"),
    ("Condition", "Condition"),
    ("CustomSource", "CustomAction.Source"),
    ("DefaultDir", "DefaultDir"),
    ("Filename", "FileName Shortcut.Name"),
    (
        "Formatted",
        "Argument Arguments Control.Text Dialog.Title Environment.Value Event CustomAction.Target \
         LaunchCondition.Description Registry.Name Registry.Value RegLocator.Name",
    ),
    ("Guid", "ComponentId UpgradeCode"),
    (
        "Identifier",
        "Control_Cancel Control_Default Control_First Control_Next KeyPath Property WkDir",
    ),
    ("Language", "Language Languages"),
    ("RegPath", "Registry.Key RegLocator.Key"),
    ("Shortcut", "Shortcut.Target"),
    ("Template", "Template"),
    ("Text", "VersionMin VersionMax"),
    ("UpperCase", "ActionProperty"),
    ("WildCardFilename", "RemoveFile.FileName"),
];

pub fn table(database: &Database) -> Table {
    let mut validation = Table::new(NAME, COLUMNS);
    for table in database.tables().filter(|table| !table.name().starts_with('_')) {
        for column in table.columns() {
            let key = target(database, column.name());
            let [key_table, key_column] = key.map_or(["", ""], |(to, at)| [to, ["1", "2"][at]]);
            let nullable = if column.is_nullable() { "Y" } else { "N" };
            let category = category(table.name(), column, key.is_some());
            let (table, column) = (table.name(), column.name());
            validation
                .add(&[table, column, nullable, "", "", key_table, key_column, category, "", ""]);
        }
    }
    for (column, kind) in COLUMNS.split_whitespace().filter_map(|it| it.split_once(':')) {
        let nullable = if kind.starts_with(char::is_uppercase) { "Y" } else { "N" };
        let category = if kind.starts_with(['s', 'S']) { "Text" } else { "" };
        let column = column.trim_start_matches('*');
        validation.add(&[NAME, column, nullable, "", "", "", "", category, "", ""]);
    }
    validation
}

/// Fails on a value that does not fit its column, or that refers to no row.
pub fn check(database: &mut Database) -> Result<()> {
    let tables = database.tables().filter(|table| !table.name().starts_with('_')).cloned();
    for table in Vec::from_iter(tables) {
        for (index, column) in table.columns().iter().enumerate() {
            let key = target(database, column.name());
            let known = key.map(|(to, at)| values(database, to, at)).transpose()?;
            for value in values(database, table.name(), index)? {
                let is_known =
                    value.is_null() || known.as_ref().is_none_or(|it| it.contains(&value));
                let (table, name) = (table.name(), column.name());
                ensure!(
                    column.is_valid_value(&value) && is_known,
                    "{table}.{name} cannot be {value}"
                );
            }
        }
    }
    Ok(())
}

fn values(database: &mut Database, table: &str, column: usize) -> Result<BTreeSet<Value>> {
    Ok(database.select_rows(Select::table(table))?.map(|row| row[column].clone()).collect())
}

/// The table and column that a foreign key refers to. Such a key is named after that table.
fn target<'a>(database: &Database, column: &'a str) -> Option<(&'a str, usize)> {
    let to = column.strip_suffix('_').or(column.strip_suffix("_Parent"))?;
    // A search of the registry has no row in `Signature`.
    let is_key = database.has_table(to) && to != "Signature";
    is_key.then_some((to, usize::from(to == "Control")))
}

fn category(table: &str, column: &Column, is_foreign_key: bool) -> &'static str {
    let listed = |name: &str| {
        let has = |(_, names): &&(&str, &str)| names.split_whitespace().any(|it| it == name);
        CATEGORIES.iter().find(has).map(|(category, _)| *category)
    };
    let usual = match column.coltype() {
        ColumnType::Int16 | ColumnType::Int32 => return "",
        _ if column.name() == "Data" => "Binary",
        _ if column.is_primary_key() || is_foreign_key => "Identifier",
        _ => "Text",
    };
    listed(&format!("{table}.{}", column.name())).or(listed(column.name())).unwrap_or(usual)
}

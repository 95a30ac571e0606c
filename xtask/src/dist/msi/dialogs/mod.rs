//! The installer's dialogs. [`super::actions`] says when the first of each run is shown.

mod form;

use super::table::Table;
use form::{Control, Dialog, Place, Style};

const PAGE: [u32; 2] = [370, 270];
/// Where a page has its buttons.
const BACK: [u32; 2] = [180, 244];
const NEXT: [u32; 2] = [238, 244];
const CANCEL: [u32; 2] = [302, 244];

pub fn tables(licence_rtf: &str) -> Vec<Table> {
    let dialogs = [
        welcome(),
        licence(licence_rtf),
        folder(),
        browse(),
        maintenance(),
        progress(),
        finish(),
        ending("Cancelled", "Setup was cancelled", "You can run it again at any time."),
        ending(
            "Failed",
            "Setup failed",
            "To see why, run msiexec /i \"[OriginalDatabase]\" /l*v setup.log",
        ),
        confirm_cancel(),
        files_in_use(),
        error(),
    ];
    let mut tables = Vec::from(form::tables(&dialogs));
    tables.extend([
        Table::new("TextStyle", "*TextStyle:s72 FaceName:s32 Size:i2 Color:I4 StyleBits:I2")
            .with(&[["Body", "Tahoma", "8", "", ""], ["Heading", "Tahoma", "11", "", "1"]]),
        Table::new("UIText", "*Key:s72 Text:L255").with(&[["NewFolder", "Folder|New folder"]]),
        // The installer lists the programs that use our files here.
        Table::new("ListBox", "*Property:s72 *Order:i2 Value:s64 Text:L64"),
    ]);
    tables
}

fn welcome() -> Dialog {
    let about = "It holds an OpenCL driver for this computer's processor, the STDCL library, tools for \
        kernels, examples and the manual.";
    let effects = "Setup installs it for all users, adds its tools to PATH and registers the driver. \
        Other OpenCL drivers stay as they are.";
    let replaces = "It replaces the coprthr SDK that is installed now.";
    let controls = [
        Control::text("About", row(58, 28), about),
        Control::text("Effects", row(90, 28), effects),
        Control::text("Replaces", row(122, 14), replaces).hidden_if("NOT REPLACED_PRODUCTS"),
        Control::button("&Next >", NEXT).does("NewDialog", "Licence"),
        cancel(),
    ];
    page("Welcome", "Welcome to [ProductName]", ["Next", "Cancel"], controls)
}

fn licence(rtf: &str) -> Dialog {
    let controls = [
        Control::rich_text("Terms", row(54, 172), rtf),
        Control::button("< &Back", BACK).does("NewDialog", "Welcome"),
        Control::button("&Next >", NEXT).does("NewDialog", "Folder"),
        cancel(),
    ];
    page("Licence", "Licence", ["Next", "Cancel"], controls)
}

fn folder() -> Dialog {
    let caution = "Every program that uses OpenCL loads the driver from here, so choose a folder that \
        only administrators can change, such as one in Program Files.";
    let controls = [
        Control::text("Label", row(58, 12), "Install the SDK in:"),
        Control::field("PathEdit", [20, 73, 268, 17], "INSTALLDIR"),
        Control::button("B&rowse...", [294, 73]).named("Browse").does("SpawnDialog", "Browse"),
        Control::text("Caution", row(102, 36), caution),
        Control::button("< &Back", BACK).does("NewDialog", "Licence"),
        Control::button("&Install", NEXT)
            .does("SetTargetPath", "INSTALLDIR")
            .does("EndDialog", "Return"),
        cancel(),
    ];
    page("Folder", "Choose a folder", ["Install", "Cancel"], controls)
}

fn browse() -> Dialog {
    let controls = [
        Control::field("DirectoryCombo", [20, 54, 206, 80], "INSTALLDIR"),
        Control::button("&Up", [234, 54]).does("DirectoryListUp", "0"),
        Control::button("&New folder", [294, 54]).named("New").does("DirectoryListNew", "0"),
        Control::field("DirectoryList", row(78, 124), "INSTALLDIR"),
        Control::field("PathEdit", row(208, 17), "INSTALLDIR"),
        Control::button("OK", NEXT).does("SetTargetPath", "INSTALLDIR").does("EndDialog", "Return"),
        Control::button("Cancel", CANCEL).does("Reset", "0").does("EndDialog", "Return"),
    ];
    page("Browse", "Browse for a folder", ["OK", "Cancel"], controls)
}

fn maintenance() -> Dialog {
    let repair = Control::button("Re&pair", [20, 62]).named("Repair");
    let remove = Control::button("&Remove", [20, 102]);
    let controls = [
        repair
            .does("[REINSTALLMODE]", "amus")
            .does("[REINSTALL]", "ALL")
            .does("EndDialog", "Return"),
        Control::text("Repairs", [88, 65, 262, 24], "Install the files and settings again."),
        remove.does("[REMOVE]", "ALL").does("EndDialog", "Return"),
        Control::text(
            "Removes",
            [88, 105, 262, 24],
            "Take the SDK off this computer. Files that you added stay.",
        ),
        cancel(),
    ];
    page("Maintenance", "[ProductName] is installed", ["Repair", "Cancel"], controls)
}

fn progress() -> Dialog {
    let controls = [
        Control::text("Step", row(90, 12), "").following("ActionText", "Text"),
        Control::progress_bar(row(106, 12)),
        cancel(),
    ];
    Dialog { style: Style::Modeless, ..page("Progress", "Please wait", ["Cancel"; 2], controls) }
}

fn finish() -> Dialog {
    let next = "The Start menu's coprthr SDK folder has the manual, the examples, and cldoctor, which \
        checks each OpenCL device. Open a new terminal to have the tools on PATH.";
    let controls = [
        Control::text("Kept", row(58, 14), "[ProductName] is ready to use.").hidden_if("REMOVE"),
        Control::text("Gone", row(58, 14), "[ProductName] has been removed.")
            .hidden_if("NOT REMOVE"),
        Control::text("Start", row(80, 40), next).hidden_if("REMOVE"),
        Control::button("&Finish", CANCEL).does("EndDialog", "Return"),
    ];
    page("Finish", "Setup has finished", ["Finish"; 2], controls)
}

fn ending(name: &'static str, heading: &str, advice: &str) -> Dialog {
    let controls = [
        Control::text("Advice", row(58, 60), advice),
        Control::button("&Close", CANCEL).does("EndDialog", "Exit"),
    ];
    page(name, heading, ["Close"; 2], controls)
}

fn confirm_cancel() -> Dialog {
    let controls = vec![
        Control::text("Question", [15, 15, 190, 20], "Do you want to cancel Setup?"),
        Control::button("&Yes", [88, 45]).does("EndDialog", "Exit"),
        Control::button("&No", [150, 45]).does("EndDialog", "Return"),
    ];
    Dialog { name: "Confirm", size: [220, 72], style: Style::Modal, keys: ["No"; 2], controls }
}

/// The installer knows this dialog and its list by their names.
fn files_in_use() -> Dialog {
    let advice = "These programs use files of the SDK. Close them and choose Retry, or choose Ignore \
        and restart Windows later.";
    let controls = [
        Control::text("Advice", row(58, 28), advice),
        Control::field("ListBox", row(90, 132), "FileInUseProcess"),
        Control::button("&Retry", BACK).does("EndDialog", "Retry"),
        Control::button("&Ignore", NEXT).does("EndDialog", "Ignore"),
        Control::button("Cancel", CANCEL).does("EndDialog", "Exit"),
    ];
    Dialog {
        style: Style::Interruption,
        ..page("FilesInUse", "Files are in use", ["Retry", "Cancel"], controls)
    }
}

/// The installer knows its controls by their names.
fn error() -> Dialog {
    let buttons = [
        ("A", "&Abort", "ErrorAbort"),
        ("C", "Cancel", "ErrorCancel"),
        ("I", "&Ignore", "ErrorIgnore"),
        ("N", "&No", "ErrorNo"),
        ("O", "OK", "ErrorOk"),
        ("R", "&Retry", "ErrorRetry"),
        ("Y", "&Yes", "ErrorYes"),
    ];
    let mut controls = vec![Control::text("ErrorText", [15, 15, 270, 60], "")];
    for (name, label, answer) in buttons {
        controls.push(Control::button(label, [122, 82]).named(name).does("EndDialog", answer));
    }
    Dialog { name: "Error", size: [300, 108], style: Style::Error, keys: [""; 2], controls }
}

fn page(
    name: &'static str,
    heading: &str,
    keys: [&'static str; 2],
    own: impl IntoIterator<Item = Control>,
) -> Dialog {
    let mut controls = vec![
        Control::text("Heading", row(14, 22), &format!(r"{{\Heading}}{heading}")),
        Control::line("Top", [0, 44, PAGE[0], 0]),
        Control::line("Bottom", [0, 235, PAGE[0], 0]),
    ];
    controls.extend(own);
    Dialog { name, size: PAGE, style: Style::Modal, keys, controls }
}

/// The whole width between a page's margins.
fn row(top: u32, height: u32) -> Place {
    [20, top, PAGE[0] - 40, height]
}

fn cancel() -> Control {
    Control::button("Cancel", CANCEL).does("SpawnDialog", "Confirm")
}

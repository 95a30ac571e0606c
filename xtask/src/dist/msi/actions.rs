//! What the installer does besides copying files, and in what order.

use super::table::Table;
use crate::component::opencl_dll;
use crate::dist::version::Version;

/// It ties all releases together. Never change it.
pub const UPGRADE_CODE: &str = "6963212D-353E-4A32-8D94-41646B77F5A9";

/// An action, its condition and its place.
type Step = [&'static str; 3];

/// Both the dialogs and the installation itself begin with these.
const FIRST_STEPS: [Step; 2] = [
    ["FindRelatedProducts", "", "25"],
    ["KeepFolder", "INSTALLED_FOLDER AND NOT INSTALLDIR", "750"],
];

const INSTALL_STEPS: [Step; 4] = [
    ["RecordFolder", "", "1010"],
    // The old product goes first, so no rule about versions keeps a file of it.
    ["RemoveExistingProducts", "", "1401"],
    ["RemoveEnvironmentStrings", "", "3300"],
    ["WriteEnvironmentStrings", "", "5200"],
];

/// A negative place is a way of ending.
const DIALOG_STEPS: [Step; 12] = [
    ["Failed", "", "-3"],
    ["Cancelled", "", "-2"],
    ["Finish", "", "-1"],
    ["AppSearch", "", "50"],
    ["LaunchConditions", "", "100"],
    // Before costing, which then takes the choice as it takes one from the command line.
    ["Maintenance", "Installed AND NOT (RESUME OR REMOVE OR REINSTALL)", "700"],
    ["CostInitialize", "", "800"],
    ["FileCost", "", "900"],
    ["CostFinalize", "", "1000"],
    ["Welcome", "NOT Installed", "1230"],
    ["Progress", "", "1280"],
    ["ExecuteAction", "", "1300"],
];

pub fn tables(version: &Version, has_opencl_dll: bool) -> Vec<Table> {
    const SET_PROPERTY: &str = "51";
    let custom = "*Action:s72 Type:i2 Source:S72 Target:S255 ExtendedType:I4";
    vec![
        upgrade(&version.release()),
        environment(has_opencl_dll),
        Table::new("CustomAction", custom).with(&[
            ["KeepFolder", SET_PROPERTY, "INSTALLDIR", "[INSTALLED_FOLDER]", ""],
            ["RecordFolder", SET_PROPERTY, "ARPINSTALLLOCATION", "[INSTALLDIR]", ""],
        ]),
        Table::new("InstallUISequence", "*Action:s72 Condition:S255 Sequence:I2")
            .with(&FIRST_STEPS)
            .with(&DIALOG_STEPS),
        Table::new("ActionText", "*Action:s72 Description:L0 Template:L0").with(&[
            ["InstallValidate", "Checking the disk and the files in use", ""],
            ["RemoveExistingProducts", "Removing the version that was installed", ""],
            ["RemoveFiles", "Removing files", ""],
            ["InstallFiles", "Copying files", ""],
            ["CreateShortcuts", "Adding to the Start menu", ""],
            ["WriteRegistryValues", "Registering the OpenCL driver", ""],
            ["WriteEnvironmentStrings", "Setting PATH", ""],
        ]),
    ]
}

/// They add to the sequence that wixl wrote.
pub fn queries() -> Vec<String> {
    let insert = |[action, condition, place]: &Step| {
        format!(
            "INSERT INTO `InstallExecuteSequence` (`Action`, `Condition`, `Sequence`) \
             VALUES ('{action}', '{condition}', {place})"
        )
    };
    FIRST_STEPS.iter().chain(&INSTALL_STEPS).map(insert).collect()
}

/// Another build of this version is replaced, as an older version is.
fn upgrade(version: &str) -> Table {
    const ONLY_DETECT: &str = "2";
    const WITH_BOTH_BOUNDS: &str = "768";
    let columns = "*UpgradeCode:s38 *VersionMin:S20 *VersionMax:S20 *Language:S255 \
        *Attributes:i4 Remove:S255 ActionProperty:s72";
    let code = &format!("{{{UPGRADE_CODE}}}");
    Table::new("Upgrade", columns).with(&[
        [code, "0.0.0", version, "", WITH_BOTH_BOUNDS, "", "REPLACED_PRODUCTS"],
        [code, version, "", "", ONLY_DETECT, "", "NEWER_PRODUCTS"],
    ])
}

/// `=-*` sets a variable of the system's, and takes it back on removal. `[~]` is its old value.
fn environment(has_opencl_dll: bool) -> Table {
    let columns = "*Environment:s72 Name:l255 Value:L255 Component_:s72";
    let mut table = Table::new("Environment", columns).with(&[
        ["Path", "=-*PATH", "[~];[INSTALLDIR]bin", "Registration"],
        ["Root", "=-*COPRTHR_PATH", "[INSTALLDIR]", "Registration"],
    ]);
    if has_opencl_dll {
        let folder = format!(r"[~];[INSTALLDIR]lib\{}", opencl_dll::FOLDER.replace('/', r"\"));
        table.add(&["Fallback", "=-*PATH", &folder, "Registration"]);
    }
    table
}

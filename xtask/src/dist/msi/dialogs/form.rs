//! Dialogs and their controls, and the rows that Windows Installer makes them from.

use crate::dist::msi::table::Table;

const VISIBLE: u32 = 1;
const ENABLED: u32 = 2;
const SUNKEN: u32 = 4;
/// `&` in a text is not a shortcut key.
const NO_PREFIX: u32 = 0x2_0000;
const FIXED_DRIVES: u32 = 0x2_0000;
const UNBROKEN_BAR: u32 = 0x1_0000;

/// x, y, width and height, in twelfths of the height of the system's font.
pub type Place = [u32; 4];

#[derive(Clone, Copy)]
pub enum Style {
    /// The installer goes on while it is shown.
    Modeless = 1,
    Modal = 3,
    /// It leaves the progress dialog in view.
    Interruption = 0x13,
    /// The installer fills in its text, and chooses and places its buttons.
    Error = 0x1_0003,
}

pub struct Dialog {
    pub name: &'static str,
    pub size: [u32; 2],
    pub style: Style,
    /// The buttons for Enter, which has the focus at first, and for Escape.
    pub keys: [&'static str; 2],
    pub controls: Vec<Control>,
}

#[derive(Default)]
pub struct Control {
    name: &'static str,
    kind: &'static str,
    place: Place,
    attributes: u32,
    property: &'static str,
    text: String,
    events: Vec<[&'static str; 2]>,
    hidden_if: &'static str,
    /// An event of the installer's, and the attribute that it sets.
    follows: Option<[&'static str; 2]>,
}

impl Control {
    fn new(name: &'static str, kind: &'static str, place: Place, attributes: u32) -> Self {
        Self { name, kind, place, attributes: VISIBLE | attributes, ..Self::default() }
    }

    pub fn text(name: &'static str, place: Place, text: &str) -> Self {
        Self { text: text.into(), ..Self::new(name, "Text", place, ENABLED | NO_PREFIX) }
    }

    pub fn rich_text(name: &'static str, place: Place, rtf: &str) -> Self {
        Self { text: rtf.into(), ..Self::new(name, "ScrollableText", place, ENABLED | SUNKEN) }
    }

    pub fn line(name: &'static str, place: Place) -> Self {
        Self::new(name, "Line", place, 0)
    }

    /// It is named after its label.
    pub fn button(label: &'static str, [x, y]: [u32; 2]) -> Self {
        let name = label.trim_matches(|c: char| !c.is_alphabetic());
        Self { text: label.into(), ..Self::new(name, "PushButton", [x, y, 56, 17], ENABLED) }
    }

    /// A control of this type that shows or sets a property.
    pub fn field(kind: &'static str, place: Place, property: &'static str) -> Self {
        let drives = if kind == "DirectoryCombo" { FIXED_DRIVES } else { 0 };
        Self { property, ..Self::new(kind, kind, place, ENABLED | SUNKEN | drives) }
    }

    pub fn progress_bar(place: Place) -> Self {
        Self::new("Bar", "ProgressBar", place, UNBROKEN_BAR).following("SetProgress", "Progress")
    }

    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub fn does(mut self, event: &'static str, argument: &'static str) -> Self {
        self.events.push([event, argument]);
        self
    }

    pub fn hidden_if(self, condition: &'static str) -> Self {
        Self { hidden_if: condition, ..self }
    }

    pub fn following(self, event: &'static str, attribute: &'static str) -> Self {
        Self { follows: Some([event, attribute]), ..self }
    }
}

impl Dialog {
    /// The controls that Tab visits, as a ring.
    fn tab_stops(&self) -> Vec<&'static str> {
        let is_stop = |it: &&Control| it.attributes & ENABLED != 0 && it.kind != "Text";
        match self.style {
            Style::Error => Vec::new(),
            _ => self.controls.iter().filter(is_stop).map(|control| control.name).collect(),
        }
    }
}

#[rustfmt::skip]
pub fn tables(all: &[Dialog]) -> [Table; 5] {
    let mut dialogs = Table::new("Dialog", "*Dialog:s72 HCentering:i2 VCentering:i2 Width:i2 Height:i2 \
        Attributes:I4 Title:L128 Control_First:s50 Control_Default:S50 Control_Cancel:S50");
    let mut controls = Table::new("Control", "*Dialog_:s72 *Control:s50 Type:s20 X:i2 Y:i2 Width:i2 \
        Height:i2 Attributes:I4 Property:S72 Text:L0 Control_Next:S50 Help:L50");
    let mut events = Table::new("ControlEvent", "*Dialog_:s72 *Control_:s50 *Event:s50 *Argument:s255 \
        *Condition:S255 Ordering:I2");
    let mut conditions = Table::new("ControlCondition", "*Dialog_:s72 *Control_:s50 *Action:s50 *Condition:s255");
    let mut mappings = Table::new("EventMapping", "*Dialog_:s72 *Control_:s50 *Event:s50 Attribute:s50");
    for dialog in all {
        let ([enter, escape], stops) = (dialog.keys, dialog.tab_stops());
        let first = if enter.is_empty() { dialog.controls[0].name } else { enter };
        let [width, height, style] = [dialog.size[0], dialog.size[1], dialog.style as u32].map(|it| it.to_string());
        dialogs.add(&[dialog.name, "50", "50", &width, &height, &style, "[ProductName] Setup", first, enter, escape]);
        for Control { name, kind, place, attributes, property, text, events: own, hidden_if, follows } in &dialog.controls {
            let [x, y, width, height] = place.map(|it| it.to_string());
            let stop = stops.iter().position(|stop| stop == name).filter(|_| stops.len() > 1);
            let next = stop.map_or("", |at| stops[(at + 1) % stops.len()]);
            controls.add(&[dialog.name, name, kind, &x, &y, &width, &height, &attributes.to_string(), property, text, next, ""]);
            for (order, [event, argument]) in (1..).zip(own) {
                events.add(&[dialog.name, name, event, argument, "1", &order.to_string()]);
            }
            if !hidden_if.is_empty() {
                conditions.add(&[dialog.name, name, "Hide", hidden_if]);
            }
            if let Some([event, attribute]) = follows {
                mappings.add(&[dialog.name, name, event, attribute]);
            }
        }
    }
    [dialogs, controls, events, conditions, mappings]
}

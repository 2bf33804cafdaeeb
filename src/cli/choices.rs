//! The `choices` command.

use std::io::Write;

use trainyard::unstable::{HARDWARE, MENUS};

use crate::failure::{BadInput, Failure};

#[derive(clap::Args)]
pub struct Request {
    /// A setting, or a part of its name, such as placement [default: all]
    key: Option<String>,
}

impl Request {
    pub fn answer(&self, out: &mut impl Write) -> Result<(), Failure> {
        let (all, wanted) =
            (MENUS.iter().chain([&HARDWARE]), self.key.as_deref().unwrap_or_default());
        let menus: Vec<_> = all.clone().filter(|menu| menu.key.contains(wanted)).collect();
        if menus.is_empty() {
            let keys = all.map(|menu| menu.key).collect::<Vec<_>>().join(", ");
            let message = format!("no setting with choices is called `{wanted}`. They are {keys}.");
            return Err(BadInput::new(message).into());
        }
        for menu in menus {
            writeln!(out, "{}:", menu.key)?;
            for choice in menu.choices {
                writeln!(out, "  {:22}{}", choice.name, choice.summary)?;
            }
        }
        Ok(())
    }
}

//! Pieces of the page that know nothing of any one view.

mod buttons;
mod copy_box;
mod dialog;
mod entry;
pub mod icons;
mod marks;
mod menu;
pub mod panes;
mod select;
mod still;
mod table;
mod text;
mod tooltip;

pub use buttons::{OpenButton, Toggle, icon_button, plus_button};
pub use copy_box::CopyBox;
pub use dialog::Dialog;
pub use entry::Entry;
pub use icons::icon;
pub use marks::{TimePart, job_link, key, legend, split_bar, swatch, time_parts};
pub use menu::{Menu, menu_entry};
pub use select::Select;
pub use still::still;
pub use table::{rich_table, table, unseen_table};
pub use text::{empty, with_code};
pub use tooltip::Tooltip;
use yew::Callback;

use crate::state::{Action, Dispatch, Look};

/// A handler that ignores its event.
pub fn on<E>(dispatch: &Dispatch, action: impl Fn() -> Action + 'static) -> Callback<E> {
    let dispatch = dispatch.clone();
    Callback::from(move |_| dispatch.dispatch(action()))
}

pub fn look<E>(dispatch: &Dispatch, look: Look) -> Callback<E> {
    on(dispatch, move || Action::Look(look))
}

/// A handler that gives a component's state this value.
pub fn set_to<E, T: Clone + 'static>(state: &yew::UseStateHandle<T>, value: T) -> Callback<E> {
    let setter = state.setter();
    Callback::from(move |_| setter.set(value.clone()))
}
